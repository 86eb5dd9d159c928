# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Two nodes of two cores with two threads each. CPUs 0 to 3 are the first node.
set -eu
cd /out
xl vcpu-pin 0 0 0

# among_busy NAME CPU COMMAND...: COMMAND measures a sleeper's whole life, and so does xentrace.
among_busy() {
    local name=$1 cpu=$2
    shift 2
    guest start sleeper sleep size=64K ms=1 passes=100 pool="$pool" cpus="$cpu" paused=1
    xentrace -D -e 0x21000 -S 64 /tmp/trace >/dev/null 2>&1 &
    until [ -s /tmp/trace ]; do sleep 0.1; done
    "$@" -- sh -ec 'xl unpause busy1; xl unpause busy2; xl unpause sleeper; guest wait sleeper
        xl pause busy1; xl pause busy2'
    kill -INT $!
    wait $!
    /in/runstates /tmp/trace >"$name.waits"
    rm /tmp/trace
}

# scheduler NAME POOL CPU
scheduler() {
    pool=$2
    guest start busy1 stream size=4M pool="$pool" cpus="$3" paused=1
    guest start busy2 stream size=4M pool="$pool" cpus="$3" paused=1
    among_busy "$1.prompt" "$3" xcmiss stat --format json -o "$1.prompt.json"

    # The rate limit makes the sleeper wait for milliseconds, where it waited for microseconds.
    xl "sched-$1" -s -p "$pool" -r 3000 >/dev/null
    among_busy "$1.stat" "$3" xcmiss stat --format json -o "$1.stat.json"
    among_busy "$1.record" "$3" xcmiss record -o "$1.xcm"
    xcmiss report "$1.xcm" --format json >"$1.record.json"
    xl "sched-$1" -s -p "$pool" -r 1000 >/dev/null

    guest start sleeper sleep size=64K ms=3 pool="$pool" cpus="$3"
    xl unpause busy1
    xl unpause busy2
    xcmiss trace -d 0.15 --format json >"$1.trace.json"
    xcmiss top -d 0.01 -i 12 --format json >"$1.top.json"
    guest stop sleeper

    xl "sched-$1" -d busy1 -c 25
    xcmiss stat -d 0.3 --format json -o "$1.contended.json"
    guest stop busy2
    xcmiss stat -d 0.6 --format json -o "$1.capped.json"
    guest stop busy1
}

scheduler credit Pool-0 1

# One move of each distance that this machine has, and two to another node.
guest start rover sleep ms=1 cpus=2
# shellcheck disable=SC2016 # the inner shell's variable
xcmiss stat --format json -o moves.json -- \
    sh -ec 'for cpu in 3 1 5 2; do xl vcpu-pin rover 0 $cpu; sleep 0.01; done'
guest stop rover

# With a slice of a second and no boost, the second guest is still waiting at the end.
xl sched-credit -s -t 1000 -r 500000
guest start first stream size=4M cpus=1 paused=1
guest start starved stream size=4M cpus=1 paused=1
xcmiss stat --format json -o starved.json -- sh -ec 'xl unpause first; xl unpause starved; sleep 0.1'
guest stop starved first

xl cpupool-cpu-remove Pool-0 7
xl cpupool-create "name='second'" "sched='credit2'" "cpus=['7']"
scheduler credit2 second 7

xen-hptool cpu-offline 6
xcmiss stat -d 0.01 --format json -o offline.json
