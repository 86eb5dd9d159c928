# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Runs for the tests of `xcmiss compare`.

bats_require_minimum_version 1.5.0

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# side DIR "MISSES..." [JQ]: a minimal run for each count of misses. JQ edits each run; in it, $i
# is the run's number, from 0, `paired` makes the run part of an experiment, p99(NS) gives web1
# about that latency, and guest(NAME) adds a copy of web1.
side() {
    local i=0 run
    mkdir -p "$1"
    while read -r run; do
        echo "$run" >"$1/$i.json"
        i=$((i + 1))
    done < <(jq -cn --arg side "$1" "[${2// /,}]"' | to_entries[] | .key as $i |
        def paired: .experiment += {id: "e1", variant: $side, pair: $i};
        def p99($ns): .domains[0].latency = {count: 500, p99_ns: ($ns * (1 + $i / 100))};
        def guest($name): .domains += [.domains[0] + {name: $name, id: (.domains | length + 1)}];
        {schema: 1, seconds: 3.0, events: ["llc-misses", "instructions"], domains: [
            {id: 1, name: "web1", cpu_ns: (2900000000 + $i * 1000 + ($side | explode | add)),
             switches: 97, counts: {"llc-misses": .value, instructions: 900000000}}]} | '"${3:-.}")
}

# Two sides with a clear drop in misses. JQ edits the runs of both.
two_sides() {
    side a "100000 102000 98000 101000" "${1:-.}"
    side b "80000 82000 79000 81000" "${1:-.}"
}

# expect JQ ARGUMENT...: compares, and requires JQ to hold of the JSON. In it, row(DOMAIN; METRIC)
# is a row, `misses` is web1's llc-misses, `primaries` lists the primary rows, and noted(TEXT) and
# said(TEXT) tell whether a note, or an opening sentence, has the text.
expect() {
    local condition=$1
    shift
    "$XCMISS" compare --format json "$@" >result
    jq -e '
        def row($d; $m): [.comparisons[] | select(.domain == $d and .metric == $m)] |
            if length == 1 then .[0] else error("\(length) rows of \($d), \($m)") end;
        def misses: row("web1"; "llc-misses");
        def near($x): (. - $x | fabs) < 0.001;
        def noted($text): any(.notes[]; contains($text));
        def said($text): any(.answers[]; contains($text));
        def primaries: [.comparisons[] | select(.primary) | .domain + ":" + .metric];
        '"$condition" result || {
        cat result
        return 1
    }
}

# refused STATUS PATTERN ARGUMENT...
refused() {
    local wanted=$1 pattern=$2 got=0
    shift 2
    "$XCMISS" compare "$@" >result 2>message || got=$?
    cat message
    [[ $got == "$wanted" && ! -s result ]] && grep -q -- "$pattern" message
}

# experiment DIR VARIANT...: makes DIR an experiment's folder, as ab does, with the baseline first.
experiment() {
    mkdir -p "$1"
    jq -n '{version: 1, id: "e1", seed: 1, definition: {"the variants": $ARGS.positional}}' \
        --args "${@:2}" >"$1/ab-state.json"
}

# A sweep in the folder `sweep`: as the slice grows, misses fall and latency rises.
slice_sweep() {
    local ms
    experiment sweep slice-{1,2,5,10}
    for ms in 1 2 5 10; do
        side sweep/slice-$ms "1000000 1020000 980000 1010000" "paired | p99(${ms}e6)
            | .experiment.sweep = {name: \"slice\", value: \"$ms\"}
            | .host = {cpu: {brand: \"Emulated PMU\"}, pools: [{name: \"P\", settings: {timeslice_ms: $ms}}]}
            | .domains[0].counts[\"llc-misses\"] /= $ms"
    done
}
