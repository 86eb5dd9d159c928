# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Times 0.1.0 beside today's code. A ratio of the two holds on any machine, where seconds do not.

BASELINE_COMMIT=b9b8d62
BASELINE_VIEWS=('--by domain' '--by vcpu' '--by cpu' '--by pool' '--by llc' '--by reason' --rewarm
    '--victim guest-1')

build_baseline() {
    git -C "$ROOT" archive "$BASELINE_COMMIT" | tar -x -C "$1"
    MAKEFLAGS='' make -C "$1" -j"$(nproc)" BUILD=build bench-programs
}

view_round() {
    XCMISS=$old/xcmiss fact old time_options 1 "$WORK/old.xcm" "${BASELINE_VIEWS[@]}"
    fact new time_options 1 "$WORK/new.xcm" "${VIEWS[@]}"
}

export_round() {
    XCMISS=$old/xcmiss fact old time_options 1 "$WORK/old.xcm" '--format perfetto'
    fact new time_options 1 "$WORK/new.xcm" "${EXPORTS[@]}"
}

compare_round() {
    fact old cost 1 "$old/xcmiss" compare "$WORK"/runs/{a,b}
    fact new cost 1 "$XCMISS" compare "$WORK"/runs/{a,b}
}

part_baseline() {
    local out=$DATA/baseline old
    git -C "$ROOT" cat-file -e "$BASELINE_COMMIT" ||
        die "baseline builds 0.1.0 from the project's history: run it in a full clone"
    old=$(cached bench-baseline "$BASELINE_COMMIT" "Building 0.1.0" build_baseline)/build
    say "==> report and compare, beside 0.1.0"

    # The same fake host, each in its own format: 0.1.0 cannot read today's, and records no waits.
    "$old/bench/bin/large-host" "$WORK/cost.json" record -d 3 -o "$WORK/old.xcm"
    "$BIN/large-host" "$WORK/cost.json" record -d 3 -o "$WORK/new.xcm"
    recording_facts "$WORK/old.xcm" >"$out/old.json"
    recording_facts "$WORK/new.xcm" >"$out/new.json"
    mean_of_rounds 6 view_round >"$out/views.json"
    mean_of_rounds 2 export_round >"$out/exports.json"
    rm "$WORK"/{old,new}.xcm

    make_runs runs 100 1000
    mean_of_rounds 2 compare_round >"$out/compare.json"
    rm -r "${WORK:?}/runs"
}
