# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# shellcheck source=common.sh
. /in/common.sh

counting() { [ "$(lab-model get enabled)" != 0 ]; }

# lapse NAME COMMAND...: stops COMMAND until its lease has run out and others have counted.
lapse() {
    local name=$1 status=0
    shift
    "$@" >"$name.out" 2>"$name.err" &
    until counting; do sleep 0.1; done
    sleep 2
    kill -STOP $!
    xl pause streamer
    sleep 610
    xl unpause streamer
    xcmiss trace -e instructions -d 0.2 >/dev/null
    kill -CONT $!
    wait $! || status=$?
    echo $status >"$name.status"
}

# A guest that mostly sleeps, since only idle time passes quickly.
guest start streamer stream size=4M ms=500
lapse top xcmiss top -b -d 1 -i 6 --format json
lapse stat xcmiss stat -d 60 --format json
lapse record xcmiss record -d 60 -o recording
xcmiss report recording --format json >recorded.json
/in/audited audit :u sleep 0.5
