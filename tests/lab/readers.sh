# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# The CPU has four general counters, and fixed ones for cycles and instructions.
set -eu
# shellcheck source=capture.sh
. /in/capture.sh
cd /out
xl vcpu-pin 0 0 0

# reader NAME COMMAND...: starts it, and returns once it counts. Its process is $reader.
reader() {
    local name=$1
    shift
    "$@" >"$name.out" 2>"$name.err" &
    reader=$!
    sleep 0.3
}

# finish NAME PROCESS [SIGNAL]
finish() {
    local status=0
    kill "-${3-INT}" "$2"
    wait "$2" || status=$?
    echo $status >"$1.status"
}

now() { read -r now _ </proc/uptime; }

# Others come and go in every way while the first reader counts one guest's whole life.
guest start steady sleep size=256K ms=20 passes=100 cpus=1 region=1 paused=1
reader first xcmiss stat -e instructions:u,llc-misses:u --format json
first=$reader
xl unpause steady
capture second xcmiss stat -d 0.1 -e branch-misses,llc-misses:u,cycles --format json
capture wide xcmiss record -d 0.1 -e cycles,l1d-misses,l2-misses,instructions:u -o wide.xcm
capture sampled xcmiss profile -d 0.05 -e instructions -o /tmp/perf.data
xcmiss allow -e cycles:k steady >/dev/null
reader greedy xcmiss top -b -e l1d-misses,l2-misses,branch-misses
echo "$reader" >greedy.pid
capture refused xcmiss stat -d 0.1 -e dtlb-misses
kill -KILL "$reader"
wait "$reader" || true
now && before=$now
capture after-kill xcmiss stat -d 0.1 -e dtlb-misses --format json
now && echo "$now - $before" >after-kill.seconds
guest wait steady
finish first "$first"
lab-model get region.0x11000000.instructions >first.truth
xcmiss report wide.xcm --by cpu --format json >wide.json

# Guests live and die while their reader is stopped, and another command finds it there.
guest start mortal sleep size=64K ms=1 passes=50 cpus=1 region=2 paused=1
reader stalled xcmiss stat -e instructions:u,llc-misses:u --format json
kill -STOP "$reader"
xl unpause mortal
guest wait mortal
/in/churn /usr/lib/lab/guests/pv 2 1
xcmiss stat -d 0.01 >/dev/null
sleep 300
kill -CONT "$reader"
finish stalled "$reader"
lab-model get region.0x12000000.instructions >stalled.truth

# With no further command, only the lease ends a killed reader. One that waits for a pipe keeps its.
{ capture blocked sh -c 'exec xcmiss trace -d 800 -e cycles --format json >&3' 3>&1; } |
    { sleep 700 && cat >/dev/null; } &
blocked=$!
guest run chatty sleep ms=1 passes=1000 cpus=1 >/dev/null
reader killed xcmiss stat -e branch-misses
kill -KILL "$reader"
lab-model get enabled >enabled.early
sleep 650
lab-model get enabled >enabled.late
wait $blocked
lab-model get enabled >enabled.last

# xenstored hangs during one measurement, and before another.
guest start named sleep ms=1 cpus=1
reader during xcmiss record -o during.xcm
xl rename named renamed
kill -STOP "$(pidof xenstored)"
sleep 3
during=$reader
reader before xcmiss stat --format json
sleep 2.5
now && before=$now
finish before "$reader" TERM
now && echo "$now - $before" >before.seconds
kill -CONT "$(pidof xenstored)"
finish during "$during"
xcmiss report during.xcm --format json >during.json
