#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# dom0's part of accessor.bats.
set -eu
cd /out

lab-model prefetch on
guest start streamer stream paused=1
guest start resident resident paused=1
guest start unborn spin paused=1
xcmiss stat --format json -o run.json -- sh -c '
    xl unpause streamer; xl unpause resident; sleep 0.5
    xl pause streamer; xl pause resident; sleep 1
    xl debug-keys X'
xl dmesg | sed -n 's/.*reading {/{/p' >readings.json
xcmiss stat -d 0.01 -e branch-misses --format json -o other.json || true
