# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Patched Xen on three CPUs with eight counters: eight events, and migrations.
# shellcheck source=common.sh
. /in/common.sh

EVENTS=cycles,instructions,llc-references,llc-misses,branches,branch-misses,instructions:u,llc-misses:u

step start_pair pair 1
step /in/window off $WINDOW_MS
step xcmiss record -e $EVENTS -o on.xcm -- /in/window on $WINDOW_MS
step each destroy pair-a pair-b

step guest start mover spin cpus=1
step xcmiss record -o migration.xcm -- \
    sh -ec "lab-model probe start; /in/migrate $(xl domid mover) 400; lab-model probe stop migration"
finish
