#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Xen charges each event to the vCPU that caused it. A sweep loads once from each 64-byte line of a
# buffer far larger than the cache, so its misses are its lines times its passes.
# shellcheck disable=SC2016 # jq's variables

load lab
load audit

LINES_IN_32M=524288

setup_file() {
    install_audit
    sed 's/\(XEN_XCMISS_ABI_VERSION \).*/\1 999/' "$LAB_ROOT/xen-patches/src/xen/include/public/xcmiss.h" \
        >"$BATS_FILE_TMPDIR/future.h"
    compile_audit future -O0 -include stdint.h -include "$BATS_FILE_TMPDIR/future.h" \
        "$LAB_ROOT"/dom0-cli/hypervisor/{hypervisor,counting}.c
    lab_cc churn "$BATS_TEST_DIRNAME/programs/churn.c" -lxenguest
    lab_boot_each counting counting.sh
}

assert_misses() { lab_assert "$1" "$2.json" "domain(\"$3\").counts[\"llc-misses\"] | near($4; 0.01)"; }

@test "a sweep is charged its arithmetic misses, with six counters in use" {
    assert_misses counting alone sweeper $((2 * LINES_IN_32M))
    lab_assert counting alone.json "domain(\"sweeper\").counts[\"l1d-misses\"] | near(2 * $LINES_IN_32M; 0.02)"
}

@test "also while it shares its CPU" {
    assert_misses counting shared sweeper $((4 * LINES_IN_32M))
    lab_assert counting shared.json 'domain("sweeper") | .switches > 1 and .wait_ns > .cpu_ns / 4'
    lab_assert counting shared.json 'domain("resident").counts | .["llc-misses"] < .instructions / 500'
}

@test "also if it lives for less than one interval, and under an id that others had" {
    lab_assert counting brief.json \
        'domain("guest1", "guest2", "guest3") | .id == 100, (.counts["llc-misses:u"] | near(65536; 0.01))'
}

@test "also in a PVH guest" {
    assert_misses counting.amd pvh sweeper $((4 * LINES_IN_32M))
}

@test "with :u, each PV guest's count is exactly the emulator's tally of its code" {
    lab_assert counting user.json --rawfile model user.model --slurpfile run user.json "$TALLIES"'
        ($model | tallies) as $tally
        | ["stream", 1], ["resident", 2], ["yield", 3], ["sleep", 4] | . as [$name, $region]
        | ("instructions", "llc-misses") as $event
        | $run[0] | domain($name).counts["\($event):u"]
        | . > 0 and . == $tally["region.0x1\($region)000000.\($event)"]'
}

@test "domains and idle add up to what the counters counted, and records add up to totals" {
    assert_adds_up counting audit-user
    lab_assert counting audit-user.json '[.totals[].migrations] | add > 0'
    assert_adds_up counting audit-all '' 10000
}

@test "a record says how its slice ended and why it was picked" {
    lab_assert counting trace.json --slurp '
        def share($name; condition): map(select(.name == $name and .end != "running"))
            | (map(select(condition)) | length) / length;
        share("yielder"; .end == "yielded") > 0.1, share("yielder"; .end == "blocked") == 0,
        share("sleeper"; .end == "blocked") > 0.5, share("sleeper"; .priority == "boost") > 0.1,
        share("spinner"; .end == "preempted") == 1, share("spinner"; .priority == "boost") == 0,
        all(.id != null or .priority == null)'
}

@test "a PVH guest reads zero from running counters, and keeps running" {
    local spy=$LAB_RESULTS/counting.amd/spy.txt
    grep -q '^still running' "$spy"
    [ "$(grep -c '^rdpmc ' "$spy")" -ge 6 ]
    run -1 grep -vE ' value=0\s*$|^still running|^passes=' "$spy"
}

@test "a guest is denied the sysctl" {
    lab_each counting grep -qE 'result=-1\s*$' intruder.txt
}

@test "a reader of another interface version is told both versions" {
    lab_each counting grep -E 'different versions \(interface 999 here, [0-9]+ in Xen\)' future.txt
}

@test "no counter runs after the last reader" {
    lab_each counting grep -qx 0 enabled.txt
}
