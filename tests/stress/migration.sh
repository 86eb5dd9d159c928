#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# dom0's part of migration.bats. Two CPUs make a core, four a cache and eight a node. When the mover
# changes caches it swaps with a streamer, so that it comes to one which has none of its lines.
set -eu
cd /out
xl vcpu-pin 0 0 0

guest start mover sleep size=256K ms=5 cpus=4
guest start streamer stream size=4M cpus=8 paused=1
xcmiss record -o swaps.xcm -- sh -ec '
    . /in/rewarm.sh
    swap 6 5 4
    swap 6 6 4
    xl unpause streamer
    swap 6 8 4 streamer
    xl vcpu-pin streamer 0 12
    xl vcpu-pin mover 0 8
    swap 6 12 8 streamer'
xcmiss report swaps.xcm --rewarm --domain mover --format json >rewarm.json
