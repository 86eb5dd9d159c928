#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# On each kind of host that cannot count, or can count less, doctor names the cause and the cure.

load ../lab/lab
load ../lab/doctor

examine() { lab_boot "$1" ../lab/doctor.sh "${@:2}"; }

@test "plain Linux: the CPU and its counters are tested through perf_event_open" {
    lab_boot_each linux ../lab/doctor.sh --xen none
    doctor_fails linux dom0 'plain Linux.*make xen'
    doctor_says linux pmu ok 'CPUID advertises'
    doctor_says linux self-test ok perf_event_open
}

@test "plain Linux on a hybrid: both types of core are tested" {
    examine linux-hybrid --xen none --cpu hybrid
    doctor_fails linux-hybrid dom0 'plain Linux'
    doctor_says linux-hybrid self-test ok P-cores
    doctor_says linux-hybrid self-test ok E-cores
}

@test "plain Linux: a PMU that counts nothing is caught before the first reboot" {
    examine linux-still --xen none --model counts-nothing
    doctor_says linux-still self-test failed 'reads zero.*physical host'
}

@test "an unpatched Xen, with its default scheduler" {
    examine stock --xen stock --xen-args sched=credit2
    doctor_fails stock patches 'lacks the xcmiss patches.*make xen'
    doctor_says stock scheduler note 'credit2.*sched=credit'
    lab_assert stock list.json '.cpu.source == "cpuid", any(.events[]; .code == "r412e")'
}

@test "no PMU" {
    examine none --cpu none
    doctor_fails none pmu 'no PMU.*physical'
}

@test "a PMU whose registers fault" {
    examine fault --model msr-fault
    doctor_fails fault pmu 'fault.*physical'
}

@test "a PMU that reads zero, or stands still" {
    examine zero --model reads-zero
    doctor_fails zero pmu 'do not count.*physical'
    examine still --cpu amd --model counts-nothing
    doctor_fails still pmu 'do not count.*physical'
}

@test "vpmu=on" {
    examine vpmu --xen-args vpmu=on
    doctor_fails vpmu vpmu 'take vpmu off'
}

@test "xcmiss=off" {
    examine off --xen-args xcmiss=off
    doctor_fails off patches 'xcmiss=off.*boot line'
}

@test "the watchdog's counter is left alone" {
    examine watchdog --xen-args watchdog
    doctor_passes watchdog
    doctor_says watchdog counters note 'watchdog has counter 0.*watchdog=0'
    lab_assert watchdog list.json '.free_counters == "1-3, fixed 0-1"'
}

@test "the firmware's counter is left alone, on Zen 4" {
    examine firmware --cpu amd-zen4 --model firmware-counter
    doctor_passes firmware
    doctor_says firmware cpu ok 'Zen 4'
    # There the default events take all six counters.
    doctor_says firmware counters warning "too few.*firmware or microcode has counter 0.*firmware's set-up"
}

@test "an unknown Intel CPU has the architectural events only" {
    examine unknown --cpu intel-unknown
    doctor_passes unknown
    doctor_says unknown cpu warning 'unknown Intel CPU.*Not available.*l2-misses'
    lab_assert unknown list.json '[.events[] | select(.code).name] ==
        ["cycles", "instructions", "llc-references", "llc-misses", "branches", "branch-misses", "bus-cycles"]'
}

@test "xcmiss=always counts exactly the default events" {
    export LAB_CPUS='intel amd amd-zen4'
    lab_boot_each always ../lab/doctor.sh --xen-args xcmiss=always
    lab_assert always list.json '.counting == "cycles,instructions,llc-references,llc-misses"'
    doctor_passes always.intel
    # There the default events take every counter.
    doctor_says always.amd self-test ok '^6 events'
    doctor_says always.amd self-test skipped 'l2-misses'
}

@test "a PVH dom0" {
    examine pvh --cpu amd --dom0 pvh
    doctor_passes pvh
}

@test "among other readers, when interrupted, and with no E-core in dom0's pool" {
    # doctor runs at real-time priority, so the script that interrupts it needs a vCPU of its own.
    lab_boot busy doctor-busy.sh --cpu hybrid --xen-args dom0_max_vcpus=2
    lab_assert busy interrupted.status '. == 143'
    lab_each busy cmp affinity.before affinity.after
    doctor_says busy session note 'counting llc-misses:u,instructions' joined.json
    doctor_says busy self-test ok '^11 events.*P-cores' joined.json
    doctor_says busy self-test ok '^11 events.*E-cores' joined.json
    lab_assert busy stat.json 'domain("noisy").counts["llc-misses:u"] > 0'
    lab_assert busy excluded.json '.ok, (.self_test.readings | length == 22)'
    doctor_says busy self-test skipped 'not run on the E-cores' p-cores-only.json
}
