# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2016 # jq's variables
# Assertions on what prefetch.sh wrote. Each takes the boot's name.

LINES_SWEPT=524288

# counts BOOT GUEST FILTER
counts() { lab_assert "$1" "$2.json" "domain(\"$2\").counts | $3"; }

prefetched_lines_are_charged() {
    counts "$1" prefetched ".[\"llc-misses\"] | near($LINES_SWEPT; 0.02)"
    # The prefetcher did bring them.
    counts "$1" demanded ".[\"llc-load-misses\"] < $LINES_SWEPT / 10"
    counts "$1" resident "(.[\"llc-references\", \"l2-misses\"] | near($LINES_SWEPT; 0.02)),
        .[\"llc-misses\"] < $LINES_SWEPT / 10"
}

doctor_counts_a_stream() {
    lab_assert "$1" prefetch-doctor.json '.ok,
        first(.self_test.readings[] | select(.event == "llc-misses") | .stream.per_step | near(1; 0.05))'
}

near_and_far_memory_are_told_apart() {
    counts "$1" near "(.[\"local-dram-loads\"] | near($LINES_SWEPT; 0.02)),
        .[\"remote-dram-loads\"] < $LINES_SWEPT / 50"
    counts "$1" far "(.[\"node-load-misses\"] | near($LINES_SWEPT; 0.02)),
        .[\"node-loads\"] < $LINES_SWEPT / 50"
}
