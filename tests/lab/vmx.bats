#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# PVH and HVM guests on VMX, where hiding RDPMC, allowing it and placing a sample take other paths
# through Xen than on SVM.
# shellcheck disable=SC2016 # jq's variables

load lab

setup_file() {
    lab_cc_region regions "$BATS_TEST_DIRNAME/programs/regions.c"
    cp "$BATS_TEST_DIRNAME/vmx-guest.sh" "$LAB_IN"
    lab_boot vmx vmx.sh --cpu intel-vmx --with hvm --memory 2G
}

setup() { cd "$LAB_RESULTS/vmx" || return; }

@test "Xen runs its guests on VMX, and the results name the CPU as emulated" {
    grep -q 'HVM: VMX enabled' console.log
    grep -q 'Brought up 2 CPUs' console.log
    lab_assert vmx spin.json '.host.cpu.brand | contains("emulated")'
}

# Starting and stopping cost each guest the same, mostly in Xen.
@test "two guests that share a CPU are each charged their own instructions" {
    lab_assert vmx spin.json '
        [domain("short"), domain("long")] | (.[].switches > 1),
        (map(.counts.instructions) | (.[0] | . > 20e6 and . < 20.3e6), (.[1] - .[0] | near(20e6; 0.001)))'
}

reads_zero() { [ "$(grep -c '^rdpmc index=[0-9]* value=0$' "$1")" = 15 ]; }

@test "RDPMC reads zero at every index, while the counters run for another guest" {
    reads_zero hidden.txt
}

@test "after xcmiss allow, RDPMC reads a count, and faults on a counter that is not there" {
    grep -q 'value=[1-9]' allowed.txt
    grep -qx 'rdpmc index=4660 fault=GP' allowed.txt
}

@test "after the revocation, RDPMC reads zero again" {
    reads_zero revoked.txt
}

# result FILE FILTER
result() { lab_assert vmx "$1" "def row(\$name): first(.labels[] | select(.label == \$name)) // null; $2"; }

@test "a Linux guest's program gets an error before xcmiss allow, and exact counts after it" {
    grep -q '^1 .*may not read the counters' linux.denied
    result linux.cases '
        row("ramp") | .calls == 100,
        (.events.instructions | (.min | near(200; 0.03)), (.p50 | near(10000; 0.1)), .max >= 20000)'
}

@test "that program outlives the revocation, which puts no wrong count among its figures" {
    result linux.revoked 'row("empty") | .calls >= 200 and .unmeasured > 0 and .events.instructions.max < 1e8'
}

# samples DOMAIN FUNCTION
samples() {
    mkdir -p "$BATS_TEST_TMPDIR/root"
    ln -sfn "$PWD" "$BATS_TEST_TMPDIR/root/out"
    perf --buildid-dir "$BATS_TEST_TMPDIR/root" report --stdio --symfs "$BATS_TEST_TMPDIR/root" \
        -i split.data --comms "$1" --fields sample,comm,sym | awk -v name="$2" '$NF == name { print $1 }'
}

assert_split() {
    assert_json <(echo "[$(samples "$1" miss_often), $(samples "$1" miss_rarely)]") \
        'add > 150, (.[0] / add | near(0.9; 0.03))'
}

@test "samples fall 90% and 10% in the two functions of a PVH guest" {
    assert_split split-pvh
}

@test "and of an HVM guest, which its device model has booted" {
    assert_split split-hvm
}

# A period that spans a switch goes to one domain, so a domain's few hundred samples are less exact.
@test "samples times the period are what was counted" {
    lab_assert vmx split.json '.lost == 0, .throttles == 0,
                (.domains | (map(.counted) | add) as $counted | map(.samples) | add * 100003 | near($counted; 0.02)),
        (domain("split-pvh"), domain("split-hvm") | .counted as $counted
        | .samples * 100003 | near($counted; 0.1))'
}

@test "what Bochs cannot do is refused with status 2" {
    local options
    for options in "--model llc=4M" "--dom0 pvh" "--xen none" "--cpus 9" "--clock real" --tty; do
        # shellcheck disable=SC2086 # two words
        run -2 lab_run --cpu intel-vmx $options /dev/null
        [[ $output == *"intel-vmx cannot honour ${options%% *}"* ]]
    done
}
