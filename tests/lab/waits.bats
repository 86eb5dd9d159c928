#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What Xen notes of scheduling: waits, time under a cap, why it picked a vCPU and how far that moved.
# shellcheck disable=SC2016 # jq's variables

load lab

setup_file() {
    lab_cc runstates "$BATS_TEST_DIRNAME/programs/runstates.c"
    lab_boot waits waits.sh --cpus 8 --model threads=2,nodes=2
}

# both FILE [JQ_OPTION...] FILTER: under credit and credit2.
both() {
    lab_assert waits "credit.$1" "${@:2}"
    lab_assert waits "credit2.$1" "${@:2}"
}

# agrees_with_xentrace SCHEDULER.COMMAND DOMAIN SLACK_NS
agrees_with_xentrace() {
    lab_assert waits "$1.json" --slurpfile traced "$1.waits" --arg name "$2" --argjson slack "$3" '
        domain($name) as $domain | [$traced[] | select(.id == $domain.id)] as $waits
        | [$domain.latency, $waits], [$domain.wakeup_latency, ($waits | map(select(.woken)))]
        | select(.[1] != []) | .[0] as $ours | (.[1] | map(.ns) | sort) as $ns | ($ns | length) as $n
        | ($ours.count - $n | . == 0 or . == 1),
          ([$ours.p50_ns, 0.5], [$ours.p99_ns, 0.99], [$ours.max_ns, 1]
           | $ns[$n * .[1] | ceil - 1] as $truth | (.[0] - $truth | fabs) <= 0.05 * $truth + $slack)'
    lab_assert waits "$1.json" 'domain("sleeper").wakeup_latency.count >= 99'
}

@test "percentiles are within 5% of xentrace's, with the rings off" {
        agrees_with_xentrace credit.stat sleeper 0
    agrees_with_xentrace credit2.stat sleeper 0

}

@test "and from a recording" {
        agrees_with_xentrace credit.record sleeper 0
    agrees_with_xentrace credit2.record sleeper 0
}

# xentrace stamps a switch after the decision: by 2.5 us as a rule, and by 12 us with a cold cache.
@test "short waits, and those of a busy guest, differ by no more than xentrace's delay" {
    for scheduler in credit credit2; do
        agrees_with_xentrace $scheduler.prompt sleeper 15000
        agrees_with_xentrace $scheduler.prompt busy1 15000
    done
}


@test "waits add up to the time that Xen calls runnable" {
    both stat.json 'domain("sleeper", "busy1") | .wait_ns as $runnable
        | .latency | .count * .mean_ns | near($runnable; 0.001)'
}

@test "a vCPU that is still waiting at the end shows" {
    lab_assert waits starved.json 'domain("starved") | .cpu_ns == 0, .latency.max_ns >= 1e8'
}

@test "no slice lasts 0 ns, and no vCPU has more time than its interval" {
    both trace.json --slurp 'length > 20, all(.cpu_ns > 0)'
    both top.json '(.seconds * 1e9) as $ns | .domains[] | .cpu_ns + .wait_ns <= $ns + 1'
}

@test "time under a cap is neither CPU time nor a wait" {
    both capped.json '(.seconds * 1e9) as $ns | domain("busy1")
        | (.capped_ns | near(0.75 * $ns; 0.15)), (.cpu_ns + .wait_ns + .capped_ns | near($ns; 0.01))'
    both contended.json '(.seconds * 1e9) as $ns | domain("busy1")
        | .wait_ns > 0, (.cpu_ns + .wait_ns + .capped_ns | near($ns; 0.002))'
    both stat.json '[.domains[].capped_ns] | add == 0'
}

@test "credit2 says why it picked a vCPU" {
    lab_assert waits credit2.trace.json --slurp '
        def picks($name): map(select(.name == $name).priority);
        (picks("sleeper") | index("tickled") != null), (picks("busy1") | index("credit") != null),
        (picks("sleeper", "busy1") - ["credit", "tickled", "reset"] == [])'
}

@test "migrations are counted by distance" {
    lab_assert waits moves.json 'domain("rover").migrations_by_distance
        == {same_core: 1, same_cache: 1, other_cache: 0, other_node: 2}'
}

@test "a CPU that is offline is not listed" {
    lab_assert waits offline.json '[.host.cpus[].id] == [0, 1, 2, 3, 4, 5, 7]'
}
