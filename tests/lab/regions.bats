#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A program that dom0 trusts counts its own regions: in dom0, and in Linux guests, PV on Intel and
# PVH on AMD. A streaming domain shares their CPU.
# shellcheck disable=SC2016 # jq's variables

load lab

# The example with the library of 0.1.0, where this copy of the project has its history.
compile_old_example() {
    local old=$BATS_FILE_TMPDIR/old headers=xen-patches/src/xen/include/public
    git -C "$LAB_ROOT" cat-file -e "$RELEASE_0_1_0" 2>/dev/null || return 0
    mkdir "$old"
    git -C "$LAB_ROOT" archive "$RELEASE_0_1_0" tools/region $headers | tar -x -C "$old"
    cp "$old/$headers/xcmiss.h" "$old/tools/region"
    sed -i 's/<\(xcmiss.*h\)>/"\1"/' "$old"/tools/region/*.c
    lab_cc old "$old"/tools/region/*.c
}

setup_file() {
    compile_old_example
    lab_cc_region example "$LAB_ROOT/tools/region/example.c"
    lab_cc_region regions "$BATS_TEST_DIRNAME/programs/regions.c"
    cp "$BATS_TEST_DIRNAME/programs/use-regions" "$LAB_IN"
    lab_boot_each regions regions.sh --xen-args dom0_max_vcpus=2
}

for_domains() {
    local domain
    for domain in Domain-0 "$([[ $CPU == amd ]] && echo pvh || echo pv)"; do "$@" "$domain"; done
}

# each_domain COMMAND...: with the domain's name as the last argument.
each_domain() { lab_each regions for_domains "$@"; }

# result KIND FILTER DOMAIN
result() { assert_json "$3.$1" "def row(\$name): first(.labels[] | select(.label == \$name)) // null; $2"; }
holds() { grep -E "$2" "$3.$1"; }

@test "without counter access, the library gives an error and not a signal" {
    each_domain holds denied "^1 .*may not read the counters.*xcmiss allow DOMAIN"
}

# The guest's timer ticks miss too, which adds up to 2% in a PV guest.
@test "a region's misses are the arithmetic ones for two sizes, though a streamer preempts it" {
    each_domain result example '
        [row("16 MiB"), 262144], [row("48 MiB"), 786432] | .[1] as $lines | .[0].events["llc-misses"]
        | (.min | . >= 0.99 * $lines and . <= 1.05 * $lines), (.mean | near($lines; 0.1))'
    each_domain result stat 'domain("streamer") | .switches > 10 and .counts["llc-misses"] > 1e6'
}

@test "a program linked with the library of 0.1.0 still counts" {
    [ -e "$LAB_IN/old" ] || skip "there is no git history to take that library from"
    each_domain result old 'row("16 MiB").events["llc-misses"].min | near(262144; 0.05)'
}

@test "a pair of calls takes at most 120 instructions, 150 with a sum, and its own cost is subtracted" {
        lab_each regions.intel result cases 'row("pair").events.instructions.p50 <= 120' Domain-0

    each_domain result cases '
        (row("pair").events.instructions.p50 | . > 50 and . <= 150),
        (row("inner").events | .instructions.p50 < 5 and .instructions.own_cost > 10)'
}

# A call that follows a page fault or a preemption begins by a slightly longer path.
@test "the minimum and the percentiles are those of a known ramp" {
    each_domain result cases '
        row("ramp") | .calls == 100,
        (.events.instructions | (.min | . >= 194 and . <= 230), (.p50 | near(10000; 0.1)), .max >= 20000)'
}

@test "threads' calls all count, and a region that left its vCPU is disturbed, also if it came back" {
    each_domain result cases '(row("threads") | .calls + .disturbed == 800), row("slept").calls >= 2'
    lab_each regions result cases 'row("moved \"\u001b[2J")
        | .calls == 0 and .disturbed == 2 and .events.instructions.mean == null' Domain-0
}

@test "a program outlives the revocation, which puts no wrong count among its figures" {
    each_domain result revoked \
        'row("empty") | .calls >= 200 and .unmeasured > 0 and .events.instructions.max < 1e8'
}

is_listed() {
    [ "$(cut -f2 "$1.listed")" = "$1" ]
    assert_json "$1.doctor" ".checks[] | select(.check == \"grants\") | .detail | contains(\"$1 (\")"
}

@test "allow and doctor list the domains with counter access" {
    each_domain is_listed
}

@test "a guest without counter access still reads nothing" {
    grep -q 'value=0' "$LAB_RESULTS/regions.amd/spy.txt"
    run -1 grep -E 'value=[^0]' "$LAB_RESULTS/regions.amd/spy.txt"
}

@test "counting stops with the last counter access, revoked or dead" {
    each_domain holds enabled '^0$'
    lab_each regions holds enabled '^0$' destroyed
    lab_each regions test ! -s destroyed.listed
}
