# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Guests are made beforehand and paused, so that a measurement holds their whole lives.
set -eu
cd /out
xl vcpu-pin 0 0 0

ready() { guest start "$@" paused=1; }

# measure RESULT GUESTS [OPTION...]: counts the whole lives of those guests.
measure() {
    local result=$1 guests=$2
    shift 2
    xcmiss stat --format json -o "$result.json" "$@" -- \
        sh -ec "for name in $guests; do xl unpause \$name; done; guest wait $guests"
}

ready sweeper stream size=32M passes=4 cpus=1
guest start neighbour stream size=8M cpus=1
guest start resident resident cpus=1
measure shared sweeper
guest stop neighbour resident

ready stream stream size=4M passes=3 region=1 cpus=1
ready resident resident passes=2000 region=2 cpus=1
ready yield yield size=64K passes=300 region=3
ready sleep sleep size=256K ms=1 passes=50 region=4
measure user 'stream resident yield sleep' -e instructions:u,llc-misses:u
lab-model >user.model

ready sweeper stream size=32M passes=2 cpus=1
# As many events as fit: on AMD, those of the last level take two counters each.
events=cycles,instructions,llc-references,llc-misses,l1d-misses,l2-misses
if xl info virt_caps | grep -q hvm; then events=cycles,instructions,llc-misses,l1d-misses,branches; fi
measure alone sweeper -e $events


# Three guests with one id live and die inside the one interval that this measures.
xcmiss stat -e llc-misses:u --format json -o brief.json -- /in/churn /usr/lib/lab/guests/pv 3 1

xl sched-credit -s -r 0 >/dev/null
guest start mortal sleep size=64K cpus=1
guest start yielder yield size=16K cpus=1
guest start sleeper sleep ms=5 cpus=1
guest start spinner spin cpus=1
guest start rover sleep size=512K ms=20 vcpus=2 cpus=1
xcmiss trace -d 0.3 --format json >trace.json
guest stop yielder spinner
/in/audited audit-user :u sh -ec 'xl vcpu-pin rover all 0; xl destroy mortal'
/in/audited audit-all '' sleep 0.1
guest stop sleeper rover

# The lab has hardware virtualisation only on AMD.
if xl info virt_caps | grep -q hvm; then
    ready sweeper stream size=32M passes=4 type=pvh cpus=1
    ready spy rdpmc
    measure pvh 'sweeper spy'
    guest output spy >spy.txt
fi

guest run intruder sysctl op=$((0x7863)) >intruder.txt
/in/future cycles true 2>future.txt || true
lab-model get enabled >enabled.txt
