#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Prefetched lines count as misses on each kind of core, also with a counter lost to the watchdog.
# shellcheck disable=SC2016,SC2030,SC2031 # jq's variables; each test has its own CPUs

load ../lab/lab
load ../lab/prefetch

@test "Zen 4 and Zen 5, which tests/lab/events.bats leaves out" {
    export LAB_CPUS='amd-zen4 amd-zen5'
    lab_boot_each plain ../lab/prefetch.sh --model nodes=2
    prefetched_lines_are_charged plain
    doctor_counts_a_stream plain
    near_and_far_memory_are_told_apart plain
    counts plain prefetched '.["llc-references"] | near('"$LINES_SWEPT"'; 0.02)'
}

@test "with the watchdog on, the misses stay whole, and the references go if counters are short" {
    export LAB_CPUS='intel amd amd-zen4 amd-zen5'
    lab_boot_each watchdog ../lab/prefetch.sh --model nodes=2 --xen-args watchdog
    prefetched_lines_are_charged watchdog
    doctor_counts_a_stream watchdog
    counts watchdog prefetched 'has("llc-references") == ($cpu | IN("intel", "amd-zen5"))'
    lab_each watchdog.amd grep -q 'not counting llc-references.*watchdog' prefetched.err
}
