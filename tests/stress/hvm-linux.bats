#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Debian's Linux boots as an HVM guest, through its BIOS and device model, and migrates live.
# shellcheck disable=SC2016 # jq's variables

load ../lab/lab

export LAB_CPUS=amd

setup_file() {
    lab_cc workload -static "$LAB_ROOT/tests/lab/pmu-model/workload.c"
    lab_boot_each linux hvm-linux.sh --with hvm
}

@test "Linux runs as an HVM guest, and finishes its script after the migration" {
    lab_each linux grep -qx HVM output.txt
}

# 200 sweeps of 8,192 lines, at four instructions a line. The guest's shell adds a few times as
# much. The device model, whose work is dom0's, would add more than the bound allows.
charged_a_workload() {
    lab_assert linux "$1" '[.domains[] | select(.id != 0).counts["instructions:u"]] | add
        | . / (200 * 8192 * 4) | . >= 1 and . < 10'
}

@test "its program's instructions are charged to it" {
    charged_a_workload before.json
}

@test "and again in its new domain" {
    charged_a_workload after.json
}
