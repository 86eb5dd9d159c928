#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# dom0's part of migration.bats. CPUs 1 and 2 have different caches. Two guests swap them again and
# again, so the mover always comes to a cache that the streamer has filled.
set -eu
cd /out
xl vcpu-pin 0 0 0

guest start mover sleep size=700K ms=20 cpus=1
guest start streamer stream size=8M cpus=2
# shellcheck disable=SC2016 # the inner shell's variables
xcmiss record -o swaps.xcm -- sh -ec '
    for swap in $(seq 24); do
        xl vcpu-pin mover 0 $((1 + swap % 2))
        xl vcpu-pin streamer 0 $((2 - swap % 2))
    done'
xcmiss report swaps.xcm --rewarm --domain mover --format json >rewarm.json
