# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Patched Xen with 8 CPUs and 64 guests.
# shellcheck source=common.sh
. /in/common.sh

step start_sleepers 62 500 6
step start_pair pair 7
step xcmiss record -o crowd.xcm -- /in/window crowd $WINDOW_MS
step xcmiss top -d 0.05 -i 1 -o top.json
finish
