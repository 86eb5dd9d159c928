#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Firmware takes a running counter on one CPU: nobody gets a wrong count, and counting can go on.

load ../lab/lab

setup_file() {
    LAB_XEN=$(lab_xen_with "$BATS_TEST_DIRNAME/debug-keys.patch")
    export LAB_XEN
    lab_cc_region regions "$LAB_ROOT/tests/lab/programs/regions.c"
    lab_boot_each taken taken-counter.sh
}

fails_with() {
    [ "$(cat "$1.status")" = 1 ]
    [ ! -s "$1.out" ]
    grep "$2" "$1.err"
}

@test "stat fails, and prints no counts" {
    lab_each taken fails_with stat 'lost one of its counters'
}

@test "record fails, and keeps what came before" {
    lab_each taken fails_with record 'lost one of its counters'
    lab_assert taken recorded.json '.seconds > 0, .recording.complete == false'
}

@test "a program that measures regions gets an error for its table" {
    lab_each taken fails_with region 'counting stopped'
}

@test "Xen stops its own counters, and leaves the taken one running" {
    lab_each taken grep -x 1 running
}

@test "the next session counts rightly on the others" {
    lab_assert taken after.json 'domain("sweeper").counts["llc-misses"] | near(524288; 0.05)'
    lab_each taken grep firmware doctor.out
}

@test "frozen counters are an error, and the next command thaws them" {
    lab_each taken.intel fails_with frozen 'lost one of its counters'
    lab_each taken.intel grep -x 0 thawed.status
}

@test "fixed counters that firmware has cleared once are not used again" {
    lab_each taken.intel fails_with cleared 'lost one of its counters'
    lab_assert taken.intel avoided.out '.total.counts.instructions > 0'
}

@test "sampling rests while microcode would be loaded, and then goes on" {
    lab_assert taken paused.json '.throttles == 2, (domain("busy").samples | . > 40 and . < 90)'
}
