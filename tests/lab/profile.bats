#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Samples fall where the events do. Linux's perf, on this machine, reads the files that dom0 wrote.
# shellcheck disable=SC2016 # jq's variables

load lab

setup_file() {
    local build=${LAB_XEN:-patched}
    case $build in
    patched) build=$("$LAB_ROOT/tools/xen/build" --release "${XEN_RELEASE:-4.17}") ;;
    debug) build=$("$LAB_ROOT/tools/xen/build" --release "${XEN_RELEASE:-4.17}" --debug) ;;
    esac
    objcopy --strip-debug "$build/xen-syms" "$LAB_IN/xen-syms"
    lab_boot_each profile profile.sh
}

# report FILE [OPTION...]: perf report, finding dom0's /in and /out here.
report() {
    local root=$BATS_TEST_TMPDIR/root$PWD
    mkdir -p "$root"
    ln -sfn "$LAB_IN" "$root/in"
    ln -sfn "$PWD" "$root/out"
    perf --buildid-dir "$root" report --stdio --symfs "$root" -i "$@"
}

# share FILE DOMAIN FUNCTION: in percent of the domain's samples.
share() {
    report "$1" --comms "$2" --percentage relative --sort comm,sym |
        awk -v name="$3" '$NF == name { print $1 + 0 }'
}

assert_split() {
    assert_json <(share split.data "$1" miss_often) '. - 90 | fabs <= 1'
    assert_json <(share split.data "$1" miss_rarely) '. - 10 | fabs <= 1'
}

@test "perf report shows a PV guest's 90% and 10% by name" {
    lab_each profile assert_split split-pv
}

@test "and a PVH guest's" {
    lab_each profile.amd assert_split split-pvh
}

@test "samples times the period are what stat counted" {
    lab_assert profile split.json --slurpfile stat stat.json '
        .lost == 0, .throttles == 0,
        ((["split-pv"] + if $cpu == "amd" then ["split-pvh"] else [] end)[] as $name
        | ($stat[0] | domain($name).counts["llc-misses"]) as $counted
        | domain($name) | (.samples * 10007 | near($counted; 0.005)), .counted == $counted)'
}

assert_xen_is_named() {
    report flood.data --sort dso,sym --dsos xen-syms | grep -qE '\[\.\] [a-z_]{4}'
    report split.data | grep -q "of event 'llc-misses'"
}

@test "Xen's samples get the names of xen-syms, and only of the running build" {
    lab_each profile assert_xen_is_named
    lab_each profile grep -qz 'not the running Xen.*status 1' wrong-xen.txt
}

assert_first_is_whole() {
    grep -qE '^ *[0-9]+ +streamer( +[0-9][0-9,.]*){5}$' first.txt
    [[ $(report first.data --sort comm,dso) == *"of event 'branches'"*streamer*"[guest-kernel]"* ]]
}

@test "top joins a running profile, which Ctrl-C then ends" {
    lab_assert profile top.json 'domain("streamer").counts["llc-misses"] > 0'
    lab_each profile assert_first_is_whole
}

@test "a second profile is refused, and leaves no file" {
    lab_each profile grep -qz 'another profile is being taken.*status 1' second.txt
    lab_each profile test ! -e second.data
}

@test "a short period is throttled, and that is reported" {
    lab_assert profile flood.json '.throttles > 0, .throttled_ns > 0, (domain("streamer") | .estimated < .counted)'
    lab_each profile grep -q 'throttled.*raise -c' flood.txt
}

assert_perf_knows_losses() { report flood.data | grep -qx "# Total Lost Samples: $(jq .lost flood.json)"; }

@test "while the reader stands still, each overflow is a sample or is counted as lost" {
    lab_assert profile flood.json --slurpfile overflows overflows.txt \
        '.lost > 0, (.total.samples + .lost | near($overflows[1] - $overflows[0]; 0.005))'
    lab_each profile grep -q 'samples were lost' flood.txt
    lab_each profile assert_perf_knows_losses
}

@test "no counter runs afterwards" {
    lab_each profile grep -qx 0 enabled.txt
}
