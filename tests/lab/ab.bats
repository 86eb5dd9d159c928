#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# xcmiss ab finds a real effect and no false one, and leaves the host as it found it.
# shellcheck disable=SC2016 # jq's variables
load lab

setup_file() {
    cp -r "$LAB_ROOT/tests/data/v1-experiment" "$LAB_IN"
    lab_boot ab ab.sh --xen-args dom0_vcpus_pin
}

setup() { cd "$LAB_RESULTS/ab" || return; }

GUEST_MPKI='[.comparisons[] | select(.metric == "mpki" and (.domain | IN("left", "right")))]'

@test "a 1 ms time slice raises the misses of guests that evict each other" {
    [ "$(cat slice.status)" = 0 ]
    assert_json slice.out "$GUEST_MPKI"' | length == 2 and all(.verdict == "higher" and .ratio > 2)'
    grep -q 'run 12 of 12: .*, pair 6, about .* left' slice.err
    grep -q short-slice slice/ab-result.txt
}

@test "each run keeps a recording that covers it" {
    [ "$(find slice -name '*.xcm*' | wc -l)" = 12 ]
    "$LAB_ROOT/build/xcmiss" report "slice/base/$(jq -r .experiment.recording slice/base/003.json)" \
        --format json >"$BATS_TEST_TMPDIR/recorded"
    assert_json slice/base/003.json --slurpfile recorded "$BATS_TEST_TMPDIR/recorded" \
        'domain("left").counts.instructions / ($recorded[0] | domain("left").counts.instructions)
        | . > 0.7 and . <= 1'
}

@test "--aa finds no difference" {
    [ "$(cat aa.status)" = 0 ]
    assert_json aa.out "$GUEST_MPKI"' | length == 2 and all(.verdict | IN("equivalent", "inconclusive"))'
}

@test "each run has its own variant's settings, and no other's" {
    cat slice/*/*.json >"$BATS_TEST_TMPDIR/slice"
    assert_json "$BATS_TEST_TMPDIR/slice" -s 'length == 12 and all(.host.pools[0].settings.timeslice_ms
        == {"base": 30, "short-slice": 1}[.experiment.variant])'
    cat scored/*/*.json >"$BATS_TEST_TMPDIR/scored"
    assert_json "$BATS_TEST_TMPDIR/scored" -s 'length == 4 and all(
        (.host | domain("web") | [.settings.weight, .vcpus[0].soft == "1"])
        == {"plain": [256, false], "heavy": [512, true]}[.experiment.variant])'
}

@test "a missing score is a failed run, shown with its output, and only that run is made again" {
    [ "$(head -n 2 scored.status | xargs)" = "1 0" ]
    grep -q '| cold start' scored.err
    grep -q 'printed no score' scored/heavy/001.failed
    [ "$(sort made | xargs)" = "heavy heavy heavy plain plain" ]
    assert_json scored/heavy/002.json '.experiment | .pair == 2 and .scores
        == [{workload: "web", domain: "web", value: 200.5, better: "higher"}]'
}

@test "a changed file does not resume" {
    [ "$(tail -n 1 scored.status)" = 1 ]
    grep -qF '[variant heavy] setup has changed' scored.err
}

@test "a folder from 0.1.0 resumes, and keeps its runs" {
    [ "$(cat old.status)" = 0 ]
    grep -q 'resuming: 2 of 4 runs are done' old.err
    cmp old/heavy/001.json "$LAB_ROOT/tests/data/v1-experiment/heavy/001.json"
    assert_json old.out '.comparisons[] | select(.workload == "bench") | .n_a == 2 and .n_b == 2'
}

@test "a second ab is kept off the host" {
    grep -q "another 'xcmiss ab' is at work" stopped.err
}

@test "settings come back after Ctrl-C, and with the next ab after kill -9" {
    cmp settings.before settings.INT
    run ! cmp settings.before settings.KILL
    cmp settings.before settings.after
    [ "$(tail -n 1 stopped.status)" = 0 ]
    [ "$(wc -l <torn-down)" = 3 ]
    grep -q "putting back what an earlier 'xcmiss ab' left" spoiled.err
    assert_json spoiled/good/001.json '.host.pools[0].settings.timeslice_ms == 20'
}

@test "an administrator's change to another guest stays" {
    grep -qw 300 right.INT
    grep -q "the settings of 'right' have changed" stopped.INT.err
}

@test "a run fails if ab is stopped, or if its guest is paused or dies" {
    grep -q 'xcmiss was stopped during the run' spoiled/stalled/001.failed
    grep -q "'web' was paused during the run" spoiled/paused/001.failed
    grep -q "'web' ended during the run" spoiled/destroyed/001.failed
    [ "$(echo spoiled/*/001.json)" = spoiled/good/001.json ]
}

@test "ab keeps its counters between runs" {
    grep -q 'xcmiss: .*counters' spoiled/good/001.log
}

@test "events that do not fit are counted in a repeat of the run" {
    assert_json spread/a/001.json '[., .experiment.repeats[]] | length == 2
        and all(domain("Domain-0").counts.instructions > 0) and ([.[].events[]] | unique | length == 7)'
}

@test "no workload outlives its run" {
    [ "$(wc -l <noise.pids)" = 7 ]
    [ ! -s survivors ]
}

@test "the wrong scheduler stops the experiment" {
    [ "$(cat wrong.status)" = 1 ]
    grep -q 'expects the scheduler credit2, but Pool-0 runs credit' wrong.err
    [ -z "$(find wrong -name '0*.json')" ]
}
