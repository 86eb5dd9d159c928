#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `make demo-ab` compares the base build with the example patch.
# shellcheck disable=SC2016 # jq's variables
load ../lab/lab

setup_file() {
    [[ -z ${LAB_REUSE-} ]] || return 0
    MAKEFLAGS='' make -C "$LAB_ROOT" demo-ab PATCH=xen-patches/examples/cache-aware-credit.patch 3>&-
}

setup() { cd "$LAB_ROOT/build/demo-ab" || return; }

@test "each run is on its variant's build" {
    cat runs/*/*.json >"$BATS_TEST_TMPDIR/runs"
    assert_json "$BATS_TEST_TMPDIR/runs" -s --slurpfile state runs/ab-state.json 'all(
        .host.xen.build_id == $state[0].definition["[variant \(.experiment.variant)] xen"]
        and (.host.xen.boot_line | contains("xcmiss=always")))'
    [ "$(find runs -name '0*.json' | wc -l)" = 12 ]
}

@test "the patch lowers the MPKI of the guests that evict each other, and keeps their shares" {
    "$LAB_ROOT/build/xcmiss" compare runs/base runs/patched --metric mpki \
        --format json >"$BATS_TEST_TMPDIR/mpki"
    assert_json "$BATS_TEST_TMPDIR/mpki" '.comparisons[]
        | select(.domain | IN("left", "right")) | .verdict == "lower" and .ratio < 0.7'
    "$LAB_ROOT/build/xcmiss" compare runs/base runs/patched --metric cpu \
        --format json >"$BATS_TEST_TMPDIR/cpu"
    assert_json "$BATS_TEST_TMPDIR/cpu" '.comparisons[]
        | select(.domain | IN("left", "right", "spinner")) | .ratio | near(1; 0.05)'
}
