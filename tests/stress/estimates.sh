#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# dom0's part of estimates.bats: `grid GUEST...`, where each is KIND-SIZE, or `neighbours`.
set -eu
# shellcheck source=../lab/rewarm.sh
. /in/rewarm.sh
cd /out
xl vcpu-pin 0 0 0

grid() {
    guest start streamer stream size=4M cpus=1 paused=1
    for name; do
        guest start "$name" "${name%-*}" size="${name#*-}" cpus=1 paused=1
        alone_and_preempted "$name" 1 10 30
    done
}

# Eight busy guests on one cache, and at last on one CPU. `sufferer` loses lines as the victim does.
neighbours() {
    guest start victim random size=1M cpus=4 paused=1
    guest start culprit phases size=8M phase=50 cpus=5 paused=1
    guest start sufferer random size=256K cpus=6 paused=1
    for number in 1 2 3 4 5; do
        guest start "small$number" phases size=64K phase=50 cpus=$((7 - number % 2)) paused=1
    done
    for name in sufferer small1 small2 small3 small4 small5 victim; do xl unpause $name; done
    xcmiss record -o innocent.xcm --period 0.05 -d 0.4
    xl unpause culprit
    xcmiss record -o beside.xcm --period 0.05 -d 1
    xl sched-credit -s -t 10 >/dev/null
    for name in culprit sufferer small1 small2 small3 small4 small5; do xl vcpu-pin $name 0 4; done
    xcmiss record -o shared.xcm --period 0.05 -d 3
}

step=$(cat /in/step)
$step
