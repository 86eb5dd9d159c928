# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Patched Xen on two CPUs: the hook, losses, a recording's size, and top beside xentop.
# shellcheck source=common.sh
. /in/common.sh

REFRESHES=7

# shellcheck disable=SC2317 # step calls it
window_on_monitor() {
    local name=$1
    shift
    timeout 90 "$@" -b -d 1 -i $((REFRESHES + 3)) |
        /in/window "$name" "$REFRESHES" Domain-0 >"$name.txt"
}

# shellcheck disable=SC2317 # step calls it
tally_under_record() {
    xcmiss record -o /tmp/traced.xcm -d 1.6 &
    sleep 0.4
    tally traced 1 && kill -0 $! && wait $!
}

step start_pair pair 1 region=0
step /in/window off $WINDOW_MS
step xcmiss record -o on.xcm -- /in/window on $WINDOW_MS
step tally_under_record

# Both CPUs switch as fast as they can. xentrace runs under stat, so that the hook costs the same.
step start_pair rival 0 paused=1
step each unpause rival-a rival-b
step xcmiss record -o flood.xcm -d 1
step xcmiss stat -o flood.json -- xentrace -D -e 0x2f000 -T 1 flood.xentrace
step each destroy rival-a rival-b pair-a pair-b

step create_mixed
step mixed unpause
step xcmiss record -o mixed.xcm -d $MIXED_SECONDS
step mixed destroy

step start_sleepers 32 1000 1
echo $REFRESHES >refreshes
step /in/window quiet $REFRESHES
step window_on_monitor top xcmiss top
step window_on_monitor xentop xentop
finish
