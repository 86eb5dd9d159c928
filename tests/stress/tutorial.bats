#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The lab commands of the tutorial and of the README's figure do what those pages say, as written.

bats_require_minimum_version 1.5.0

# They run in a copy of the tree, since they write beside it and into it.
setup_file() {
    local tree=$BATS_TEST_DIRNAME/../..
    mkdir "$BATS_FILE_TMPDIR/xcmiss"
    tar -C "$tree" -c --exclude=./build --exclude=./.git . | tar -C "$BATS_FILE_TMPDIR/xcmiss" -x
}

setup() { cd "$BATS_FILE_TMPDIR/xcmiss" || return; }

# run_blocks < MARKDOWN: runs its blocks of shell.
run_blocks() {
    # shellcheck disable=SC2016 # they are Markdown's backquotes
    sed -n '/^```sh$/,/^```$/ { /^```/!p }' >"$BATS_TEST_TMPDIR/commands"
    [[ -s $BATS_TEST_TMPDIR/commands ]]
    env -u MAKEFLAGS bash -ex "$BATS_TEST_TMPDIR/commands" 3>&-
}

@test "the tutorial finds that BOOST saves waiting and costs misses, and why" {
    run_blocks <docs/tutorial.md
    grep "^Misses fall at a price with no-boost: batch's MPKI .* web's p99 wake-up latency" lab-results/ab-result.txt
    grep '^With no-boost, batch has fewer preemptions' lab-results/ab-result.txt
    grep -F '\label{tab:no-boost}' table.tex
    grep 'run 5 times' method.tex
    grep 'batch: MPKI' values.svg
    grep 'Why it changed' page.html
    grep -r -e '^-.*CSCHED_PRI_TS_BOOST' lab-results/ab-source
}

@test "the README's command draws misses that fall and latency that rises over five time slices" {
    sed -n '/^## A figure/,/^## /p' README.md | run_blocks
    [[ $(<sweep.svg) == *'>MPKI<'*'>p99 latency (ms)<'*'>time slice (ms)<'*emulated* ]]
    build/xcmiss compare sweep --domain large --metric mpki,latency-p99 --format json | jq -e '
        def curve($metric): [.comparisons[] | select(.domain == "large" and .metric == $metric) | .b];
        (curve("mpki") | length == 4 and . == (sort | reverse)) and (curve("latency-p99") | . == sort)'
}
