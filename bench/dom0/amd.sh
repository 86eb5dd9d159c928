# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Patched Xen on AMD, where the default events take more than four counters.
# shellcheck source=common.sh
. /in/common.sh

step start_pair pair 1
step /in/window off $WINDOW_MS
step xcmiss record -o on.xcm -- /in/window on $WINDOW_MS
finish
