#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# dom0's part of record.bats: a recorder that is stopped, on a Xen with small rings.
set -eu
cd /out
events=llc-misses:u,instructions:u

# The guest runs its whole life while the recorder is stopped. stat measures the same.
guest start sleeper sleep size=64K ms=1 passes=600 cpus=1 region=3 paused=1
# shellcheck disable=SC2016 # the inner shell's $PPID is the recorder
xcmiss stat -e $events -o stat.json -- xcmiss record -e $events -o stalled.xcm -- \
    sh -c 'kill -STOP $PPID; xl unpause sleeper; guest wait sleeper; kill -CONT $PPID' 2>stalled.stderr
lab-model get region.0x13000000.instructions >instructions

xcmiss record -o lapsed.xcm 2>lapsed.stderr &
until xcmiss report lapsed.xcm >/dev/null 2>&1; do sleep 0.5; done
kill -STOP $!
sleep 610
kill -CONT $!
wait $! || echo $? >lapsed.status
