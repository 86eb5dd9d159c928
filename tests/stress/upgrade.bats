#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A host with the package of 0.1.0, a boot entry and half-finished experiments upgrades with nothing
# lost. The old package and hypervisor are built from the project's history.
# shellcheck disable=SC2016 # jq's variables

load ../lab/lab
load ../lab/disk

# release NAME COMMIT: its package and hypervisor, in /in/NAME.
release() {
    local tree=$BATS_FILE_TMPDIR/$1
    mkdir "$tree" "$LAB_IN/$1"
    git -C "$LAB_ROOT" archive "$2" | tar -x -C "$tree"
    make -C "$tree" deb xen
    cp -r "$tree"/build/*.deb "$tree/build/xen/xcmiss" "$LAB_IN/$1"
    rm -f "$LAB_IN/$1"/xcmiss/xen-syms*
    cp "$LAB_IN/$1/xcmiss/build-id" "$LAB_RESULTS/$1.build-id"
}

setup_file() {
    git -C "$LAB_ROOT" cat-file -e "$RELEASE_0_1_0" || skip "this copy of the project has no history"
    release old "$RELEASE_0_1_0"
    release new HEAD
    disk_boot host "$BATS_TEST_DIRNAME/upgrade.sh" --xcmiss none --boots 8
    lab_console_is_clean "$LAB_RESULTS/host/console.log"
}

setup() { cd "$LAB_RESULTS/host" || return; }

@test "the old boot entry is still listed, and boots after a refresh" {
    [ "$(<version)" = "$("$XCMISS" --version)" ]
    assert_json status.json '[.builds[].name] == ["old"]'
    cmp build-id.8 ../old.build-id
}

@test "the new program refuses the old hypervisor, and names the cure" {
    grep -q 'make xen' refusal
}

@test "the experiment of settings resumes on the new hypervisor, and keeps its runs" {
    [ "$(wc -l <settings.md5)" -ge 4 ]
    md5sum --check settings.md5
    assert_json settings/short/002.json --arg id "$(<../old.build-id)" '.host.xen.build_id == $id'
    assert_json settings/short/003.json --arg id "$(<../new.build-id)" '.host.xen.build_id == $id'
    [ -s settings/long/003.json ]
    grep -q busy settings/ab-result.txt
}

@test "the experiment of builds stops, keeps its runs, and returns the host to its own Xen" {
    grep 'the experiment has stopped' builds/ab-log.txt
    cmp build-id.1 build-id.6
    [ "$(echo builds/*/*.json)" = "builds/credit/001.json builds/credit2/001.json" ]
    assert_json builds.json '.comparisons != []'
}

@test "the old recording gives the same counts" {
    assert_json report.new --slurpfile old report.old '
        [.domains[] | {name, counts}] == [$old[0].domains[] | {name, counts}],
        domain("busy").counts["llc-misses"] > 0'
}
