#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The re-warm cost of a migration between two last-level caches.

load ../lab/lab

setup_file() { lab_boot_each swaps migration.sh --cpus 4 --model llcs=2; }

@test "every move is counted as a migration" {
    lab_assert swaps rewarm.json 'domain("mover").migrations == 24'
}

@test "a migration costs a guest its working set" {
    lab_assert swaps rewarm.json \
        '.rewarm[] | select(.cause == "migration") | .extra_misses | near(700 * 1024 / 64; 0.2)'
}
