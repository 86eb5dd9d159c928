#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The dom0 side of guests.bats. dom0 stays on CPU 0, and the guests have CPU 2, on node 1.
set -e
cd /out

# ready NAME KIND SETTING...
ready() { guest start "$@" cpus=2 paused=1; }

# measure NAME EVENTS GUEST...: runs the guests one after the other.
measure() {
    name=$1 events=$2
    shift 2
    # shellcheck disable=SC2016 # the inner shell's variables
    xcmiss stat -e "$events" --format json -o "$name.json" -- \
        sh -ec 'for name; do xl unpause $name; guest wait $name; done' sh "$@"
}

xl vcpu-pin Domain-0 all 0
xl info -n >host

ready near stream size=4M passes=2 node=1 region=1
ready far stream size=4M passes=2 node=0
ready far-pvh stream size=4M passes=2 node=0 type=pvh
# Zen 5: L2's fills from near and far memory, L1's likewise, L2's prefetches from memory
measure nodes r100000865:u,r100004065,r844:u,r4044:u,r172:u,cycles:u near far far-pvh
lab-model get region.0x11000000.llc-misses region.0x11000000.prefetched >near.model

lab-model prefetch off
ready once random size=1M passes=1
ready thrice random size=1M passes=3
ready large random size=4M passes=4
measure random r10000dc65:u once thrice large

# With ms=1 a guest blocks after each phase, which makes the phase one slice.
xl sched-credit -s -t 1000 >/dev/null
ready seed5 phases size=4M phase=10 passes=12 ms=1 seed=5
ready unseeded phases size=4M phase=10 passes=12 ms=1
ready busy phases size=4M phase=10 passes=12 seed=5
xcmiss trace -e instructions:u,r10000dc65:u --format json >phases.json &
until [ "$(lab-model get enabled)" != 0 ]; do sleep 0.1; done
for name in seed5 unseeded busy; do
    xl unpause $name
    guest wait $name
done
kill -INT $!
wait $!
guest output busy >busy.txt

guest start placed spin node=1 paused=1
xl debug-keys u
xl dmesg | tail -n 2 >placed
guest stop placed

# CPU 2 last ran a guest that is gone, so Xen cannot safely remove it yet: docs/status.md.
xl vcpu-pin Domain-0 all 2
xl vcpu-pin Domain-0 all 0
xl cpupool-cpu-remove Pool-0 2
xl cpupool-create 'name="second"' 'sched="credit"' 'cpus="2"' >/dev/null
guest start pooled spin pool=second weight=512 cap=30 paused=1
guest start sized spin type=pvh vcpus=3 cpus=0 memory=40 paused=1 \
    uuid=01234567-89ab-cdef-0123-456789abcdef
xl list -v -c >domains
xl sched-credit -d pooled >credit
xl vcpu-list sized >vcpus
xenstore-read "/libxl/$(xl domid sized)/type" >type.txt
guest run sleeper sleep ms=30 passes=4 >sleeper.txt

for wrong in 'spin wieght=1' 'spin size=1M' 'stream seed=1' 'linux passes=1' 'yield ms=1' \
    'spin paused=yes' 'spin vcpus=0' 'phases size=0' 'spin node=0 pool=second'; do
    # shellcheck disable=SC2086 # a kind and a setting
    guest start wrong $wrong 2>>refusals || echo "$wrong: $?" >>refused
done
