# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# shellcheck source=common.sh
. /in/common.sh

prepare() { :; }

disturb() {
    xcmiss top -b -d 0.2 -e $EVENTS --format json >top.json &
    top=$!
    # The first guest could be gone before top has started.
    until [ -s top.json ]; do sleep 0.1; done
    /in/churn /usr/lib/lab/guests/pv 200 10
    sweep sweeper
    kill -INT $top
    wait $top
}

watch
