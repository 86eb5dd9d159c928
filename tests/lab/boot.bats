#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# With real GRUB and systemd: a build boots once, and one that panics stops its experiment.
# LAB_FIRMWARE=uefi boots the host so.
load lab
load disk

setup_file() {
    disk_build good
    disk_build panic --patch "$BATS_TEST_DIRNAME/panic.patch"
    disk_boot boot "$BATS_TEST_DIRNAME/boot.sh" --boots 4 --firmware "${LAB_FIRMWARE:-bios}"
}

setup() { cd "$LAB_RESULTS/boot" || return; }

info() { sed -n "s/^$2 *: //p" "info.$1"; }

@test "Xen starts from the firmware that was asked for" {
    [ "$(cat firmware.1 firmware.2 firmware.3 | sort -u)" = "${LAB_FIRMWARE:-bios}" ]
}

@test "a build boots once, with the host's boot line and its own options" {
    [ "$(info 2 build_id)" = "$(cat ../good.build-id)" ]
    [ "$(info 2 xen_commandline)" = "$(info 1 xen_commandline) sched_credit_tslice_ms=7" ]
    grep -q tslice=7ms slice.txt
    assert_json status.2.json '.running == "xcmiss-mine" and .next == null'
}

@test "the default entry never changes" {
    cmp grub.1 grub.3
    [ "$(info 3 build_id)" = "$(info 1 build_id)" ]
    for boot in 1 2 3; do
        assert_json status.$boot.json '.default == "Debian GNU/Linux, with Xen hypervisor"'
    done
}

@test "no reboot without --allow-reboot, with a stranger's guest, or with results in /tmp" {
    [ "$(cat unasked.status stranger.status volatile.status | xargs)" = "2 1 1" ]
    grep -q -- --allow-reboot unasked.err
    grep -q "does not name: 'stranger'\." stranger.err
    grep -q 'would not survive a reboot' volatile.err
    run ! grep -x runs refused.files
}

@test "no reboot for a mistyped event or option, the wrong scheduler, or guests of xendomains" {
    [ "$(cat event.status scheduler.status option.status autostart.status | xargs)" = "1 1 1 1" ]
    grep -q "cannot count 'llc-mises'" event.err
    grep -q 'expects the scheduler credit2, but would boot with credit:' scheduler.err
    grep -q "the boot option 'shced'" option.err
    grep -q "xendomains would start guests that the file does not name: 'mail'" autostart.err
}

@test "a build that panics falls back, stops the experiment, and records no run" {
    [ "$(grep -ac 'broken on purpose' console.log)" = 1 ]
    grep -q 'stopped: .* fell back to its own Xen' runs/ab-log.txt
    [ -z "$(find runs -name '0*.json')" ]
    [ "$(find runs -name 001.failed | wc -l)" = 1 ]
}

@test "nothing is left behind" {
    [ ! -s left-behind ]
    run ! grep xcmiss environment
}
