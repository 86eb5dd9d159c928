#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# One `xcmiss ab` compares the base build with the example patch, across real reboots.
# shellcheck disable=SC2016 # jq's variables
load ../lab/lab

export PAIRS=${PAIRS:-3}

setup_file() {
    [[ -z ${LAB_REUSE-} ]] || return 0
    MAKEFLAGS='' make -C "$LAB_ROOT" demo-ab PATCH=xen-patches/examples/cache-aware-credit.patch 3>&-
}

setup() { cd "$LAB_ROOT/build/demo-ab" || return; }

@test "each run has a boot of its own, on its variant's build" {
    cat runs/*/*.json >"$BATS_TEST_TMPDIR/runs"
    assert_json "$BATS_TEST_TMPDIR/runs" -s --slurpfile state runs/ab-state.json 'all(
        .host.xen.build_id == $state[0].definition["[variant \(.experiment.variant)] xen"]
        and (.host.xen.boot_line | contains("xcmiss=always")))'
    [ "$(grep -ac 'Loading the Xen build ab-' console.log)" = $((2 * PAIRS)) ]
    [ "$(find runs -name '0*.json' | wc -l)" = $((2 * PAIRS)) ]
}

@test "the patch lowers the MPKI of the guests that evict each other, and keeps their shares" {
    "$LAB_ROOT/build/xcmiss" compare runs/base runs/patched --metric mpki \
        --format json >"$BATS_TEST_TMPDIR/mpki"
    assert_json "$BATS_TEST_TMPDIR/mpki" '.comparisons[]
        | select(.domain | IN("left", "right")) | .ratio < 0.7'
    "$LAB_ROOT/build/xcmiss" compare runs/base runs/patched --metric cpu \
        --format json >"$BATS_TEST_TMPDIR/cpu"
    assert_json "$BATS_TEST_TMPDIR/cpu" '.comparisons[]
        | select(.domain | IN("left", "right", "spinner")) | .ratio | near(1; 0.05)'
}

@test "the host ends on its own Xen, with nothing left in GRUB" {
    assert_json boot-status.json '.running == null and .next == null and .builds == []'
    grep -q left runs/ab-result.txt
}
