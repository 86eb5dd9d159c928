# SPDX-License-Identifier: GPL-2.0-or-later
# What `xcmiss compare` takes as a sample, and what it refuses.
# shellcheck disable=SC2016 # jq expands the variables

load compare

HOST='.host = {xen: {version: "4.17.5", build_id: "aaaa"}, cpu: {brand: "Test CPU", vendor: "intel"},
    pools: [{name: "Pool-0", scheduler: "credit", settings: {timeslice_ms: 30}}],
    domains: [{name: "web1", settings: {weight: 256}, vcpus: [{hard: "0"}, {hard: "0"}]}]}
    | .encodings = {"llc-misses": {portable: "llc-misses", select: ["0x3412e", "0x0"]}}'

@test "compare: a copy of a run is no second sample" {
    two_sides
    jq . a/0.json >a/copy.json
    expect 'misses.n_a == 4 and noted("a/copy.json")' a b
}

@test "compare: runs with round times may be equal by chance, but not all of them" {
    side a "100 100 104" '.domains[0].cpu_ns = 3e9'
    side b "100 90 92" '.domains[0].cpu_ns = 3e9'
    ln -s 2.json a/link.json
    expect 'misses | .n_a == 3 and .n_b == 3' a b
    side a "100 100 100" '.domains[0].cpu_ns = 3e9'
    side b "90 90 90" '.domains[0].cpu_ns = 3e9'
    expect 'misses.verdict == "inconclusive" and noted("equal in every figure")' a b
}

@test "compare: a run is on one side only" {
    two_sides
    expect '(misses | .ratio == 1 and .p == null) and noted("own runs")' a ./a/
    cp a/1.json b/stray.json
    refused 1 'a/1.json and b/stray.json are the same run' a b
}

@test "compare: the intervals of top are one run" {
    two_sides
    cat a/*.json >a.json
    cat b/*.json >b.json
    expect '(misses | (.a | round) == 401000 and .n_a == 1 and .verdict == null)
        and .sides[0].mean_seconds == 12 and noted("each counts as one run")' a.json b.json
}

@test "compare: runs that stat or top appended to one file are samples" {
    two_sides '.started = "2026-01-01T00:00:0\($i)Z" | if $side == "b" then .interval = $i % 2 + 1 else . end'
    cat a/*.json >a.json
    cat b/*.json >b.json
    expect '[.sides[] | .runs, .mean_seconds] == [4, 3, 2, 6]' a.json b.json
}

@test "compare: intervals of one measurement in separate files are not samples" {
    two_sides '.interval = $i + 1'
    refused 1 'a/0.json and a/1.json are intervals of one measurement' a b
    two_sides '.started = "2026-01-01T00:00:00Z" | .recording = {seconds: 12, from: (3 * $i)}'
    refused 1 'intervals of one measurement' a b
}

@test "compare: a folder's logs, failed runs and hidden files are not runs" {
    two_sides
    echo text | tee a/1.log a/5.failed a/.6.json
    mv a/1.json a/1.JSON
    expect 'misses.n_a == 4' a b
    mkdir empty
    refused 1 'empty has no runs' a empty
}

@test "compare: a byte order mark, CRLF and a pipe change nothing" {
    two_sides
    { printf '\xef\xbb\xbf\r\n' && jq . a/0.json | sed 's/$/\r/'; } >saved.json
    expect 'misses.ratio | near(0.8)' saved.json <(cat b/0.json)
}

@test "compare: a bad run is named, with its fault" {
    local edit message
    two_sides
    while IFS='#' read -r edit message; do
        jq "$edit" a/0.json >b/bad.json
        refused 1 "b/bad.json: .*$message" a b
    done <<'EOF'
.schema = 2#newer xcmiss
[.]#not a run
{version: 1, seed: 7, definition: {}}#whole experiment
.seconds = 0#"seconds"
del(.events)#"events"
.domains = {}#"domains"
del(.domains[0].name)#"name"
del(.domains[0].counts)#"counts"
.domains[0].cpu_ns = -1#"cpu_ns" of web1
.domains[0].counts.instructions = "12"#"instructions" of web1
.experiment = {id: "e", pair: "1"}#"pair"
.experiment = {id: 7, pair: 1}#"id"
.experiment.scores = [{workload: "w", value: "fast"}]#score of 'w'
.experiment.scores = [{workload: "w", value: (1, 2)}]#two scores
.experiment.primary = "web1:mpki"#"primary"
.experiment.sweep = {name: "slice", value: 5}#"value"
.experiment.repeats = [{seconds: 1}]#repeat 1: "events"
.domains[0].latency.p99_ns = "1ms"#"latency.p99_ns" of web1
EOF
    head -c 60 a/0.json >b/bad.json
    refused 1 'b/bad.json: .*line 1' a b
    printf '{\n"schema": 1,\n"schema": 1}' >b/bad.json
    refused 1 'b/bad.json: .*line 3: a key comes twice' a b
    printf '[%.0s' {1..5000} >b/bad.json
    refused 1 'nested too deeply' a b
    printf '{"a": "\xff"}' >b/bad.json
    refused 1 'not UTF-8' a b
    : >b/bad.json
    refused 1 'b/bad.json: it is empty' a b
    refused 1 'nowhere: No such file' a nowhere
    refused 2 'missing' a
}

@test "compare: differences in builds and settings are shown" {
    two_sides "$HOST"
    expect '.differences == []' a b
    side b "80000 82000" "$HOST"' | .host |= (.xen.build_id = "bbbb"
        | .pools[0].settings.timeslice_ms = 1 | .domains[0].vcpus[1].hard = "1")'
    rm b/[23].json
    expect '.differences == [{setting: "Xen build id", values: ["aaaa", "bbbb"]},
        {setting: "pool Pool-0: timeslice_ms", values: ["30", "1"]},
        {setting: "domain web1: hard affinity", values: ["0 (2 times)", "0; 1"]}]' a b
}

@test "compare: a side is labelled with the scheduler that its guests ran under" {
    local pools='.host.pools = [{id: 0, name: "one", scheduler: "credit"}, {id: 1, name: "two", scheduler: "credit2"}]
        | .host.domains = [{name: "Domain-0", pool: 0}, {name: "idle", pool: 0}, {name: "db", pool: 0},
                           {name: "web1", pool: (if $side == "a" then 0 else 1 end)}]'
    two_sides "$pools"' | guest("Domain-0") | guest("idle") | .domains[2].cpu_ns = 0'
    expect '[.sides[].scheduler] == ["credit", "credit2"] and .differences == [
        {setting: "domain web1: scheduler", values: ["credit", "credit2"]},
        {setting: "domain web1: pool", values: ["one", "two"]}]' a b
    two_sides "$pools"' | guest("db")'
    expect '[.sides[].scheduler] == ["credit", "credit (db), credit2 (web1)"]' a b
}

@test "compare: an experiment's folder gives its variants, with its own baseline first" {
    experiment dir stock mine failed
    side dir/stock "100000 102000 98000" paired
    side dir/mine "80000 82000 79000" paired
    mkdir dir/ab-source dir/mine/recordings
    expect '[.sides[].name] == ["stock", "mine"] and misses.verdict == "lower" and noted("left out: failed")' dir
    rm -r dir/mine
    refused 1 'only the baseline' dir
    experiment dir failed stock
    refused 1 'baseline of dir, failed, has no good run' dir
    echo '{' >dir/ab-state.json
    refused 1 'give their folders' dir
}

@test "compare: a run larger than the reader's buffer loses nothing" {
    two_sides '.domains = [range(1500) as $n | .domains[0] + {id: $n, name: "g\($n)", metrics: {x: [[], {y: 1}]}}]'
    cat a/0.json a/1.json >both.json
    expect 'row("(host)"; "llc-misses").a | round == 1500 * 202000' both.json b/0.json --domain g7
}

@test "compare: a side is one build, one scheduler setting and one variant" {
    two_sides "$HOST"' | .host.xen.build_id = "id\($i / 3 | floor)"'
    refused 1 "build id is 'id0' in a/0.json but 'id1' in a/3.json" a b
    two_sides "$HOST"' | .host.pools[0].settings.timeslice_ms = $i'
    refused 1 'timeslice_ms' a b
    two_sides 'paired | .experiment.variant = "v\($i)"'
    refused 1 'variant' a b
    two_sides 'paired | .experiment.pair = 1'
    refused 1 'both belong to pair 1' a b
}

@test "compare: sides that counted different things are refused" {
    two_sides "$HOST"
    side c "1 2" "$HOST"' | .encodings["llc-misses"].select[0] = "0x35c44"'
    refused 1 'encoding of llc-misses.*0x3412e.*0x35c44' a c
    # As AMD's runs from before the prefetched lines were added, against later ones.
    side c "1 2" "$HOST"' | .encodings["llc-misses"].select += ["0x3ff72"]'
    refused 1 'encoding of llc-misses.*0x3ff72' a c
    side c "1 2" "$HOST"' | .host.cpu.vendor = "amd"'
    refused 1 'CPU vendor' a c
    side c "1 2" '.events[0] += ":u"'
    refused 1 'a/0.json counted llc-misses but c/0.json did not' a c
}

@test "compare: a recording that is incomplete, or whose settings changed, is pointed out" {
    two_sides '.recording.complete = ($i != 2)'
    expect 'noted("runs ended early") and noted("a/2.json")' a b
    two_sides "$HOST"' | .host_at_end = .host | .host_at_end.pools[0].settings.timeslice_ms = 1'
    expect 'noted("changed during the run")' a b
}

@test "compare: sides with the same last name are told apart" {
    side x/runs "1 2"
    side y/runs "3 4"
    expect '[.sides[].name] == ["x/runs", "y/runs"]' x/runs y/runs
}

@test "compare: a recording is the run that its report is, and a cut one is pointed out" {
    mkdir whole
    cp "$BATS_TEST_DIRNAME/../data/v1.xcm" whole/no-suffix
    head -c -100 whole/no-suffix >cut.xcm
    "$XCMISS" report whole/no-suffix --format json >whole/report.json
    expect '.sides[0].runs == 1 and noted("copies") and noted("runs ended early")
        and (row("(host)"; "llc-misses").a | round) == '"$(jq '.total.counts["llc-misses"]' whole/report.json)" \
        whole cut.xcm --metric llc-misses
}
