#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What real hosts do to us. Each test boots a hypervisor with assertions and UBSAN, which the
# harness watches for, and ends with totals that still add up.
# shellcheck disable=SC2016 # jq's variables

load ../lab/lab
load ../lab/audit

SWEEP_MISSES=524288

setup_file() {
    install_audit
    lab_cc malformed "$LAB_ROOT/tests/lab/programs/malformed.c"
    lab_cc churn "$LAB_ROOT/tests/lab/programs/churn.c" -lxenguest
    cp "$BATS_TEST_DIRNAME/faults/common.sh" "$LAB_IN"
}

# boot NAME SCENARIO [OPTION...]: the rings are large enough for the audit to see every record.
boot() { lab_boot "$1" "faults/$2.sh" --xen debug --xen-args xcmiss-ring=16M "${@:3}"; }

assert_swept() {
    lab_assert "$1" report.json "domain(\"$2\").counts[\"llc-misses:u\"] | near($SWEEP_MISSES; 0.01)"
}

survives() {
    boot "$@"
    assert_adds_up "$1" audit :u 3000
    assert_swept "$1" sweeper
    lab_assert "$1" report.json '.recording.complete, .cpus[-1].counts == .total.counts'
}

# The default events take all six of AMD's counters, and here somebody else has one.
survives_on_five_counters() { NO_REFERENCES=1 survives "$@" --dom0-args NO_REFERENCES=1; }

# refuses NAME MESSAGE [OPTION...]: Xen runs guests as ever, and xcmiss says why it cannot count.
refuses() {
    boot "$1" refusal "${@:3}"
    cd "$LAB_RESULTS/$1" || return
    [ "$(cat stat.status)" = 1 ]
    [ ! -s stat.out ]
    grep -i "$2" stat.err
    grep 'xcmiss: not available' dmesg.txt
    grep '^passes=2' sweep.txt
}

@test "the NMI watchdog keeps its counter, on Intel" {
    SHARED_EVENT=cycles survives watchdog-intel watchdog --xen-args watchdog
}

@test "the NMI watchdog keeps its counter, on AMD" {
    SHARED_EVENT=cycles survives_on_five_counters watchdog-amd watchdog --cpu amd --xen-args watchdog
}

@test "firmware has a counter, the global control is clear and counters wrap, on Intel" {
    survives firmware-intel plain --model firmware-counter,global-ctrl-clear,wrap
    grep 'counters 0x30000000f, free 0x30000000e' "$LAB_RESULTS/firmware-intel/dmesg.txt"
    grep -E '^overflows ([4-9]|[0-9]{2,})$' "$LAB_RESULTS/firmware-intel/audit.after"
}

@test "firmware has a counter, the global control is clear and counters wrap, on AMD" {
    survives_on_five_counters firmware-amd plain --cpu amd-zen4 --model firmware-counter,global-ctrl-clear,wrap
    grep 'counters 0x3f, free 0x3e' "$LAB_RESULTS/firmware-amd/dmesg.txt"
    grep -E '^overflows ([4-9]|[0-9]{2,})$' "$LAB_RESULTS/firmware-amd/audit.after"
}

@test "a hybrid CPU" {
    survives hybrid plain --cpu hybrid
}

@test "registers that fault" {
    refuses msr-fault fault --model msr-fault
}

@test "registers that read zero" {
    refuses reads-zero 'not count' --cpu amd --model reads-zero
}

@test "counters that stand still" {
    refuses counts-nothing 'not count' --model counts-nothing
}

@test "vpmu=on" {
    refuses vpmu vpmu --xen-args vpmu=on
}

@test "CPUs come and go, and domains move through pools of credit2, RTDS and null" {
    survives topology topology --cpus 4
    for scheduler in credit2 rtds null; do
        assert_swept topology $scheduler
        # What credit said of a vCPU must not follow it into another scheduler.
        lab_assert topology "trace-$scheduler.json" --slurp \
            'length > 0, all(.priority | IN("boost", "under", "over") | not)'
    done
}

@test "core scheduling, with credit" {
    survives core-credit sweep --cpus 4 --model threads=2 --xen-args 'sched-gran=core dom0_max_vcpus=2'
    grep 'Scheduling granularity: core, 2 CPUs' "$LAB_RESULTS/core-credit/dmesg.txt"
    lab_assert core-credit report.json '.seconds as $s | [.domains[], .idle | .cpu_ns] | add | near(4e9 * $s; 0.01)'
}

@test "core scheduling, with credit2" {
    survives core-credit2 sweep --cpus 4 --model threads=2 \
        --xen-args 'sched=credit2 sched-gran=core dom0_max_vcpus=2'
    grep 'Scheduling granularity: core, 2 CPUs' "$LAB_RESULTS/core-credit2/dmesg.txt"
}

@test "suspend and resume" {
    survives suspend suspend
    grep 'Finishing wakeup from ACPI S3' "$LAB_RESULTS/suspend/dmesg.txt"
}

@test "rings shrink to leave Xen most of its free memory, and take none if they cannot" {
    lab_boot memory faults/memory.sh --xen debug --cpus 4 --model threads=2 --memory 1G \
        --xen-args 'smt=0 xcmiss-ring=16M dom0_mem=-12M,max:1G'
    cd "$LAB_RESULTS/memory"
    grep 'too little free memory for the rings' refused.err
    [ "$(<free.refused)" = "$(<free.start)" ]
    (($(<free.traced) >= 16 && $(<free.traced) >= $(<free.ballooned) * 2 / 3 - 1))
    (($(<free.traced) < $(<free.ballooned)))
    grep 'xcmiss: memory is short' dmesg.txt
    lab_assert memory trace.json --slurp 'length >= 1'
}

@test "threads that smt=0 parks are not listed" {
    lab_assert memory stat.json '[.host.cpus[].id] == [0, 2]'
}

@test "a PVH dom0" {
    survives pvh-dom0 sweep --cpu amd --dom0 pvh
}

@test "200 domains are born, renamed and destroyed under top and record" {
    survives churn churn
    # A domain that dies just after its renaming may keep the old name.
    lab_assert churn report.json '
        [.domains[] | select(.id >= 100 and .id < 110)]
        | length == 200, (map(.uuid) | unique | length) == 200, all(.counts["llc-misses:u"] | near(65536; 0.01)),
          (map(select(.name | startswith("renamed"))) | length) >= 10,
          (map(select(.name | test("^(guest|renamed)[0-9]+$"))) | length) == 199,
          (map(select(.name == "Domain-105")) | length) == 1'
    lab_assert churn top.json --slurp \
        '[.[].domains[] | select(.id >= 100 and .id < 110) | .uuid] | unique | length == 200'
}

@test "a reader that is stopped for longer than its lease" {
    boot lapsed lapsed
    cd "$LAB_RESULTS/lapsed"
    [ "$(cat top.status stat.status record.status | xargs)" = '0 1 1' ]
    lab_assert lapsed top.out --slurp 'length == 6, all(.seconds < 9 and .total.counts.cycles < 1e10)'
    [ ! -s stat.out ]
    grep 'suspended for more than' stat.err
    grep 'suspended for more than' record.err
    lab_assert lapsed recorded.json '.seconds < 9 and domain("streamer").counts["llc-misses"] > 0'
    assert_adds_up lapsed audit
}

@test "100,000 malformed requests" {
    boot malformed malformed --xen-args dom0_max_vcpus=2
    assert_adds_up malformed audit
    cat "$LAB_RESULTS"/malformed/outcomes-?.json >"$LAB_RESULTS/malformed/outcomes.json"
    # Each of the 16 commands has worked too, so the requests got past the first checks.
    lab_assert malformed outcomes.json --slurp '
        (map(.times) | add) == 100000,
        (map(select(.result == "ok").command) | unique) == [range(16)],
        (["EINVAL", "EFAULT", "EPROTO", "ENOSYS", "ESTALE", "EBUSY", "ENOSPC"] - map(.result)) == []'
}
