# SPDX-License-Identifier: GPL-2.0-or-later
# `xcmiss compare` gives the right figures and verdicts, and none that the runs do not bear out.
# shellcheck disable=SC2016 # jq expands the variables

load compare

@test "compare: Welch's t, Holm and TOST match SciPy" {
    /usr/bin/python3 "$BATS_TEST_DIRNAME/compare-reference.py" "$XCMISS" welch
}

@test "compare: the paired t matches SciPy" {
    /usr/bin/python3 "$BATS_TEST_DIRNAME/compare-reference.py" "$XCMISS" paired
}

@test "compare: the split between primary and other rows matches a closed test by SciPy" {
    /usr/bin/python3 "$BATS_TEST_DIRNAME/compare-reference.py" "$XCMISS" primary
}

@test "compare: the tests on counts with zeros match SciPy" {
    /usr/bin/python3 "$BATS_TEST_DIRNAME/compare-reference.py" "$XCMISS" zeros
}

@test "compare: minimal runs give misses, MPKI and CPU share, for the domain and the host" {
    two_sides
    expect '.schema == 1 and ([.comparisons[] | .domain + " " + .metric] ==
        ["web1 mpki", "web1 llc-misses", "web1 cpu", "(host) mpki", "(host) llc-misses", "(host) cpu"])
        and (misses | (.ratio | near(0.803)) and .ci[0] < .ratio and .ratio < .ci[1]
            and .p <= .p_adjusted and .verdict == "lower" and .test == "welch")
        and (row("web1"; "cpu") | (.a | near(96.667)) and .verdict == "equivalent")' a b
    expect 'misses | .verdict == "higher"' b a
}

@test "compare: each metric has its arithmetic value" {
    two_sides '.events += ["cycles", "llc-references"] | .domains[0] += {wait_ns: 6e8, migrations: 30}
        | .domains[0].counts += {cycles: 18e8, "llc-references": 4e5}'
    expect '[.comparisons[] | select(.domain == "web1") | .a] as $got
        | [100000, 33333.333, 0.111, 0.111, 25, 0.5, 20, 97, 10] | to_entries
        | all(.value as $want | $got[.key] | near($want))' a/0.json b/0.json \
        --metric 'LLC-Misses, llc-misses/s,llc-misses/ki,MPKI,miss-ratio,ipc,wait,switches,migrations/s'
    refused 2 "no metric 'mkpi'.*mpki" a b --metric mkpi
    refused 1 "no run has a value for the metric 'score'" a b --metric score
}

@test "compare: MPKI never divides a guest's misses by all instructions" {
    two_sides '.events[0] += ":u" | .domains[0].counts |= (.["llc-misses:u"] = .["llc-misses"])'
    expect '[.comparisons[].metric] | unique == ["cpu", "llc-misses:u"]' a b
    refused 1 'same :u or :k' a b --metric mpki
}

@test "compare: nor does /ki, however the event's name spells its filter" {
    two_sides '.events[0] = "l2-misses:U" | .domains[0].counts |= (.["l2-misses:U"] = .["llc-misses"])'
    expect '[.comparisons[].metric] | unique == ["cpu", "l2-misses:U"]' a b
    refused 1 'needs instructions:u' a b --metric l2-misses:U/ki

    two_sides '.events[0] = "X:u=1:k=0" | .domains[0].counts |= (.["X:u=1:k=0"] = .["llc-misses"])
        | .encodings = {"X:u=1:k=0": {portable: null, select: ["0x13f24", "0x0"]}}'
    refused 1 'needs instructions:u' a b --metric X:u=1:k=0/ki
}

@test "compare: one run a side gets figures and no verdict" {
    two_sides
    expect 'misses | (.ratio | near(0.8)) and .verdict == null and .ci == null and .p == null' \
        a/0.json b/0.json
    expect '(misses | .verdict == null) and noted("only one run")' a b/0.json
}

@test "compare: a longer run is not more misses" {
    side a "100000 101000 99000"
    side b "200000 202000 198000" '.seconds = 6 | .domains[0] |= (.cpu_ns *= 2 | .counts.instructions *= 2)'
    expect '[.comparisons[:3][].metric] == ["mpki", "llc-misses/s", "llc-misses"] and .notes == []
        and (row("web1"; "llc-misses/s").ratio | near(1)) and misses.length_moved' a b
    run -0 "$XCMISS" compare a b --metric llc-misses
    [[ $output == *'higher, in longer runs'*'--metric EVENT/s'* ]]
}

@test "compare: the same work with fewer misses in less time is fewer misses" {
    side a "100000 101000 99000 100500" 'guest("busy")'
    side b "90000 90900 89100 90400" 'guest("busy") | .seconds = 2.4 | .domains[].cpu_ns *= 0.8
        | .domains[1].counts |= {instructions: 72e7, "llc-misses": (.["llc-misses"] * 8 / 9)}'
    expect '(.comparisons[0] | .metric == "mpki" and .verdict == "lower") and .notes == []
        and [.comparisons[] | select(.metric | startswith("llc")) | [.domain, .metric, .length_moved]][:4]
            == [["web1", "llc-misses", false], ["web1", "llc-misses/s", true],
                ["busy", "llc-misses/s", false], ["busy", "llc-misses", true]]
        and (misses.ratio | near(0.9)) and (row("(host)"; "seconds").ratio | near(0.8))' a b
    expect 'noted("did the same work in each: web1.")' a b --metric llc-misses/s --domain web1,busy
}

@test "compare: runs that differ a little in length get no note" {
    two_sides '.seconds = 1.003 + $i * 0.0023'
    expect '.notes == [] and row("web1"; "llc-misses/s").verdict == "lower"' a b
}

@test "compare: a starved guest is pointed out, whatever the metric" {
    side a "100000 102000 98000"
    side b "50000 51000 49000" '.domains[0] |= (.cpu_ns /= 2 | .counts.instructions /= 2)'
    expect 'misses.cpu_moved and noted("got a different share of the CPU") and (row("web1"; "mpki").ratio | near(1))' a b
    run -0 "$XCMISS" compare a b --metric llc-misses
    [[ $output == *'lower, CPU% moved'*'web1 (96.67% to 48.33%)'* ]]
}

@test "compare: pairs cancel drift, and only within one experiment" {
    side a "100000 200000 400000 800000" paired
    side b "90000 181000 359000 722000" paired
    expect 'misses | .test == "paired" and .verdict == "lower"' a b
    side b "90000 181000 359000 722000" 'paired | .experiment.id = "e2"'
    expect 'misses | .test == "welch" and .verdict == "inconclusive"' a b
}

@test "compare: a run without its partner is left out, unless most are" {
    side a "100000 200000 400000 800000 1600000" paired
    side b "90000 181000 359000 722000" paired
    expect '(misses | .n_a == 4 and (.ratio | near(0.901))) and noted("their pair is missing: 1 of a")' a b
    side c "90000 181000 359000 722000 1000000 1100000" 'if $i < 2 then paired else . end'
    expect 'misses | .test == "welch" and .n_a == 5 and .n_b == 6' a c
}

@test "compare: a small change is a difference within the margin" {
    side a "100000 100100 99900 100050"
    side b "101000 101100 100900 101050"
    expect 'misses | .verdict == "higher" and .within_margin' a b
    expect 'misses | .verdict == "higher" and (.within_margin | not)' a b --margin 0.5%
    refused 2 'write 5% or 0.05%' a b --margin 0.05
    refused 2 'not a percentage' a b --margin -3
}

@test "compare: the runs needed are about what a power calculation gives" {
    # A paired effect of one standard deviation, in 2 tests: 13 pairs give a power of 80%.
    side a "1000000 1000000 1000000" paired
    side b "1000000 1105171 1221403" paired
    expect 'misses | .verdict == "inconclusive" and .runs_needed >= 12 and .runs_needed <= 14' \
        a b --metric llc-misses
}

@test "compare: zero counts" {
    side none "0 0 0 0"
    side none2 "0 0 0 0"
    side some "500 520 480 510"
    expect 'misses | .verdict == "equivalent" and .ratio == null and .a == 0' none none2
    expect 'misses | .verdict == "higher" and .ratio == null and .b == 502.5' none some
    expect '(misses | .verdict == "lower" and .ratio == 0 and .ci[1] < 0.01)  and (.method | contains("Fieller"))' some none
    side few "5 6 4 6" paired
    side none "0 0 0 0" paired
    expect 'misses | .ratio == 0 and .ci[1] > 0.05' few none
}

@test "compare: counts without variance prove only as much as their size allows" {
    side one "1 1"
    side two "2 2"
    expect 'misses | .verdict == "inconclusive" and .p > 0.05' one two
    side a "5000 5000 5000" paired
    side b "4000 4000 4000" paired
    side c "5000 5000 5000" paired
    expect 'misses | .verdict == "lower" and .p > 0 and .ci[0] < 0.8' a b
    expect 'misses | .verdict == "equivalent" and .p == 1' a c
}

@test "compare: null is not zero, for the domain or the host" {
    side a "100000 null 98000 102000" '.domains += [.domains[0] | .name = "db" | .counts["llc-misses"] = 7]'
    side b "null null"
    expect '(misses | .n_a == 3 and .n_b == 0 and .b == null and .verdict == null)
        and row("(host)"; "llc-misses").n_a == 3 and noted("not measured")' a b
    side c "null null"
    expect 'misses | .n_a == 0 and .n_b == 0 and .ratio == null' b c
    refused 1 'no run has a value' b c --metric llc-misses
}

@test "compare: domains go by name, and a missing one is shown" {
    side a "100000 102000 98000" '.domains += [.domains[0] | .name = "old" | .id = 2]'
    side b "80000 82000 79000" '.domains[0].id = 2 | if $i > 0 then .domains += [.domains[0] | .name = "new"] else . end'
    expect 'misses.verdict == "lower" and (row("old"; "llc-misses") | .n_b == 0 and .ratio == null)
        and (row("new"; "llc-misses") | .n_a == 0 and .n_b == 2)' a b
    run -0 "$XCMISS" compare a b
    [[ $output == *'only in a'*'only in b'* ]]
    expect '[.comparisons[].domain] | unique == ["(host)", "web1"]' a b --domain 'w*'
    refused 1 "no domain .* matches 'x'" a b --domain x
}

@test "compare: a rebooted guest is one domain, and a guest called (host) is not the host" {
    two_sides '.domains += [(.domains[0] | .id = 2), (.domains[0] | .id = 3 | .name = "(host)")]'
    expect '[misses, row("(host) (domain)"; "llc-misses"), row("(host)"; "llc-misses") | .a | round]
        == [200000, 100000, 300000] and noted("reboot")' a/0.json b/0.json
}

@test "compare: the host is the whole host, also in runs made with --domain" {
    two_sides '.filter = ["web1"] | .total = (.domains[0] | .counts["llc-misses"] += 1e6)'
    expect 'row("(host)"; "llc-misses").a | round == 1100000' a/0.json b/0.json
    two_sides '.filter = ["web1"]'
    expect 'all(.comparisons[]; .domain == "web1")' a b
}

@test "compare: scores stand beside their domain" {
    two_sides 'paired | .experiment.scores = [
        {workload: "web", domain: "web1", value: (1e7 / .domains[0].counts["llc-misses"]), better: "higher"},
        {workload: "x", value: (-1.5 - $i)}, {workload: "y", value: 2.25}]'
    expect '(row("web1"; "score") | .verdict == "higher" and .workload == "web")
        and (row("(host)"; "score:x") | .a == -3 and .ratio == null)
        and row("(host)"; "score:y").ratio == 1' a b
    expect '[.comparisons[].metric] == ["score:web"]' a b --metric score:web
    run -0 "$XCMISS" compare a b
    [[ $output == *'higher (better)'* ]]
}

@test "compare: more sides share one baseline and one correction" {
    two_sides
    side c "120000 122000 119000"
    expect '.tests == 4 and ([.comparisons[] | select(.domain == "web1") | [.side, .verdict]]
        == [["b", "lower"], ["c", "higher"]])' a b c --metric llc-misses
}

@test "a metric of the one table is compared once its events are counted" {
    two_sides '.events += ["branch-misses"] | .domains[0].counts |= (.["branch-misses"] = .["llc-misses"] * 9)'
    expect 'row("web1"; "branch-mpki") | .verdict == "lower" and (.a | near(1.0024))' a b
    two_sides
    refused 1 'branch-mpki needs branch-misses and instructions' a b --metric branch-mpki
}

@test "compare: p99 latency is a default row, and its siblings can be named" {
    side a "100 102 98 101" 'p99(1e6) | .domains[0].wakeup_latency = {mean_ns: 5000, p999_ns: 8000}'
    side b "100 102 98 101" 'p99(3e6) | .domains[0].wakeup_latency = {mean_ns: 7000, p999_ns: 8000}'
    expect 'row("web1"; "latency-p99") | (.ratio | near(3)) and .verdict == "higher" and .unit == "ns"' a b
    expect '[.comparisons[] | [.metric, (.b | round)]] == [["wakeup-mean", 7000], ["wakeup-p999", 8000]]' \
        a b --metric wakeup-mean,wakeup-p999
    run -0 "$XCMISS" compare a b
    [[ $output =~ 'p99 latency (ms)'\ +1.015\ +3.045.*'higher (worse)' ]]

    side old "100 102 98 101" '.domains[0].latency = null'
    expect 'all(.comparisons[]; .metric != "latency-p99") and .notes == []' old b
}

@test "compare: percentiles of intervals are not added up" {
    two_sides 'p99(1e6)'
    cat a/*.json >a.json
    expect 'row("web1"; "latency-p99") | .n_a == 0 and .n_b == 4' a.json b --metric latency-p99
}

@test "compare: fairness is the host's, and each pool's where there are several" {
    local index='(if $side == "a" then 0.99 else 0.7 end - $i / 1000)'
    two_sides ".total = .domains[0] + {fairness: $index} | .fairness = [{pool: 0, name: \"P\", index: $index}]"
    expect '[.comparisons[] | select(.metric == "fairness") | [.domain, .verdict]] == [["(host)", "lower"]]' a b
    two_sides ".fairness = [{pool: 0, name: \"P\", index: $index}, {pool: 1, name: \"Q\", index: 1}]"
    expect 'row("(pool P)"; "fairness").verdict == "lower" and row("(pool Q)"; "fairness").verdict == "equivalent"' a b
}

@test "compare: migrations can be counted by distance" {
    two_sides '.domains[0].migrations_by_distance = {other_node: 30}'
    expect 'row("web1"; "migrations-other-node/s").a | near(10)' a b --metric migrations-other-node/s
}

@test "compare: a metric comes whole from the run, or from the first repeat that has its events" {
    two_sides 'paired | .experiment.repeats = [{seconds: 3, events: ["instructions", "l2-misses"],
        domains: [{name: "web1", counts: {instructions: 1e6, "l2-misses": 7000}}]}]'
    expect '(row("web1"; "l2-misses/ki").a | near(7)) and (row("web1"; "mpki").a | near(0.111))' a b
    two_sides 'paired | .experiment.repeats = [{seconds: 3, events: ["llc-references"], domains: []}]'
    refused 1 'counted together' a b --metric miss-ratio
}

@test "compare: named scores have rows of their own, with their units" {
    local scores='paired | .experiment.scores = [{name: "rate", unit: "req/s", value: (500 + $i)},
        {name: "p99", unit: "ms", value: 2.5} | . + {workload: "web", domain: "web1"}]'
    two_sides "$scores"
    expect 'row("web1"; "score.rate").unit == "req/s" and (row("web1"; "score.p99").a | near(2.5))' a b
    expect '[.comparisons[].metric] == ["score.p99"]' a b --metric p99
    expect '[.comparisons[].metric] == ["score:web.rate", "score:web.p99"]' a b --metric score:web
    side c "1 2" "$scores"' | .experiment.scores[1].unit = "s"'
    refused 1 "unit of web p99 is 'ms'" a c
}

@test "compare: an event in perf's form is one metric, commas and all" {
    two_sides '"cpu/event=1,umask=2/" as $e | .events += [$e] | .domains[0].counts[$e] = 30'
    expect '[.comparisons[:2][].metric] == ["cpu/event=1,umask=2//s", "llc-misses/s"]' a b \
        --metric cpu/event=1,umask=2//s,llc-misses/s
}
