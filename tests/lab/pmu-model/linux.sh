#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs on Linux without Xen: perf measures known loops, then the registers are accessed directly.
set -e
cd /out

# count FILE PMU WORKLOAD NAME=CODE...: writes the user-mode counts as a JSON object.
count() {
    file=$1 pmu=$2 workload=$3 events='' cpu=0
    shift 3
    for event; do
        events="$events${events:+,}$pmu/config=0x${event#*=},name=${event%=*}/u"
    done
    [ "$pmu" != cpu_atom ] || cpu=1
    taskset -c $cpu perf stat -x, -o "$file.csv" -e "$events" /in/workload "$workload"
    awk -F, '$3 { printf "%s\"%s\": %s", n++ ? ", " : "{", $3, $1 } END { print "}" }' \
        "$file.csv" >"$file.json"
}

# measure PMU CYCLES LLC_REFERENCES LLC_MISSES L2 L1D L1I DTLB BRANCHES BRANCH_MISSES WRONG
measure() {
    before=$(lab-model get region.0x10000000.instructions region.0x10000000.llc-misses)
    count "stream.$1" "$1" stream cycles="$2" instructions=c0 llc-misses="$4" dtlb-misses="$8" \
        branches="$9" wrong="${11}"
    after=$(lab-model get region.0x10000000.instructions region.0x10000000.llc-misses)
    echo "$before $after" >"tally.$1"
    count "resident.$1" "$1" resident llc-references="$3" llc-misses="$4" l2-misses="$5" \
        l1d-misses="$6"
    count "front-end.$1" "$1" front-end l1i-misses="$7" branch-misses="${10}"
}

# prefetched PMU WORKLOAD NAME=CODE...
prefetched() {
    lab-model prefetch on
    count "prefetched-$2.$1" "$@"
    lab-model prefetch off
}

# nodes CYCLES LOCAL REMOTE
nodes() {
    for place in near far; do count $place cpu $place cycles="$1" local="$2" remote="$3"; done
}

# sample LLC_MISSES
sample() {
    # Linux throttles sampling when its interrupts take as long as emulated ones do.
    echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
    perf record -q --no-buildid --no-bpf-event -e "r$1:u" -c 5000 -o /tmp/perf.data \
        /in/workload stream
    perf script -i /tmp/perf.data -F ip,sym >samples
}

# access NAME STEP...
access() {
    name=$1
    shift
    echo "$name: $(taskset -c 0 /in/msr "$@" | xargs)" >>registers
}

access_intel() {
    access rdpmc-forbidden pmc0
    echo 2 >/sys/devices/cpu/rdpmc
    access sign-extended c1=1234580000000 c1 4c1 pmc0
    access full-width 4c2=123456789abc c2 4c2=1000000000000 309=1000000000000
    access absent c5 18a 30c 38f=10 pmc4 pmc40000003 c0010200
    access reserved 186=100000000 38d=1000 38e=0
    access gated 38f=0 c1=0 186=4300c0 c1 186=0
    access overflow 38f=1 390=1 4c1=ffffffffffff 186=4300c0 186=0 38e 390=1 38e
}

access_amd() {
    access rdpmc-forbidden pmc0
    echo 2 >/sys/devices/cpu/rdpmc
    access aliased c0010203=ffff123456789abc c0010005 pmc1
    access absent c001020c pmc6 c0000301 186
    access reserved c0010200=200000 c0010200=1000000000
    access guest-only c0010201=0 c0010200=100004300c0 c0010200=0 c0010201
}

grep . /sys/devices/system/cpu/cpu1/cache/index*/size \
    /sys/devices/system/cpu/cpu1/cache/index*/shared_cpu_list | cut -d: -f2 | xargs >caches

case $(grep -m1 'model name' /proc/cpuinfo) in
*Skylake*)
    measure cpu 3c 4f2e 412e 3f24 151 e424 e08 c4 c5 5843
    prefetched cpu near cycles=3c all=412e l2=3f24 demand=20d1 prefetches=3824
    nodes 3c 1d3 2d3
    sample 412e
    access_intel
    ;;
*'Zen 2'*)
    measure cpu 76 5a43 5843 964 5b43 1060 f045 c2 c3 5c44
    prefetched cpu near cycles=76 demand=5843 prefetches=ff72 l2-hits=143 l2=964 zen5=10000dc65
    prefetched cpu resident demand=243 prefetches=ff71
    nodes 76 843 4043
    sample 5843
    access_amd
    ;;
*'Zen 4'*)
    measure cpu 76 de44 dc44 964 df44 1060 f045 c2 c3 412e
    prefetched cpu near cycles=76 demand=dc44 prefetches=ff72 l2-hits=144 l2=964 zen5=10000dc65
    prefetched cpu resident demand=244 prefetches=ff71
    sample dc44
    ;;
*'Alder Lake'*)
    measure cpu_core 3c 4f2e 412e 3f24 151 e424 e12 c4 c5 e08
    measure cpu_atom 3c 4f2e 412e 124 8d1 280 e08 c4 c5 3f24
    prefetched cpu_core near all=412e
    prefetched cpu_atom near demand=412e
    access constrained 38f=ff c4=0 c5=0 189=430151 18a=430151 miss 189=0 18a=0 c4 c5
    ;;
esac
dmesg >kernel.log
