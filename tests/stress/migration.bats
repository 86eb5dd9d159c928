#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The re-warm cost of a migration, by how far it goes.

load ../lab/lab

setup_file() {
    cp "$LAB_ROOT/tests/lab/rewarm.sh" "$LAB_IN"
    lab_boot_each swaps migration.sh --cpus 16 --model llc=512K,threads=2,llcs=4,nodes=2
}

@test "every move is counted at its distance" {
    lab_assert swaps rewarm.json 'domain("mover").migrations == 25 and
        (.rewarm | map({(.cause): .slices}) | add | del(.preemption)) ==
        {"migration": 25, "same core": 6, "same cache": 6, "other cache": 6, "other node": 7}'
}

@test "a move that keeps the cache costs next to nothing" {
    lab_assert swaps rewarm.json '.rewarm[] | select(.cause | startswith("same")) | .at_most < 400'
}

@test "a move that loses the cache costs a guest its working set" {
    lab_assert swaps rewarm.json \
        '.rewarm[] | select(.cause | startswith("other")) | .extra_misses | near(256 * 1024 / 64; 0.2)'
}
