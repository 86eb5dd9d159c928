#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The lab runs a user's tree, with dom0's tools built from it. The tree is Debian's newest source,
# with two edits and the number of a release for which Debian has no tools.
# shellcheck disable=SC2016 # jq's variables
load ../lab/lab

RUN=$LAB_ROOT/tools/lab/run
TREE="$BATS_FILE_TMPDIR/my xen"
BUILD=$BATS_FILE_TMPDIR/build/xen/mine

fingerprint() { find "$TREE" -printf '%p %s %T@\n' | sort | sha256sum; }

make_tree() (
    # shellcheck source=../../tools/lib/common.sh
    . "$LAB_ROOT/tools/lib/common.sh"
    # shellcheck source=../../tools/lib/debian.sh
    . "$ROOT/tools/lib/debian.sh"
    need_packages xen
    cp -r "$(debian_source trixie xen)" "$TREE"
    cd "$TREE" || exit
    sed -i 's/^\(export XEN_SUBVERSION *=\).*/\1 99/' xen/Makefile
    sed -i 's/\(define CSCHED_DEFAULT_WEIGHT\).*/\1 257/' xen/common/sched/credit.c
    sed -i 's/"host  /"mine  /' tools/xl/xl_info.c
)

setup_file() {
    make_tree
    fingerprint >"$BATS_FILE_TMPDIR/before"
    XEN_RELEASE=4.99 LAB_XEN=patched lab_boot tree own-tree.sh --xen-src "$TREE" --cpu amd
    MAKEFLAGS='' make -C "$LAB_ROOT" xen BUILD="$BATS_FILE_TMPDIR/build" NAME=mine XEN_SRC="$TREE" 3>&-
}

setup() { cd "$BATS_TEST_TMPDIR" || return; }

@test "the hypervisor and the tools both come from the tree, which is only read" {
    lab_each tree grep -E '^xen_minor +: 99$' info.txt
    lab_each tree grep -E '^Domain-0 +0 +257 ' credit.txt
    lab_each tree grep -E '^mine +: lab$' info.txt
    lab_each tree grep Domain-0 xentop.txt
    [ "$(fingerprint)" = "$(<"$BATS_FILE_TMPDIR/before")" ]
}

@test "a sweep is charged a miss for each line of each pass" {
    lab_assert tree run.json 'domain("pv", "pvh").counts["llc-misses"] | near(2 * 32 * 16384; 0.01)'
}

@test "a PVH guest reads zero from running counters" {
    [ "$(grep -c '^rdpmc ' "$LAB_RESULTS/tree/spy.txt")" -ge 6 ]
    run -1 grep -vE ' value=0\s*$|^still running|^passes=' "$LAB_RESULTS/tree/spy.txt"
}

@test "an experiment on a build finds the tree that it was made from" {
    cat >x.ini <<END
[experiment]
pairs = 1
duration = 100ms
setup = guest start web stream cpus=1
[variant short]
xen = $BUILD
setup = xl sched-credit -s -t 5
[variant long]
xen = $BUILD
END
    "$LAB_ROOT/tools/lab/ab" x.ini -o runs --xen-args dom0_max_vcpus=1 3>&-
    for variant in short long; do
        assert_json runs/$variant/001.json --arg id "$(<"$BUILD/build-id")" \
            '.host.xen.build_id == $id and domain("web").counts["llc-misses"] > 0'
    done
}

@test "a build whose tree has gone asks for it" {
    cp -r "$BUILD" moved
    sed -i 's,^Source: .*,Source: /gone,' moved/origin
    run -2 "$RUN" --build-only --xen moved
    [[ $output == *'name a tree of 4.99 with --xen-src'* ]]
    "$RUN" --build-only --xen moved --xen-src "$TREE"
}

@test "options that do not go with the tree are refused" {
    run -2 "$RUN" --build-only --xen-src "$TREE" --xen-release 4.17
    [[ $output == *'is Xen 4.99, but the other options choose 4.17'* ]]
    run -2 "$RUN" --build-only --xen-src "$TREE" --with hvm
    [[ $output == *'use PVH guests'* ]]
    run -2 "$RUN" --build-only --xen-release 4.99
    [[ $output == *'name a tree of it with --xen-src'* ]]
    run -1 "$RUN" --build-only --xen-src .
    [[ $output == *'is no Xen source tree'* ]]
}
