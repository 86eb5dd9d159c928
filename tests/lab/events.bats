#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Each portable event counts what it names, on each type of core, and list and doctor agree. The
# emulated PMU counts nothing for a wrong code or on a wrong counter.
# shellcheck disable=SC2016 # jq's variables

load lab
load doctor
load prefetch

export LAB_CPUS="${LAB_CPUS:-intel amd hybrid}"
LOADS=524288
GUESTS='.domains | map(select(.id > 0)) | select(length == 2)[].counts'

setup_file() {
    cp "$BATS_TEST_DIRNAME"/{doctor,habits,prefetch}.sh "$LAB_IN"
    lab_boot_each events events.sh --model nodes=2
}

@test "each load of a sweep misses every level" {
    lab_assert events first.json "$GUESTS"' |
        (.["llc-references:u", "llc-misses:u"] | near('$LOADS'; 0.01)),
        (.["instructions:u"] / '$LOADS' | . >= 2 and . <= 6),
        (.["cycles:u"] / '$LOADS' | . >= 100 and . <= 120)'
    lab_assert events inner.json "$GUESTS"'["l2-misses:u", "l1d-misses:u"] | near('$LOADS'; 0.01)'
}

@test "lines that the L2 prefetcher fetched are charged too, and doctor confirms it" {
    prefetched_lines_are_charged events
    doctor_counts_a_stream events
    counts events prefetched '.["llc-references"] | near('$LOADS'; 0.02)'
}

@test "runs and recordings say which counters were added up" {
    [[ " $LAB_CPUS " == *" amd "* ]] || skip "runs on amd only"
    cd "$LAB_RESULTS/events.amd"
    "$XCMISS" report brief.xcm --format json >brief.json
    for run in prefetched.json brief.json; do
        assert_json $run '.encodings["llc-misses"].select == ["0x35843", "0x0", "0x3ff72"]'
    done
}

@test "doctor warns of the E-cores, whose event leaves those lines out" {
    [[ $LAB_CPUS == *hybrid* ]] || skip "no hybrid was booted"
    doctor_says events.hybrid self-test warning 'E-cores.*streams.*llc-misses 0.0' prefetch-doctor.json
}

@test "loads from this node's memory and from another's are told apart" {
    for cpu in ${LAB_CPUS/hybrid/}; do near_and_far_memory_are_told_apart "events.$cpu"; done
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

habits() {
    [[ " $LAB_CPUS " == *" intel "* ]] || skip "runs on intel only"
    cd "$LAB_RESULTS/events.intel" || return
}

@test "stat -r -x gives the mean and its error in perf's fields" {
    habits
    # Runs of 1, 2 and 3 passes have a mean of 2, whose standard error is 28.9% of it.
    jq -R 'split(";")' repeats.fields | jq -s . >fields.json
    assert_json fields.json 'length == 6, (.[0] | (.[0] | tonumber | near(131072; 0.01)),
        .[1:4] == ["", "\"cpu/event=0x2e,umask=0x41/u\"", "again"],
        (.[4] | rtrimstr("%") | tonumber | near(28.9; 0.02)), .[6:] == ["100.00", "", ""])'
    grep -q '^Means of 2 runs of 0.01' repeats.txt
    tr -d , <repeats.txt | awk '$1 == "(host)" { off = $10 - 1000 * $8 / $4; seen = 1 }
        END { exit !(seen && off < 0.02 && off > -0.02) }'
}

@test "stat -r stores runs that compare reads, and stops at a run that fails" {
    habits
    "$XCMISS" compare repeats.json repeats.json --format json >/dev/null
    [[ $(jq -s length repeats.json) == 2 ]]
    [[ $(<failed.err) == *"stopped after run 1 of 3"*"status 1" ]]
    [[ $(grep -c '(host)' failed.csv) == 1 ]]
}

@test "the intervals of stat -I add up to the whole" {
    habits
    jq -s . intervals.json >all.json
    assert_json all.json 'length > 4, map(.interval) == [range(1; length + 1)],
        (map(.seconds) | sort | .[length / 2 | floor] | near(0.01; 0.2)),
        ([.[].domains[] | select(.id > 0) | .counts.llc] | add | near(262144; 0.01))'
    grep -qE '^0\.0[2-5][0-9]{7},[0-9]+,,cycles,Domain-0,[0-9]+,100.00,,$' intervals.fields
    [[ $(grep -c '^Scheduler' intervals.txt) == 1 && $(grep -c '^ TIME' intervals.txt) -ge 2 ]]
}

@test "top -v shows vCPUs, and -f keeps a name whole" {
    habits
    grep -q ' VCPU ' vcpus.txt
    grep -q ' a-guest-with-a-long-name ' full-names.txt
}

@test "list has the host's codes and counters, which dom0's CPUID does not show" {
    lab_assert events list.json '.cpu.source == "xen", (.cpu.brand | test("emulated")),
        all(.events[]; .meaning and .refusal == null),
        [.free_counters, (.events[] | select(.name == "l2-misses") | .code, .counters)] == {
            intel: ["0-3, fixed 0-1", "r3f24", "0-3"],
            amd: ["0-5", "r0964+rff71+rff72", "0-5"],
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
