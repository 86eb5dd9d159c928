#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016 # jq's variables
# Recordings made on Xen, and the reports that this machine makes of them.

load lab
load rewarm

setup_file() {
    cp "$BATS_TEST_DIRNAME/rewarm.sh" "$LAB_IN"
    lab_boot main record.sh --cpus 4 --model llcs=2
    lab_boot stalled record-stalled.sh --xen-args xcmiss-ring=16k
}

setup() {
    cd "$LAB_RESULTS/main" || return
}

# holds RECORDING [REPORT_OPTION...] FILTER
holds() {
    "$XCMISS" report --format json "${@:1:$#-1}" >"$BATS_TEST_TMPDIR/report.json"
    assert_json "$BATS_TEST_TMPDIR/report.json" "${*: -1}"
}

slices_add_up() {
    holds "$1" --by cpu '.recording.complete and .recording.lost_records == 0'
    holds "$1" --by cpu 'def sums: {cpu_ns, switches, migrations, counts};
        (.cpus[-1] | sums) == (.total | sums) and (.cpus[-2] | sums) == (.idle | sums)'
}

@test "a recording's switches add up to its totals" {
    slices_add_up before.xcm
    slices_add_up mixed.xcm
    holds mixed.xcm --by cpu --domain brief \
        '([.cpus[] | select(.id) | .counts["llc-misses"]] | add) == domain("brief").counts["llc-misses"]'
    holds mixed.xcm --by reason '.reasons[-1].counts.cycles == ([.domains[].counts.cycles] | add)'
}

@test "a guest that dies in a recording has its name and its misses" {
    holds mixed.xcm 'domain("brief").counts["llc-misses"] | near(3 * 131072; 0.015)'
}

@test "a recording describes its host, and is compact" {
    holds mixed.xcm '.host | (.xen | .version and .build_id and .boot_line) and
        ([.cpus[].llc] | unique | length) == 2 and .pools[0].settings.timeslice_ms == 30 and
        (.domains[] | select(.id == 0) | .vcpus[0].hard) == "0"'
    holds mixed.xcm "$(stat -c %s mixed.xcm) / .total.switches <= 24"
}

@test "top runs beside record" {
    assert_json top.json --slurp 'length == 4 and all(domain("sleeper").counts.instructions > 0)'
}

@test "a preemption costs a resident guest its working set, and a streamer a cacheful at most" {
    holds before.xcm --rewarm --domain resident '.rewarm | length == 1 and
        (.[0] | (.extra_misses | near(700 * 1024 / 64; 0.1)) and .explained_percent > 85)'
    holds before.xcm --rewarm --domain streamer \
        '.rewarm[0] | .at_least == 0 and .at_most < 2 * 32768 and .extra_misses == null'
}

@test "the re-warm bounds hold against the same guest alone, whether or not its slices end warm" {
    cost_is_bounded random 1 '.extra_misses == null'
    cost_is_bounded random 10 '.extra_misses != null'
}

@test "--victim blames the streamer that runs before it, not a worse one on another cache" {
    holds before.xcm 'domain("bystander").counts["llc-misses"] > domain("streamer").counts["llc-misses"]'
    holds before.xcm --victim resident 'domain("resident").metrics.mpki as $mpki |
        [.suspects[].name] == ["streamer"] and (.suspects[0].added_mpki | near($mpki; 0.2))'
}

@test "--victim blames the streamer that runs beside it, and not an innocent neighbour" {
    holds beside.xcm 'domain("bystander").counts["llc-misses"] > domain("culprit").counts["llc-misses"]'
    holds beside.xcm --victim victim '[.suspects[].name] == ["culprit", "innocent"] and
        .suspects[1].added_mpki == null and (.finding | startswith("culprit probably causes"))'
    holds beside.xcm --victim culprit 'all(.suspects[]; .added_mpki == null)'
}

@test "top shows each domain's cache, and all its figures, in 80 columns" {
    cat screen-table
    grep -E '^ID NAME +LLC +CPU% .* MISS/s .* MIG/s' screen-table
    [[ $(awk 'NR > 5 && $1 ~ /^[0-9]+$/ { print $2, $3 }' screen-table | xargs) == "bystander 0 victim 2" ]]
}

@test "Enter in top opens a domain, and ranks those on its cache as --victim does" {
    cat screen-victim screen-bystander
    grep -E '^Domain [0-9]+, victim, ' screen-victim
    grep -E "^culprit probably causes [0-9.]+ of victim's " screen-victim
    grep -E -A1 '^VCPU CPU LLC ' screen-victim | grep -E '^ +0 +2 +2 +(99|100)'
    grep -E '^after a wake-up +0 ' screen-victim
    [[ $(sed -n '/ADDS MPKI/,$p' screen-victim | awk '$1 ~ /^[0-9]+$/ { print $2 }' | xargs) == "culprit innocent" ]]
    grep -E '^There is no evidence' screen-bystander
    run -1 grep culprit screen-bystander
}

@test "a domain that ends while it is open in top stays on the screen until Esc" {
    grep -E '^Domain [0-9]+, bystander, ' screen-gone
    grep 'This domain has gone' screen-gone
    grep '^1 domain over' screen-back
}

@test "after kill -9 the file reads, and says that it is incomplete" {
    holds killed.xcm '.seconds > 0 and .recording.complete == false'
    "$XCMISS" report killed.xcm | grep 'incomplete'
}

@test "a full disk is an error, and what was written reads" {
    [[ $(<full.status) == 1 ]]
    grep 'No space left' full.stderr
    holds full.xcm '.recording.complete == false and domain("sleeper").switches > 0'
}

@test "--max-size bounds the file" {
    (($(stat -c %s limited.xcm) <= 16384))
    holds limited.xcm '.recording.notes[0] | contains("--max-size")'
}

@test "pools follow a CPU's move, and totals add up through hotplug and a rename" {
    slices_add_up moves.xcm
    holds moves.xcm --by pool --domain moved '(.pools | map({(.name): .}) | add) as $pools |
        $pools.second.cpus == "3" and $pools.second.cpu_ns > 0 and $pools["Pool-0"].cpu_ns > 0 and
        ([.pools[:-2][].cpu_ns] | add) == domain("moved").cpu_ns'
    holds moves.xcm --by pool --domain sleeper '.pools[] | select(.name == "second") | .cpu_ns == 0'
}

@test "a stalled recorder reports its loss, and its totals are exact" {
    cd ../stalled
    grep 'records were lost (.*CPU 1: ' stalled.stderr
    holds stalled.xcm '.recording.lost_by_cpu[] | select(.cpu == 1) | .records > 500'
    holds stalled.xcm "domain(\"sleeper\").counts[\"instructions:u\"] == $(<instructions)"
    holds stalled.xcm "domain(\"sleeper\") | {cpu_ns, switches, counts} ==
        $(jq -c '.domains[] | select(.name == "sleeper") | {cpu_ns, switches, counts}' stat.json)"
    "$XCMISS" report stalled.xcm --by reason | tr '\n' ' ' | grep 'lost.*incomplete'
}

@test "a recorder that loses its lease fails, and leaves a valid file" {
    cd ../stalled
    [[ $(<lapsed.status) == 1 ]]
    grep 'suspended.*incomplete' lapsed.stderr
    holds lapsed.xcm '.recording | .complete == false and (.notes[0] | contains("recorder failed"))'
}
