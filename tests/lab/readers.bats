#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Readers share the counters, and a measurement survives what happens to other readers, to its own
# process and to xenstored.
# shellcheck disable=SC2016 # jq's variables

load lab

setup_file() {
    lab_cc churn "$BATS_TEST_DIRNAME/programs/churn.c" -lxenguest
    # These rings hold half a second of the last guest's switches.
    lab_boot readers readers.sh --xen-args xcmiss-ring=64k
}

setup() { cd "$LAB_RESULTS/readers" || return; }

# took_at_most SECONDS FILE: the file holds "END - START".
took_at_most() { [ "$(jq -n "$(<"$2") <= $1")" = true ]; }

@test "a reader's totals are exact while readers, a profile and counter access come and go" {
    [ "$(cat second.status wide.status sampled.status | xargs)" = '0 0 0' ]
    assert_json first.out "domain(\"steady\").counts[\"instructions:u\"] == $(<first.truth)"
    assert_json second.out 'domain("steady").counts | .cycles > 0, .["llc-misses:u"] != null'
}

@test "records of more than four counters add up to their totals" {
    assert_json wide.json '.cpus[-1].counts == .total.counts, all(.total.counts[]; . > 0)'
}

@test "a refusal names who has the counters" {
    [ "$(<refused.status)" = 1 ]
    grep "process $(<greedy.pid) (xcmiss top -b .*) counts .*l1d-misses" refused.err
    grep 'domain [0-9]* may read cycles:k' refused.err
    grep 'stop such a process, or .*allow --revoke' refused.err
}

@test "after kill -9, the next command gets its counters at once" {
    assert_json after-kill.out '.total.counts["dtlb-misses"] != null'
    took_at_most 0.5 after-kill.seconds
}

@test "with no next command, a killed reader's counter stops, but not that of one blocked on a pipe" {
    [ "$(cat enabled.early enabled.late enabled.last | xargs)" = '4 2 0' ]
    [ "$(<blocked.status)" = 0 ]
}

@test "a stall of five minutes loses no totals, not even of domains that came and went" {
    assert_json stalled.out ".seconds > 300,
        (domain(\"mortal\") | .counts[\"instructions:u\"] == $(<stalled.truth), .wakeup_latency.count >= 49)"
    assert_json stalled.out '[.domains[] | select(.id == 100).counts["llc-misses:u"]]
        | length == 2, all(near(65536; 0.01))'
}

@test "a hung xenstored costs no records, and holds up neither a start nor SIGTERM" {
    assert_json during.json '.recording.lost_by_cpu == [], domain("renamed").switches > 4000'
    grep 'xenstore does not answer' before.err
    assert_json before.out '.total.counts.instructions > 0'
    took_at_most 0.5 before.seconds
}
