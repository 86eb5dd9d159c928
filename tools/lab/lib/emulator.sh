# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Running QEMU so that it always ends. The current folder holds the files of the run.

# What a hypervisor or kernel prints last when it crashes. Xen would wait five seconds more, or
# for ever with `noreboot`.
CRASH_LINE='^\(XEN\) .*(Reboot in five seconds|Manual reset required|Hardware Dom0 (crashed|halted))'
CRASH_LINE+='|end Kernel panic'

# start_emulator SECONDS COMMAND...: sets emulator_pid. 0 seconds is no limit. The kernel ends the
# emulator when this script dies, even of SIGKILL.
start_emulator() {
    # An emulator reads its tables at random, which is quicker in huge pages.
    GLIBC_TUNABLES=glibc.malloc.hugetlb=1 \
        setpriv --pdeathsig TERM timeout --foreground --kill-after=3 "$1" \
        setpriv --pdeathsig KILL "${@:2}" <&0 2>emulator.log &
    emulator_pid=$!
}

stop_emulator() {
    [[ ${emulator_pid-} ]] || return 0
    kill "$emulator_pid" 2>/dev/null || true
    wait "$emulator_pid" || true
    emulator_pid=
}

# follow FILE: all that the emulator writes to FILE, as it comes.
follow() { tail -c +1 -f -s 0.05 --pid="$emulator_pid" "$1"; }

# stop_on_crash CONSOLE_LOG
stop_on_crash() {
    if grep -aqE "$CRASH_LINE" < <(follow "$1"); then
        kill "$emulator_pid"
    fi
}

# await_emulator CONSOLE_LOG: returns the emulator's status, which is 124 after a time-out.
await_emulator() {
    local status
    stop_on_crash "$1" 2>/dev/null &
    # A trapped signal interrupts wait.
    while :; do
        status=0
        wait "$emulator_pid" || status=$?
        kill -0 "$emulator_pid" 2>/dev/null || break
    done
    emulator_pid=
    return "$status"
}

# die_with_console CONSOLE_LOG MESSAGE
die_with_console() {
    say "--- the console's last lines ---"
    tail -n 50 "$1" | tr -d '\r' | cat -v >&2
    grep -v 'terminating on signal' emulator.log >&2 || true
    die "$2"
}
