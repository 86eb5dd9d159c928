#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Sampling on a debug hypervisor, where an assertion or one NMI that nobody claims ends the boot.

load ../lab/lab

setup_file() {
    lab_cc toggle "$LAB_ROOT/tests/lab/programs/toggle.c" -lxcmiss
    LAB_XEN=debug lab_boot_each profile-stress profile.sh
}

@test "a thousand starts and stops under load leave Xen running, and no counter" {
    lab_assert profile-stress toggle.json '.rounds == 1000, .xen > 0, .kernel > 0, .user > 0, .throttles > 0'
    lab_each profile-stress grep -qx 0 enabled.txt
}

@test "a CPU that comes, goes and returns during a profile is sampled" {
    lab_assert profile-stress plug.json 'domain("late").samples > 0'
}

@test "with the NMI watchdog on, profile refuses and says why" {
    lab_boot watchdog profile-watchdog.sh --xen-args watchdog
    lab_each watchdog grep -qz "NMI watchdog is on.*without 'watchdog'.*status 1" refusal.txt
    lab_each watchdog test ! -e perf.data
}
