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
