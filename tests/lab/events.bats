#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Each portable event counts what it names, on each type of core, and list and doctor agree. The
# emulated PMU counts nothing for a wrong code or on a wrong counter.
# shellcheck disable=SC2016 # jq's variables

load lab
load doctor

export LAB_CPUS="${LAB_CPUS:-intel amd hybrid}"
LOADS=524288
GUESTS='.domains | map(select(.id > 0)) | select(length == 2)[].counts'

setup_file() {
    cp "$BATS_TEST_DIRNAME/doctor.sh" "$LAB_IN"
    lab_boot_each events events.sh
}

@test "six events at once count a sweep: each load misses every level" {
    lab_assert events first.json "$GUESTS"' |
        (.["llc-references:u", "llc-misses:u", "l2-misses:u", "l1d-misses:u"] | near('$LOADS'; 0.01)),
        (.["instructions:u"] / '$LOADS' | . >= 2 and . <= 6),
        (.["cycles:u"] / '$LOADS' | . >= 100 and . <= 120)'
}

@test "the sweep walks once a page, and hardly misses in code or branches" {
    lab_assert events second.json "$GUESTS"' |
        (.["dtlb-misses:u"] | near('$LOADS' / 64; 0.1)),
        (.["LLC-load-misses:u"] | near('$LOADS'; 0.01)),
        (.["l1i-misses:u", "branch-misses:u"] | . > 0 and . < '$LOADS' / 100)'
}

@test "an unknown event and too many events are refused, each with its cure" {
    lab_each events grep -Pzq "did you mean 'llc-misses'.*\nstatus 2" unknown.err
    lab_each events grep -Pzq 'too many events.*general counters free.*Leave an event out.*\nstatus 1' crowded.err
}

@test "list has the host's codes and counters, which dom0's CPUID does not show" {
    lab_assert events list.json '.cpu.source == "xen", (.cpu.brand | test("emulated")),
        all(.events[]; .meaning and .refusal == null),
        [.free_counters, (.events[] | select(.name == "l2-misses") | .code, .counters)] == {
            intel: ["0-3, fixed 0-1", "r3f24", "0-3"],
            amd: ["0-5", "r0964", "0-5"],
            hybrid: ["0-5, fixed 0-1", "r3f24/r0124", "0-3"]}[$cpu]'
}

@test "doctor passes, after testing every type of core" {
    doctor_passes events
    lab_assert events doctor.json 'all(.checks[]; .verdict == "ok" or .check == "perf"),
        [.self_test.readings[] | select(.event == "llc-misses") | .cores] ==
            if $cpu == "hybrid" then ["P-cores", "E-cores"] else ["cores"] end'
}

# Xen gives each core its own code, so good counts alone would not show where the chase ran.
@test "the emulator saw the chase on both types of core" {
    [[ $LAB_CPUS == *hybrid* ]] || skip "no hybrid was booted"
    cd "$LAB_RESULTS/events.hybrid"
    for event in event.r3f24 event.r124; do
        before=$(awk -v key="$event" '$1 == key { print $2 }' model.before)
        after=$(awk -v key="$event" '$1 == key { print $2 }' model.after)
        ((after - before >= $(jq .self_test.steps doctor.json)))
    done
}

@test "doctor leaves dom0's affinity as it was" {
    lab_each events grep -qx '0 0 1' affinity.before
    lab_each events cmp affinity.before affinity.after
}

@test "doctor tells an ordinary user to be root" {
    doctor_says events root failed sudo user.json
}
