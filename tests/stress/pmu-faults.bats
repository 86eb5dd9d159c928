#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The faults that the lab's PMU can be given really occur, as seen by Linux without Xen.

load ../lab/lab

setup_file() {
    local fault
    lab_cc msr "$LAB_ROOT/tests/lab/pmu-model/msr.c"
    for fault in msr-fault reads-zero counts-nothing firmware-counter,wrap; do
        lab_boot "${fault#*,}" pmu-faults/poke.sh --xen none --xcmiss none --cpus 1 \
            --model "$fault"
    done
}

# saw BOOT PATTERN
saw() { grep -xE "$2" "$LAB_RESULTS/$1/stdout" || ! cat "$LAB_RESULTS/$1/stdout"; }

@test "msr-fault: the registers fault" {
    saw msr-fault 'read-back: fault fault'
}

@test "reads-zero: writes are dropped" {
    saw reads-zero 'read-back: 0'
    saw reads-zero 'counted: 0'
}

@test "counts-nothing: the registers hold values, and stand still" {
    saw counts-nothing 'read-back: 1234'
    saw counts-nothing 'counted: 0'
}

@test "firmware-counter: counter 0 is enabled at power-on" {
    saw wrap 'select-0: 43003c'
}

@test "wrap: a counter reads back, starts near 2^48 and passes it" {
    saw wrap 'read-back: 1234'
    saw wrap 'counted: fffff[0-9a-f]{7}'
    saw wrap 'wrapped: [0-9a-f]{1,9}'
}
