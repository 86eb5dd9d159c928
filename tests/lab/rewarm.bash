# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# shellcheck disable=SC2016 # jq's variables
# Holds --rewarm against the truth, in the recordings that rewarm.sh makes.

# cost_is_bounded GUEST SLICE_MS [FILTER]: the truth is the misses of the guest's whole slices, less
# those that their instructions had alone. FILTER must also hold for the row, and may use $truth.
cost_is_bounded() {
    local rate truth report=$BATS_TEST_TMPDIR/rewarm.json
    rate=$("$XCMISS" report "$1-$2-alone.xcm" --domain "$1" --format json |
        jq '.domains[0].counts | .["llc-misses"] / .instructions')
    truth=$("$XCMISS" report "$1-$2.xcm" --domain "$1" --by reason --format json |
        jq --argjson rate "$rate" '[.reasons[] | select(.by == "length" and .class != "unknown")] |
            (map(.counts["llc-misses"] - $rate * .counts.instructions) | add) / (map(.slices) | add) |
            [., 0] | max')
    "$XCMISS" report "$1-$2.xcm" --domain "$1" --rewarm --format json |
        jq '.rewarm[] | select(.cause == "preemption")' >"$report"
    jq -r --arg cell "$1 at $2 ms" --argjson truth "$truth" \
        '"\($cell): truly \($truth | round); \(.at_least) to \(.at_most); \(.extra_misses)"' "$report"
    assert_json "$report" --argjson truth "$truth" \
        ".at_least <= \$truth and \$truth <= .at_most and (.extra_misses // \$truth | near(\$truth; 0.2))
        and (${3:-true})"
}
