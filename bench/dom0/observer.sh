# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# What each monitor does to guests that share the last-level cache with dom0.
# shellcheck source=common.sh
. /in/common.sh

SECONDS_EACH=4

# beside NAME COMMAND...: tallies while it runs, once it has started up.
# shellcheck disable=SC2317 # step calls it
beside() {
    local name=$1
    shift
    "$@" >/dev/null &
    sleep 0.5
    tally "$name" "$SECONDS_EACH"
    kill $! || return
    wait $! || :
}

# Its data are half as large again as the cache, so every line that it loses costs it a miss.
# No guest has dom0's CPU: it would lose time to the monitor, and so evict less of the other's data.
step guest start large random size=3M cpus=1 region=0
step guest start ticker sleep ms=1 size=32K cpus=1 region=1
echo $SECONDS_EACH >seconds
step beside none sleep 60
step beside top xcmiss top -b -d 1
step beside record xcmiss record -o /tmp/observer.xcm
step beside xentop xentop -b -d 1
step beside xentrace xentrace -D -e 0x2f000 /tmp/observer.xentrace
finish
