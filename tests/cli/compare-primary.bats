# SPDX-License-Identifier: GPL-2.0-or-later
# Which rows of `xcmiss compare` are primary, and what its opening sentences say.
# shellcheck disable=SC2016 # jq expands the variables

load compare

HOST='paired | p99(1e6) | guest("db") | guest("Domain-0")'
SCORE='.experiment.scores = [{workload: "web", domain: "web1", value: (500 + $i), better: "higher"}]'

@test "primary: by default each guest's MPKI, and not dom0's" {
    two_sides "$HOST"
    expect 'primaries == ["web1:mpki", "db:mpki"] and (.comparisons[2].primary | not)' a b
    "$XCMISS" compare a b -o all.csv
    [[ $(sed 's/.*,//' all.csv | head -n 4 | xargs) == 'primary 1 1 0' ]]
}

@test "primary: with workloads, the MPKI, latency and scores of their guests" {
    two_sides "$HOST | $SCORE"
    expect 'primaries == ["web1:mpki", "web1:latency-p99", "web1:score"]' a b
    two_sides "$HOST"' | .experiment.domains = ["db"]'
    expect 'primaries == ["db:mpki", "db:latency-p99"]' a b
}

@test "primary: the option goes before the file, and either may add a row" {
    two_sides "$HOST | $SCORE"' | .experiment.primary = ["db:switches", " web1 : score"]'
    expect 'primaries == ["web1:score", "db:switches"]' a b
    expect 'primaries == ["db:mpki", "(host):cpu"]' a b --primary ' d*:MPKI,, host:cpu'
    expect 'primaries == ["web1:cpu", "db:cpu", "(host):mpki"]' a b --primary cpu --primary '(host):mpki'
    expect 'primaries == ["web1:score"] and .notes == []' a b --domain web1
    expect 'primaries == [] and .tests == 4' a b --metric mpki
}

@test "primary: colons may be part of the domain and of the metric" {
    two_sides "$SCORE"' | guest("x:y")'
    expect 'primaries == ["web1:score", "x:y:mpki"]' a b --primary x:y:mpki,web1:score:web
}

@test "primary: one that cannot be answered is refused, or noted if it is the file's" {
    two_sides '.experiment.primary = ["wbe1:mpki", "web1:mpki"]'
    expect 'primaries == ["web1:mpki"] and noted("wbe1:mpki has no answer")' a b
    refused 1 "no domain .* 'wbe1'" a b --primary wbe1:mpki
    refused 2 "no metric 'mkpi'" a b --primary web1:mkpi
    refused 1 'no run has a value' a b --primary web1:score
}

@test "primary: a primary row is found where the same row among the others is not" {
    side a "100000 104000 96000 101000" "$HOST"
    side b "90000 97000 84000 95000" "$HOST"
    expect 'row("web1"; "mpki").verdict == "lower" and row("db"; "mpki").verdict == "inconclusive"
        and row("web1"; "mpki").p == row("db"; "mpki").p' a b --primary web1:mpki
}

@test "answers: fewer misses with worse latency or a worse score are one sentence" {
    two_sides "paired | $SCORE"' | p99(if $side == "a" then 1e6 else 3e6 end)
        | if $side == "b" then .experiment.scores[0].value *= 0.9 else . end'
    expect 'any(.answers[]; test("^Misses fall at a price with b: web1.s MPKI is 20% lower, but "
        + "web1.s p99 latency is 3.0 times as high and web1.s score is 10% lower"))' a b
    expect 'said("at a price") | not' b a
    two_sides "$HOST | $SCORE"
    expect 'said("at a price") | not' a b
}

@test "answers: no change and no verdict are told apart, and a change elsewhere is not hidden" {
    side a "100000 100100 99900 100050" 'guest("db") | .domains[1].counts["llc-misses"] += $i * 2e4'
    side b "100010 100110 99910 100060" 'guest("db") | .domains[1].counts["llc-misses"] += $i * 3e4
        | .domains[0].cpu_ns /= 2'
    expect 'said("no change of 5% or more in web1") and said("no verdict on db")
        and said("Of the other rows, web1")' a b
}

@test "answers: there are few, however many guests change" {
    two_sides 'reduce range(30) as $n (.; guest("g\($n)"))'
    expect '(.answers | length) == 5 and said("27 more rows differ")' a b
}

@test "answers: one sentence covers all variants, and leaves out a trifling change" {
    slice_sweep
    side sweep/slice-2 "1010000 1030200 989800 1020100" paired
    expect 'said("MPKI is lower with slice-5 and slice-10. It changes most with slice-10: 0.111, against 1.114")
        and .comparisons[0].verdict == "higher"' sweep
}
