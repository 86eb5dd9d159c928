#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The slower parts of the lab itself: its terminal and its Linux guests.

load ../lab/lab

screen() { tmux -S "$BATS_TEST_TMPDIR/tmux" "$@" 3>&-; }

teardown() { screen kill-server 2>/dev/null || true; }

# expect PATTERN [KEY...]: waits for a line on the screen, pressing the keys each second.
expect() {
    local deadline=$((SECONDS + LAB_TIMEOUT))
    until screen capture-pane -p | grep -qE "$1"; do
        ((SECONDS < deadline)) || { screen capture-pane -p && return 1; }
        screen send-keys "${@:2}"
        sleep 1
    done
}

@test "the shell has the terminal's size, follows a resize, takes Ctrl-C and passes on its status" {
    lab_run --build-only
    screen new-session -d -x 100 -y 30 -c "$LAB_ROOT" "tools/lab/run --xen '${LAB_XEN:-patched}' \
        --xen-release ${XEN_RELEASE:-4.17} --xen-args dom0_max_vcpus=1; echo status \$?; sleep infinity"
    expect '^dom0:'
    expect '^30 100$' 'stty size' Enter
    screen resize-window -x 90 -y 40
    expect '^40 90$' 'stty size' Enter
    screen send-keys "sh -c 'echo asleep; exec sleep 1000'" Enter
    expect '^asleep$'
    screen send-keys C-c
    # shellcheck disable=SC2016 # for dom0's shell
    expect '^awake 2$' 'echo awake $((1 + 1))' Enter
    screen send-keys 'exit 5' Enter
    expect '^status 5$'
}

@test "PV and PVH Linux guests run a program, and hand back its output and status" {
    echo 'int puts(const char *); int main(void) { return puts("hello") ? 3 : 0; }' \
        >"$BATS_TEST_TMPDIR/hello.c"
    lab_cc hello "$BATS_TEST_TMPDIR/hello.c"
    echo 'cat /sys/hypervisor/guest_type; ./hello' >"$LAB_IN/job.sh"
    run -0 lab_run --cpu amd <<'EOF'
for type in pv pvh; do
    guest linux job /in /in/job.sh type=$type
    echo "status $?"
done
EOF
    [[ $output == *$'PV\nhello\nstatus 3\nPVH\nhello\nstatus 3' ]]
}

@test "runs differ by their seed, and the real clock has this machine's date" {
    local script='cat /proc/sys/kernel/random/uuid; date +%s' first second before
    first=$(lab_run --xen none --xcmiss none --seed 1 <<<"$script" | head -n 1)
    second=$(lab_run --xen none --xcmiss none --seed 2 <<<"$script" | head -n 1)
    [[ $first && $second && $first != "$second" ]]

    before=$(date +%s)
    run -0 lab_run --clock real <<<"$script"
    ((lines[-1] >= before - 2 && lines[-1] <= $(date +%s) + 2))
}
