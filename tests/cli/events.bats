#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# list and doctor say what they can on a machine that cannot count through Xen.

bats_require_minimum_version 1.5.0

setup() {
    [[ ! -e /sys/hypervisor/type ]] || skip "this machine runs on Xen"
}

@test "list gives the codes for the CPU that Linux reports, and says that nothing is counted" {
    run -0 --separate-stderr "$XCMISS" list --format json
    # shellcheck disable=SC2154 # run sets it
    [[ $stderr == *"nothing can be counted yet"* ]]
    jq -e --arg brand "$(sed -n '/^model name/{s/^[^:]*: *//;s/ *$//;p;q}' /proc/cpuinfo)" '
        .cpu.brand == $brand and .cpu.source == "cpuid" and .free_counters == null and
        (.events[] | select(.name == "instructions") | .code | startswith("r00c0"))' <<<"$output"
}

@test "list takes a part of a name or a glob, in any letter case" {
    run -0 --separate-stderr "$XCMISS" list --format csv 'L1-?CACHE-load*'
    [[ $(cut -d, -f1 <<<"$output" | xargs) == "name l1d-misses l1i-misses l1d-loads l1i-loads" ]]
    run -0 --separate-stderr "$XCMISS" list --format csv C-LOAD
    [[ $(cut -d, -f1 <<<"$output" | xargs) == "name llc-loads llc-load-misses" ]]
    run -1 "$XCMISS" list bananas
    [[ $output == *"matches 'bananas'"* ]]
    run -2 "$XCMISS" list one two
}

@test "list takes the vendor's names from --vendor-tables" {
    cd "$BATS_TEST_TMPDIR"
    echo '[{"EventName": "tea.cups", "EventCode": "0xc0", "BriefDescription": "Cups of tea"}]' >t.json
    run -0 --separate-stderr "$XCMISS" list --vendor-tables t.json --format json tea.
    jq -e '.events[] | select(.name == "tea.cups") | .source == "table" and
        .meaning == "Cups of tea" and (.code | startswith("r00c0"))' <<<"$output"
    run -1 "$XCMISS" list --vendor-tables absent tea
    [[ $output == *"cannot read absent"* ]]
}

@test "doctor fails the dom0 check, with a cure, and still checks the CPU and Secure Boot" {
    run -1 "$XCMISS" doctor --format json
    jq -e '.ok == false and (.checks | INDEX(.check) |
        .dom0.verdict == "failed" and (.dom0.cure | test("make xen")) and
        .patches.verdict == "skipped" and .pmu.verdict != "skipped" and has("cpu") and
        has("secure-boot") and (.perf.detail | test("not supported")))' <<<"$output"
}

@test "doctor's identity of the CPU is Linux's" {
    run -1 "$XCMISS" doctor --no-self-test --format json
    [[ $(jq -r '.pmu | "\(.family) \(.model) \(.stepping)"' <<<"$output") == \
        "$(awk -F': ' '/^(cpu family|model|stepping)\t/ && n++ < 3 { print $2 }' /proc/cpuinfo | xargs)" ]]
    jq -e '.self_test == null and all(.checks[]; .check != "self-test")' <<<"$output"
}

@test "both fit 80 columns" {
    (($("$XCMISS" list 2>/dev/null | wc -L) <= 80))
    (($("$XCMISS" doctor --no-self-test | wc -L) <= 80))
}
