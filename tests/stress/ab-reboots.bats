#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# One `xcmiss ab` compares two boot options of the running Xen, across real reboots and upgrades.
# shellcheck disable=SC2016 # jq's variables
load ../lab/lab
load ../lab/disk

setup_file() {
    disk_build good
    disk_boot reboots "$BATS_TEST_DIRNAME/ab-reboots.sh" --boots 5
}

setup() { cd "$LAB_RESULTS/reboots" || return; }

@test "each run has a boot of its own, with the running build and its variant's option" {
    [ "$(grep -ac 'Loading the Xen build ab-' console.log)" = 2 ]
    for name in credit credit2; do
        assert_json runs/sched-$name/001.json --arg id "$(cat ../good.build-id)" --arg name $name \
            '.host.xen.build_id == $id and .host.pools[0].scheduler == $name'
    done
}

@test "the host ends on its own Xen, with nothing of the experiment left in GRUB" {
    assert_json status.json '.running == null and .next == null and [.builds[].name] == ["good"]'
    grep -q sched-credit2 runs/ab-result.txt
}
