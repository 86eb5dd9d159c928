#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# report, with no Xen, on recordings from the lab. tests/data/v*.xcm must open in every release:
# never replace them. v1.totals.json holds what v1.xcm recorded.

bats_require_minimum_version 1.5.0

setup() {
    DATA=$BATS_TEST_DIRNAME/../data
    RECORDING=$DATA/v1.xcm
    cd "$BATS_TEST_TMPDIR" || return
}

report() { "$XCMISS" report "$RECORDING" "$@"; }

@test "a version 1 recording opens, with its totals and its slices" {
    report --by cpu --format json >run.json
    jq -e --slurpfile old "$DATA/v1.totals.json" \
        '[.domains[] | {name, cpu_ns, wait_ns, switches, counts}] == $old[0]' run.json
    jq -e '.recording.complete and .cpus[-1].counts == .total.counts and
        .cpus[-1].switches == .total.switches and .cpus[0].wait_ns == null' run.json
}

@test "a version 1 recording keeps its changes of pool and name" {
    "$XCMISS" report "$DATA/v1-moves.xcm" --by pool --domain moved --format json >run.json
    jq -e '.recording.topology_changed and
        (.pools[] | select(.name == "second") | .cpus == "3" and .counts.instructions == 235165)' run.json
}

@test "a version 2 recording opens, with its waits and entitlements" {
    "$XCMISS" report "$DATA/v2.xcm" --latency --format json >run.json
    jq -e '.domains[] | select(.name == "heavy") | .counts["llc-misses"] == 4649861 and
        .latency.count == 107 and .latency.max_ns == 5001625 and .entitled_ns == 508913815' run.json
    jq -e '.worst_waits[0] | .name == "light" and .held_by == "heavy 100%"' run.json
    "$XCMISS" report "$DATA/v2.xcm" --domain heavy --format perfetto | jq -e '.traceEvents |
        ([.[] | select(.name == "waiting").dur] | max | floor) == 5001 and any(.args.MPKI > 100)'
}

@test "intervals add up to the whole" {
    report --interval 1 --format json >runs.json
    jq -es --slurpfile old "$DATA/v1.totals.json" \
        'length > 1 and ([.[].domains[].counts.cycles] | add) == ([$old[0][].counts.cycles] | add)' runs.json
    report --interval 1 --by llc --format csv >table.csv
    [[ $(grep -c '^time,' table.csv) == 1 ]]
    [[ $(grep -c ',(host),' table.csv) == "$(wc -l <runs.json)" ]]
}

@test "names stay text in every view and format" {
    for view in --by=domain --by=vcpu --rewarm --victim=Domain-0; do
        report "$view" >text
        grep -F '=1+1 \x1b[31m' text
        report "$view" --format csv >out.csv
        grep -F '"""quoted"", <script>alert(1)</script>"' out.csv
        grep -F "'=1+1 " out.csv
        report "$view" --format json >out.json
        jq -e 'any(.domains[]; .name == "=1+1 \u001b[31mžluť")' out.json
        run -1 grep $'\033' text out.csv out.json
    done
    report --victim '*script*' -o page.html
    grep -F '&lt;script&gt;alert(1)' page.html
    grep -F 'žluť' page.html
    report -o timeline.pftrace
    jq -e 'any(.traceEvents[]; .name == "\"quoted\", <script>alert(1)</script> v0")' timeline.pftrace
    run -1 grep -E $'<script|\033' page.html
}

@test "the page has its plots and tables, and refers to nothing else" {
    report -o page.html
    # A panel for each domain, and the bars.
    [[ $(grep -c '^<svg' page.html) == $(jq 'length + 1' "$DATA/v1.totals.json") ]]
    [[ $(grep -c '<table>' page.html) == 7 ]]
    run -1 grep -E 'src=|href=|url\(|nan|inf\b' page.html
}

@test "the timeline has a track for each CPU, and all of a domain's misses" {
    report --domain sleeper --format perfetto >timeline.json
    jq -e --slurpfile old "$DATA/v1.totals.json" '.traceEvents |
        ([.[] | select(.name == "thread_name").args.name] | sort) == ["CPU 0", "CPU 1", "CPU 2", "CPU 3"] and
        ([.[] | select(.ph == "X").args["llc-misses"]] | add) ==
        ($old[0][] | select(.name == "sleeper").counts["llc-misses"])' timeline.json
}

@test "a version 1 recording has slices, and no waits" {
    report --format json | jq -e 'all(.domains[]; has("latency") and .latency == null)'
    report --by slice --domain sleeper --format json >slices.json
    jq -es --slurpfile old "$DATA/v1.totals.json" 'all(.wait_ns == null) and
        (map(.counts.cycles) | add) == ($old[0][] | select(.name == "sleeper").counts.cycles)' slices.json
    run -1 report --latency
    [[ $output == *"record again"* ]]
}

@test "a cut-off copy reads, and says so" {
    head -c -100 "$RECORDING" >cut.xcm
    run -0 "$XCMISS" report cut.xcm
    [[ $output == *sleeper*incomplete* ]]
    run -0 --separate-stderr "$XCMISS" report cut.xcm --format csv
    # shellcheck disable=SC2154 # run sets it
    [[ $stderr == *incomplete* ]]
    head -c 30 "$RECORDING" >cut.xcm
    run -1 "$XCMISS" report cut.xcm
    [[ $output == *"before its first totals"* ]]
}

@test "damage is an error that tells how to read the part before" {
    { head -c -100 "$RECORDING" && printf 'damage' && tail -c 94 "$RECORDING"; } >bad.xcm
    run -1 "$XCMISS" report bad.xcm -o run.json
    [[ ! -e run.json ]]
    [[ $output =~ damaged.*--to\ ([0-9.]+) ]]
    to=${BASH_REMATCH[1]}
    [[ $("$XCMISS" report bad.xcm --to "$to" --format csv) == "$(report --to "$to" --format csv)" ]]
}

@test "other files are refused with the reason" {
    echo text >text
    run -1 "$XCMISS" report text
    [[ $output == *"not a recording"* ]]
    run -1 "$XCMISS" report .
    [[ $output == *"not a regular file"* ]]
    { head -c 8 "$RECORDING" && printf '\3' && tail -c +10 "$RECORDING"; } >future.xcm
    run -1 "$XCMISS" report future.xcm
    [[ $output == *"version 3"*newer* ]]
}

@test "a report never replaces a recording" {
    cp "$RECORDING" copy
    run -1 "$XCMISS" report copy -o copy --force
    cmp "$RECORDING" copy
}

@test "mistakes in the options are named" {
    run -2 report --from 2 --to 1
    run -2 report --by cpu --rewarm
    run -2 report --by cpu --format perfetto
    run -2 report --rewarm --misses l2-misses
    [[ $output == *"only cycles,"* ]]
    run -1 report --victim nobody
    run -1 report --from 1h
    [[ $output == *"past the end"* ]]
    run -2 "$XCMISS" record -d 1
    [[ $output == *"-o FILE"* ]]
    run -2 "$XCMISS" record -o run.xcm --period 5
}
