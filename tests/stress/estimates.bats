#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016 # jq's variables
# --rewarm and --victim hold against the lab's truth: the same guest with nobody to disturb it.

load ../lab/lab
load ../lab/rewarm

# From a tenth of the cache to all of it, and past it.
GUESTS=(random-52K random-256K random-400K random-512K random-1M resident-52K chase-256K
    resident-460K resident-512K)

setup_file() {
    cp "$LAB_ROOT/tests/lab/rewarm.sh" "$LAB_IN"
    echo grid "${GUESTS[@]}" >"$LAB_IN/step"
    lab_boot grid estimates.sh --model llc=512K,llcs=2
    echo neighbours >"$LAB_IN/step"
    lab_boot neighbours estimates.sh --cpus 8 --model llcs=2
}

@test "the re-warm bounds hold for every working set and time slice" {
    cd "$LAB_RESULTS/grid"
    for guest in "${GUESTS[@]}"; do
        for ms in 1 10 30; do cost_is_bounded "$guest" $ms; done
    done
}

@test "slices that end warm give a single figure" {
    cd "$LAB_RESULTS/grid"
    for guest in random-52K resident-52K random-256K chase-256K resident-460K; do
        for ms in 10 30; do cost_is_bounded "$guest" $ms '.extra_misses != null'; done
    done
}

# suspects RECORDING VICTIM FILTER. $mpki is the victim's.
suspects() {
    "$XCMISS" report "$LAB_RESULTS/neighbours/$1" --victim "$2" --format json >"$BATS_TEST_TMPDIR/run.json"
    assert_json "$BATS_TEST_TMPDIR/run.json" "domain(\"$2\").metrics.mpki as \$mpki | .suspects | $3"
}

@test "without the culprit, the victim hardly misses, and nobody is blamed" {
    suspects innocent.xcm victim '$mpki < 0.01 and all(.added_mpki == null)'
}

# The samples leave out a slice that is still running at the end. On the shared CPU that is one of
# about 37, and its misses come at its start, so their MPKI can be 3% below the whole recording's.
@test "the culprit among seven is blamed for most misses, beside the victim or on its CPU" {
    for recording in beside.xcm shared.xcm; do
        suspects $recording victim 'length == 7 and $mpki > 0.3 and
            (.[0] | .name == "culprit" and .added_mpki > $mpki / 2) and
            (.[0] | (.mpki_with | near($mpki; 0.03)) and .added_mpki_high > 0.99 * .mpki_with) and
            all(.[1:][]; .added_mpki == null)'
    done
}

@test "those who suffer are not blamed for the culprit's misses" {
    suspects beside.xcm culprit 'all(.added_mpki == null)'
}
