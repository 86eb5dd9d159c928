# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# What the scenarios share. Each defines `prepare` and `disturb`, and ends with `watch`.
set -eu
cd /out

EVENTS=cycles:u,instructions:u,llc-references:u,llc-misses:u
[ -z "${NO_REFERENCES-}" ] || EVENTS=cycles:u,instructions:u,llc-misses:u

# Guests that switch often, block, and move between CPUs.
start_crowd() {
    guest start streamer stream size=4M
    guest start sleeper sleep size=64K ms=5 vcpus=2
}

# The known sweep, 524,288 misses, that every scenario must charge rightly. Its guest is made
# beforehand, so that the recording holds its whole life.
ready_sweep() { guest start "$1" stream size=16M passes=2 paused=1; }
sweep() { xl unpause "$1" && guest wait "$1"; }

# Runs the script's `disturb` under an audit and a recording. The script runs again to do so.
watch() {
    [ -z "${WATCHED-}" ] || {
        disturb
        exit
    }
    ready_sweep sweeper
    prepare
    WATCHED=1 /in/audited audit :u xcmiss record -e $EVENTS -o recording -- sh "$0"
    xcmiss report recording --by cpu --format json >report.json
    xl dmesg >dmesg.txt
}
