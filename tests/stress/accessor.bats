#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What xcmiss_read() tells scheduler code, beside what `xcmiss stat` says of the same guests.
# shellcheck disable=SC2016 # jq's variables

load ../lab/lab

setup_file() {
    LAB_XEN=$(lab_xen_with "$BATS_TEST_DIRNAME/debug-keys.patch")
    export LAB_XEN
    lab_boot_each always accessor.sh --xen-args xcmiss=always --model prefetch
    lab_boot on-demand accessor.sh
}

# holds DOMAIN FILTER: for its reading, with its row of `stat` as $stat. Usage is an array: CPU
# time, cycles, instructions, references and misses.
holds() {
    lab_assert always readings.json --slurpfile run run.json \
        "(\$run[0] | domain(\"$1\")) as \$stat | select(.id == \$stat.id) | $2"
}

@test "the totals are those of stat" {
    for guest in streamer resident; do
        holds $guest '.total[0] > 0, .total == [$stat.cpu_ns,
            $stat.counts["cycles", "instructions", "llc-references", "llc-misses"]]'
    done
}

@test "recent usage is the latest few slices, and tells a streamer from a resident guest" {
    holds streamer '.recent[0] >= 30e6, .recent[0] < .total[0] / 2,
        .misses_per_ms == (.recent[4] * 1e6 / .recent[0] | floor),
        (.recent[4] / .recent[2] | near($stat.counts | .["llc-misses"] / .instructions; 0.2))'
    holds streamer '.recent[4] / .recent[2] > 0.1'
    holds resident '.recent[4] / .recent[2] < 0.01'
}

@test "a reading ages while its guest is paused" {
    holds streamer '.age_ns >= 1e9, .age_ns < $run[0].seconds * 1e9 - 5e8'
}

@test "a vCPU that has not run has no reading" {
    holds unborn '.total == null'
}

@test "a session that dom0 starts gives a scheduler nothing" {
    lab_assert on-demand readings.json --slurp 'length == 4, all(.total == null)'
}

@test "beside xcmiss=always, a command counts other events on the counters that are left" {
    lab_assert always.intel other.json '.total.counts["branch-misses"] > 0'
}

@test "the example patch tags its long slices" {
    LAB_XEN=$("$LAB_ROOT/tools/xen/build" --patch "$LAB_ROOT/xen-patches/examples/cache-aware-credit.patch" 3>&-) \
        lab_boot example tags.sh --xen-args xcmiss=always
    lab_assert example trace.json --slurp '
        def last_slice($name): map(select(.name == $name and .end == "preempted"))[-1];
        (last_slice("warm") | .tag == 1, (.cpu_ns | near(90e6; 0.01))),
        (last_slice("neighbour") | .tag == 2, (.wait_ns | near(90e6; 0.01))),
        (map(select(.id == null).tag) | unique == [0])'
}
