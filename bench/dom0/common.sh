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

# start_pair NAME CPU [SETTING...]: two guests that yield to each other for ever.
start_pair() {
    local name=$1 cpu=$2
    shift 2
    guest start "$name-a" yield cpus="$cpu" "$@" && guest start "$name-b" yield cpus="$cpu" "$@"
}

# each COMMAND NAME...: `xl COMMAND` for each of these guests.
each() {
    local command=$1 name
    shift
    for name; do xl "$command" "$name" || return; done
}

MIXED='stream chase ticker sleeper yielder'

# Guests that are preempted, block, yield and migrate. They are left paused.
create_mixed() {
    xl sched-credit -s -r 1000 >/dev/null &&
        guest start stream stream size=8M paused=1 &&
        guest start chase chase paused=1 &&
        guest start ticker sleep ms=1 size=32K vcpus=2 paused=1 &&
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
