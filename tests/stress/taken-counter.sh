#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# dom0's part of taken-counter.bats.
set -eu
# shellcheck source=../lab/capture.sh
. /in/capture.sh
cd /out

guest start sweeper stream size=16M passes=2 paused=1
xcmiss allow Domain-0
capture region /in/regions revoked &
capture record xcmiss record -o recording &
until grep -qs measuring region.err && xcmiss report recording >/dev/null 2>&1; do sleep 0.5; done
capture stat xcmiss stat -- xl debug-keys Y
until xl dmesg | grep -q 'xcmiss: a CPU cannot count'; do sleep 0.5; done
wait
lab-model get enabled >running
xcmiss report recording --format json >recorded.json

xcmiss stat --format json -o after.json -- sh -c 'xl unpause sweeper; guest wait sweeper'
capture doctor xcmiss doctor --no-self-test

# A busy CPU takes a sample every 2 ms, until a pause of one second.
guest start busy stream size=4M cpus=1 paused=1
xcmiss profile -e cycles -o /tmp/perf.data --format json -- sh -c '
    xl debug-keys K; xl unpause busy; sleep 0.2; xl pause busy
    sleep 1; xl unpause busy; sleep 0.1; xl pause busy' >paused.json

grep -q GenuineIntel /proc/cpuinfo || exit 0
capture frozen xcmiss stat -- xl debug-keys J
capture thawed xcmiss stat -d 0.01
capture cleared xcmiss stat -- xl debug-keys Z
capture avoided xcmiss stat -e cycles,instructions --format json -- xl debug-keys Z
