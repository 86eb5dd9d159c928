# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Patched Xen, booted with xcmiss=always.
# shellcheck source=common.sh
. /in/common.sh

step start_pair pair 1
step xcmiss record -o on.xcm -- /in/window on $WINDOW_MS
finish
