#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# An experiment across reboots that goes wrong stops, records nothing, and leaves nothing armed.
load ../lab/lab
load ../lab/disk

setup_file() {
    disk_build good
    disk_boot mishaps "$BATS_TEST_DIRNAME/ab-mishaps.sh" --boots 5
}

setup() { cd "$LAB_RESULTS/mishaps" || return; }

@test "one experiment at a time may reboot the host, and --cancel ends it" {
    grep -q next_entry=xcmiss-ab- armed
    grep -q xcmiss-ab.service armed
    grep -q 'is rebooting this host' second.err
    [ ! -s after-cancel ]
}

@test "a build with another id than its folder says is not recorded, and the host leaves it" {
    grep -q "should have build id 0123456789abcdef, but .* $(cat ../good.build-id)" mislabelled/ab-log.txt
    [ -z "$(find mislabelled -name '0*.json')" ]
    [ ! -s after-mislabelled ]
    assert_json status-after-mislabelled.json '.running == null'
}

@test "a crash during a run stops the experiment" {
    grep -q 'the host went down during a run' crashed/ab-log.txt
    [ -z "$(find crashed -name '0*.json')" ]
    [ ! -s after-crash ]
}
