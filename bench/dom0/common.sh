# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# For the benchmark's scripts in dom0, whose one vCPU is pinned to CPU 0.
set -u
cd /out || exit

# Long enough for some thousands of switches under the probe.
export WINDOW_MS=50
status=0

# step COMMAND...: a failure fails the boot, but the later steps still leave their results.
step() {
    read -r uptime _ </proc/uptime
    echo "[$uptime] $*"
    "$@" || { echo "failed: $*" >&2 && status=1; }
}

finish() { exit "$status"; }

# tally NAME SECONDS: the emulator's own counts, before and after that time.
tally() {
    lab-model >"$1.before" && sleep "$2" && lab-model >"$1.after"
}

# start_pair NAME CPU [SETTING...]: two guests that yield to each other for ever.
start_pair() {
    local name=$1 cpu=$2
    shift 2
    # With short accounting periods they are now and then OVER, and credit then takes a longer path.
    xl sched-credit -s -t 1000 >/dev/null || return
    guest start "$name-a" yield cpus="$cpu" "$@" && guest start "$name-b" yield cpus="$cpu" "$@"
}

# each COMMAND NAME...: `xl COMMAND` for each of these guests.
each() {
    local command=$1 name
    shift
    for name; do xl "$command" "$name" || return; done
}

export MIXED_SECONDS=4
MIXED='stream chase ticker0 ticker1 ticker2 sleeper yielder'

# Guests that are preempted, block, yield and migrate. They are left paused.
create_mixed() {
    xl sched-credit -s -t 30 -r 0 >/dev/null &&
        guest start stream stream size=8M paused=1 &&
        guest start chase chase paused=1 &&
        guest start ticker0 sleep ms=1 size=4K vcpus=8 paused=1 &&
        guest start ticker1 sleep ms=1 size=16K vcpus=8 paused=1 &&
        guest start ticker2 sleep ms=2 size=32K vcpus=8 paused=1 &&
        guest start sleeper sleep ms=5 size=256K vcpus=2 paused=1 &&
        guest start yielder yield size=128K vcpus=2 paused=1
}

# shellcheck disable=SC2086 # a list
mixed() { each "$1" $MIXED; }

# start_sleepers COUNT MS CPUS: guests that wake every MS, pinned to CPUs 1 to CPUS in turn.
start_sleepers() {
    local i=0
    while [ $i -lt "$1" ]; do
        guest start "sleeper$i" sleep ms="$2" size=16K cpus=$((1 + i % $3)) || return
        i=$((i + 1))
    done
}
