#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The lab's PMU and caches, checked by Linux and perf, with neither Xen nor xcmiss.
# shellcheck disable=SC2016 # jq's variables

load lab

STREAM_LINES=$((10 * 16 * 1024 * 1024 / 64))
RESIDENT_LINES=$((512 * 1024 / 64))
SAMPLE_PERIOD=5000

boot_linux() {
    lab_boot "$1" pmu-model/linux.sh --cpu "$1" --xen none --xcmiss none --with perf "${@:2}"
}

setup_file() {
    lab_cc workload -static -Wl,-Ttext-segment=0x10000000 "$BATS_TEST_DIRNAME/pmu-model/workload.c"
    lab_cc msr "$BATS_TEST_DIRNAME/pmu-model/msr.c"
    boot_linux intel
    boot_linux amd
    boot_linux amd-zen4 --model threads=2,llc=1M
    boot_linux hybrid --model llcs=2,llc=4M
}

# on_each_core WORKLOAD FILTER
on_each_core() {
    local core
    for core in intel/cpu amd/cpu amd-zen4/cpu hybrid/cpu_core hybrid/cpu_atom; do
        assert_json "$LAB_RESULTS/${core%/*}/$1.${core#*/}.json" \
            --argjson lines "$STREAM_LINES" --argjson resident "$RESIDENT_LINES" \
            --slurpfile tally "$LAB_RESULTS/${core%/*}/tally.${core#*/}" "$2"
    done
}

@test "Linux accepts each PMU" {
    cd "$LAB_RESULTS"
    grep 'Skylake events.*full-width counters, Intel PMU driver' intel/kernel.log
    grep 'Alderlake Hybrid events' hybrid/kernel.log
    grep 'Fam17h+ core perfctr, AMD PMU driver' amd/kernel.log
    grep -E 'version: +2$' amd-zen4/kernel.log
    run -1 grep -E 'unchecked MSR|Broken (PMU|BIOS)|NMI received|WARNING: CPU' ./*/kernel.log
}

@test "Linux sees the modelled caches, and who shares them" {
    cd "$LAB_RESULTS"
    [[ $(<intel/caches) == "32K 32K 128K 2048K 1 1 1 0-1" ]]
    [[ $(<amd/caches) == "32K 32K 128K 2048K 1 1 1 0-1" ]]
    [[ $(<amd-zen4/caches) == "32K 32K 128K 1024K "*" 0-1" ]]
    [[ $(<hybrid/caches) == "32K 32K 128K 4096K 1 1 1 1" ]]
}

@test "a sweep of a large buffer misses once a line, and walks once a page" {
    on_each_core stream '(."llc-misses" | near($lines; 0.002)),
        (."dtlb-misses" | near($lines / 64; 0.02)),
        (.instructions | near(4 * $lines; 0.01)), (.branches | near($lines; 0.01)),
        (.cycles | near(104 * $lines; 0.02))'
}

@test "a buffer that fits the last level misses only the levels above it" {
    on_each_core resident '."llc-misses" < 1.2 * $resident,
        (."l1d-misses", ."l2-misses", ."llc-references" | near(200 * $resident; 0.01))'
}

@test "long code misses the instruction cache, and a random branch is mispredicted half the time" {
    on_each_core front-end '(."l1i-misses" | near(1024000; 0.02)),
        (."branch-misses" | near(500000; 0.2))'
}

@test "another core's encoding counts nothing" {
    on_each_core stream '.wrong == 0'
}

@test "the model's tally by code address equals perf's user-mode counts" {
    on_each_core stream '.instructions == $tally[2] - $tally[0],
        ."llc-misses" == $tally[3] - $tally[1]'
}

@test "perf record takes a sample each period, in the function that missed" {
    for cpu in intel amd amd-zen4; do
        cd "$LAB_RESULTS/$cpu"
        jq -Rn '[inputs | split(" ")[-1]] | group_by(.) | map({(.[0]): length}) | add' \
            samples >samples.json
        assert_json samples.json --argjson all $((STREAM_LINES / SAMPLE_PERIOD)) \
            '(add | near($all; 0.01)), (.miss_often | near(0.9 * $all; 0.01)),
            (.miss_rarely | near(0.1 * $all; 0.04))'
    done
}

@test "Intel's registers keep their widths, and wrong accesses fault" {
    diff - "$LAB_RESULTS/intel/registers" <<EOF
rdpmc-forbidden: fault
sign-extended: ffff80000000 ffff80000000 ffff80000000
full-width: 123456789abc fault fault
absent: fault fault fault fault fault fault fault
reserved: fault fault fault
gated: 0
overflow: 1 0
EOF
}

@test "AMD's registers alias and filter, and wrong accesses fault" {
    diff - "$LAB_RESULTS/amd/registers" <<EOF
rdpmc-forbidden: fault
aliased: 123456789abc 123456789abc
absent: fault fault fault fault
reserved: fault fault
guest-only: 0
EOF
}

@test "an event counts nothing on a counter that cannot take it" {
    read -r _ on_counter_3 on_counter_4 <"$LAB_RESULTS/hybrid/registers"
    ((16#$on_counter_3 > 0))
    ((16#$on_counter_4 == 0))
}

refuse() { run -2 lab_run --xen none --xcmiss none "$@" /dev/null; }

@test "a wrong CPU or option is refused with the choices" {
    refuse --cpu arm
    [[ $output == *"intel, amd, none"* ]]
    refuse --model llc=big
    [[ $output == *"llcs=N, threads=2, firmware-counter"* ]]
    refuse --cpus 3 --model llcs=2
    [[ $output == *"a multiple of 2 CPUs"* ]]
}
