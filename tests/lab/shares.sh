# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# dom0's part of shares.bats. It has CPU 0, credit's guests 1 and 2, and credit2's 3 and 4.
set -eu
cd /out
xl vcpu-pin 0 0 0
xl cpupool-cpu-remove Pool-0 3,4
xl cpupool-create "name='second'" "sched='credit2'" "cpus=['3', '4']"

GUESTS="light heavy free pinned capped sleeper"

# mix SCHEDULER POOL FIRST_CPU SECOND_CPU
mix() {
    guest start light stream size=4M pool="$2" cpus="$3" paused=1
    guest start heavy stream size=4M pool="$2" cpus="$3" weight=512 paused=1
    guest start free stream size=4M pool="$2" cpus="$3-$4" paused=1
    guest start pinned stream size=4M pool="$2" cpus="$4" paused=1
    guest start capped stream size=4M pool="$2" cpus="$4" cap=10 paused=1
    guest start sleeper sleep ms=200 pool="$2" cpus="$4" paused=1
    for name in $GUESTS; do xl unpause "$name"; done
    xcmiss record -o "$1.xcm" -- xcmiss stat -d 0.7 -o "$1.json"
    for name in $GUESTS; do xl pause "$name"; done
    xcmiss report "$1.xcm" --format json >"$1.record.json"
    # shellcheck disable=SC2086 # a list
    guest stop $GUESTS
}

mix credit Pool-0 1 2
mix credit2 second 3 4

# The second of two guests ends after a quarter of the time, and is gone when stat prints.
guest start stays stream size=4M cpus=1 paused=1
guest start leaves stream size=4M cpus=1 paused=1
xl unpause stays
xl unpause leaves
xcmiss stat -o leaving.json -- sh -ec 'sleep 0.45; xl destroy leaves; sleep 1'

xl rename stays first
xcmiss record -o changed.xcm -- xcmiss stat --domain first -o renamed.json -- \
    sh -ec 'xl rename first second; xl sched-credit -d second -w 512; sleep 0.05'
xcmiss report changed.xcm >changed.txt

EVENTS=branch-misses,instructions
xcmiss top -b -d 0.02 -i 1 -e $EVENTS >branch-top.txt
xcmiss record -e $EVENTS -o branch.xcm -- xcmiss stat -d 0.02 -e $EVENTS -o branch-stat.json
xcmiss report branch.xcm -o branch-report.csv
xcmiss top -b -d 0.02 -i 1 >top.txt
xl pause second

xcmiss stat -d 100 -o cut.json &
stat=$!
xcmiss record -d 100 -o cut.xcm &
sleep 1
xcmiss stat -d 1 --force -o cut.json 2>second-writer.txt || echo "status $?" >>second-writer.txt
kill $stat $!
wait
xcmiss report cut.xcm >cut.txt

mkdir /tmp/small
mount -t tmpfs -o size=64k none /tmp/small
xcmiss top -d 0.2 -o /tmp/small/x.prom 2>exporter.txt &
sleep 1
dd if=/dev/zero of=/tmp/small/filler 2>/dev/null || true
sleep 1
cp /tmp/small/x.prom full.prom
rm /tmp/small/filler
sleep 1
cp /tmp/small/x.prom later.prom
kill $!
wait $!
