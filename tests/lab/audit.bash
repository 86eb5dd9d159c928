# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# shellcheck disable=SC2016 # jq's variables
# Checks that nothing is lost or invented between the emulated counters, the totals and the rings.

# For jq: the output of lab-model as an object.
TALLIES='def tallies: [splits("\n") | select(. != "") | split(" ") | {(.[0]): (.[1] | tonumber)}] | add;'

# compile_audit NAME [GCC_ARGUMENT...]: with xcmiss's access to Xen.
compile_audit() { lab_cc "$@" "$LAB_ROOT/tests/lab/programs/audit.c" -lxcmiss; }

# install_audit: gives dom0 /in/audited.
install_audit() {
    compile_audit audit
    cp "$LAB_ROOT/tests/lab/programs/audited" "$LAB_IN"
}

# assert_adds_up BOOT NAME [FILTER SLACK]: for what `audited NAME FILTER` wrote. SLACK is how many
# events may fall between enabling a counter and first reading it, or between the last read and
# disabling it. Those are Xen's, so with :u there are none, unless a CPU comes up and tests its
# counters. $SHARED_EVENT is one that somebody else counts too, which the emulator adds to ours.
# Set $NO_REFERENCES if it was set for `audited`.
assert_adds_up() {
    lab_assert "$1" "$2.json" '.totals == .records and (.totals | length) > 1'
    lab_assert "$1" "$2.json" --rawfile before "$2.before" --rawfile after "$2.after" \
        --arg filter "${3-:u}" --argjson slack "${4-0}" --arg shared "${SHARED_EVENT-}" \
        --arg left_out "${NO_REFERENCES:+llc-references}" "$TALLIES"'
        ($before | tallies) as $old | ($after | tallies | with_entries(.value -= ($old[.key] // 0))) as $model
        | .all_records as $totals
        | {cycles: ["3c", "76"], instructions: ["c0"], "llc-references": ["4f2e", "5a43", "de44"],
           "llc-misses": ["412e", "5843", "dc44"]} | del(.[$left_out]) | to_entries[]
        | ([$model["event.r" + .value[]]] | add) as $counted
        | (.key + $filter) as $event | ([$totals[][$event]] | add) as $charged
        | $charged > 0 and $charged <= $counted and ($counted - $charged <= $slack or .key == $shared)'
}
