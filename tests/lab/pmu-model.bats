#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The lab's PMU and caches, checked by Linux and perf, with neither Xen nor xcmiss.
# shellcheck disable=SC2016 # jq's variables

load lab

STREAM_LINES=$((10 * 16 * 1024 * 1024 / 64))
NEAR_LINES=$((2 * 16 * 1024 * 1024 / 64))
RESIDENT_LINES=$((512 * 1024 / 64))
SAMPLE_PERIOD=5000

boot_linux() {
    lab_boot "$1" pmu-model/linux.sh --cpu "$1" --xen none --xcmiss none --with perf "${@:2}"
}

setup_file() {
    lab_cc workload -static -Wl,-Ttext-segment=0x10000000 "$BATS_TEST_DIRNAME/pmu-model/workload.c"
    lab_cc msr "$BATS_TEST_DIRNAME/pmu-model/msr.c"
    boot_linux intel --model nodes=2
    boot_linux amd --model nodes=2
    boot_linux amd-zen4 --model threads=2,llc=1M
    boot_linux hybrid --model llc=4M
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
    [[ $(<intel/caches) == "32K 32K 128K 2048K 1 1 1 1" ]]
    [[ $(<amd/caches) == "32K 32K 128K 2048K 1 1 1 1" ]]
    [[ $(<amd-zen4/caches) == "32K 32K 128K 1024K "*" 0-1" ]]
    [[ $(<hybrid/caches) == "32K 32K 128K 4096K 1 1 1 0-1" ]]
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

# assert_counts BOOT FILE FILTER: $lines are those of the workloads `near` and `far`.
assert_counts() { assert_json "$LAB_RESULTS/$1/$2.json" --argjson lines "$NEAR_LINES" "$3"; }

@test "Intel's big cores count a prefetched line as a miss, but not as a load that missed" {
    assert_counts intel prefetched-near.cpu '(.all, .l2 | near($lines; 0.01)),
        (.demand | near($lines * 2 / 64; 0.05)), (.prefetches | near($lines * 62 / 64; 0.01))'
    assert_counts hybrid prefetched-near.cpu_core '.all | near($lines; 0.01)'
    assert_counts hybrid prefetched-near.cpu_atom '.demand | near($lines * 2 / 64; 0.05)'
}

@test "AMD's fill events take a prefetched line for a hit in L2, and events 0x71 and 0x72 have it" {
    for cpu in amd amd-zen4; do
        assert_counts $cpu prefetched-near.cpu '(.demand, .l2 | near($lines * 2 / 64; 0.05)),
            (.prefetches, ."l2-hits" | near($lines * 62 / 64; 0.01)), .zen5 == 0'
        assert_counts $cpu prefetched-resident.cpu "$((200 * RESIDENT_LINES))"' as $all
            | (.demand | near($all * 2 / 64; 0.05)), (.prefetches | near($all * 62 / 64; 0.01))'
    done
}

@test "a prefetched line costs a hit in L2 and its bandwidth, not a miss" {
    for cpu in intel amd amd-zen4; do
        assert_counts $cpu prefetched-near.cpu \
            '.cycles | near($lines * (4 + (62 * (4 + 10) + 2 * 100 + 20) / 64); 0.03)'
    done
}

@test "remote memory costs twice as much, and has its own event" {
    for cpu in intel amd; do
        assert_counts $cpu near '(.local | near($lines; 0.01)), .remote < 0.01 * $lines,
            (.cycles | near(104 * $lines; 0.02))'
        assert_counts $cpu far '(.remote | near($lines; 0.01)), .local < 0.01 * $lines,
            (.cycles | near(204 * $lines; 0.02))'
    done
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
    refuse --cpus 6 --model nodes=2,llcs=3
    [[ $output == *"llcs must be a multiple of nodes=2"* ]]
}
