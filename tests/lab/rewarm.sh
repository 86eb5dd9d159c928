# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Sourced in dom0. rewarm.bash examines the recordings.

# alone_and_preempted GUEST SLICE_MS...: records a paused GUEST with its CPU to itself, as
# GUEST-MS-alone.xcm, and then taking turns there with the paused guest `streamer`, as GUEST-MS.xcm.
# No other guest may use that CPU's cache, nor may dom0.
alone_and_preempted() {
    local name=$1 ms
    shift
    xl unpause "$name"
    for ms; do
        xl sched-credit -s -t "$ms" -r 0 >/dev/null
        xcmiss record -o "$name-$ms-alone.xcm" --period 0.05 -d 0.1
        xl unpause streamer
        xcmiss record -o "$name-$ms.xcm" --period 0.05 -d "$((150 + 15 * ms))ms"
        xl pause streamer
    done
    xl sched-credit -s -t 30 -r 1000 >/dev/null
    guest stop "$name"
}

# swap TIMES CPU CPU [GUEST]: moves `mover` from the second CPU to the first and back, that many
# times in all, while GUEST moves the other way.
swap() {
    local here=$3 there=$2 left
    for _ in $(seq "$1"); do
        xl vcpu-pin mover 0 "$there"
        [ -z "${4-}" ] || xl vcpu-pin "$4" 0 "$here"
        sleep 0.05
        left=$here here=$there there=$left
    done
}
