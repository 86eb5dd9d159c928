#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# What `make demo` runs in dom0: four guests that use the cache differently, under `xcmiss top`.
set -e

echo "Starting four guests"
guest start streamer stream size=32M
guest start chaser chase size=1M
guest start resident resident
guest start sleeper sleep size=256K ms=20

if [ -t 1 ]; then
    exec xcmiss top
fi
xcmiss top -b -d 1 -i 3
