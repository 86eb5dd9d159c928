# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# shellcheck disable=SC2016,SC2086 # Inner shells expand these, and $guests is several words.
# Guests are made beforehand and paused, so that a measurement holds their whole lives.
set -eu
cd /out
xl vcpu-pin 0 0 0
cp /usr/lib/lab/guests/pv /usr/lib/lab/guests/pvh .

guests=pv
# The lab has hardware virtualisation only on AMD.
if xl info virt_caps | grep -q hvm; then guests='pv pvh'; fi
for type in $guests; do
    guest start "split-$type" split passes=8 type="$type" cpus=1 paused=1
done
guest start streamer stream size=8M cpus=1 paused=1

xcmiss profile --symbols xen=pv -d 1 2>wrong-xen.txt || echo "status $?" >>wrong-xen.txt

# Before Zen 5 the misses are then nearly all on the second counter of a sum.
lab-model prefetch on
xcmiss stat -e llc-misses --format json -o stat.json -- \
    xcmiss profile -e llc-misses -c 10007 -o split.data --format json --symbols xen=/in/xen-syms \
    --symbols split-pv=pv --symbols split-pvh=pvh -- \
    sh -ec 'for type; do xl unpause split-$type; guest wait split-$type; done' - $guests >split.json
lab-model prefetch off

xl unpause streamer
xcmiss profile -e branches -c 200003 -o first.data >first.txt &
first=$!
while [ ! -s first.data ]; do
    kill -0 $first
    sleep 0.05
done
xcmiss top -b -i 1 -d 0.05 --format json >top.json
xcmiss profile -o second.data -d 1 2>second.txt || echo "status $?" >>second.txt
kill -INT $first
wait $first

# The reader stands still for more overflows than both CPUs' queues hold.
lab-model get overflows >overflows.txt
xcmiss profile -c 200 -o flood.data --format json --symbols xen=/in/xen-syms -- sh -c '
    kill -STOP $PPID
    enough=$(($(lab-model get overflows) + 2 * 4096 + 100))
    for _ in $(seq 100); do
        [ "$(lab-model get overflows)" -lt $enough ] || break
        sleep 0.05
    done
    kill -CONT $PPID' >flood.json 2>flood.txt
lab-model get overflows >>overflows.txt
lab-model get enabled >enabled.txt
