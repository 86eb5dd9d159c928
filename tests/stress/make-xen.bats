#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `make xen` from end to end: one change gives one hypervisor, by whichever way it comes.

bats_require_minimum_version 1.5.0

CREDIT=xen/common/sched/credit.c

setup() {
    # shellcheck source=../../tools/lib/common.sh
    . "$BATS_TEST_DIRNAME/../../tools/lib/common.sh"
    # shellcheck source=../../tools/lib/debian.sh
    . "$ROOT/tools/lib/debian.sh"
    # shellcheck source=../../tools/xen/lib/compile.sh
    . "$ROOT/tools/xen/lib/compile.sh"
    need_packages xen
    cd "$BATS_TEST_TMPDIR" || return
}

make_xen() { make -C "$ROOT" xen BUILD="$PWD/build" XEN_RELEASE=4.17 NO_UPDATE=1 "$@"; }

@test "a patch, and a built tree with the same uncommitted edit, give the same hypervisor" {
    "$ROOT/tools/xen/series" checkout 4.17 tree
    git -C tree checkout -q stock
    sed -i 's/\(define CSCHED_DEFAULT_WEIGHT\).*/\1 257/' tree/$CREDIT
    git -C tree diff >'my change.patch'
    compile_tree "$PWD/tree" -s
    mv tree 'my xen'
    before=$(find 'my xen' -printf '%p %s %T@\n' | sort)

    make_xen NAME=base
    make_xen NAME=patched PATCH="$PWD/my change.patch"
    run -0 make_xen NAME=edited XEN_SRC="$PWD/my xen"
    [[ $output == *'the same hypervisor as'*/patched* ]]
    [ "$(find 'my xen' -printf '%p %s %T@\n' | sort)" = "$before" ]

    cd build/xen
    cmp {patched,edited}/xen.gz
    cmp {base,patched}/config
    [ "$(grep -hE '^(Base|Series|Compiler):' base/origin)" = "$(grep -hE '^(Base|Series|Compiler):' edited/origin)" ]
    run -1 cmp {base,patched}/build-id
    [[ $(readelf -n patched/xen-syms) == *"Build ID: $(<patched/build-id)"* ]]
    cmp patched/changes.patch ../../'my change.patch'
    [ -s base/xen.efi ]
}

@test "a build that fails leaves the last one of that name, and the next build is sound" {
    make_xen
    cp -r build/xen/xcmiss good
    "$ROOT/tools/xen/prepare" a
    cp -r a b
    sed -i 's/\(define CSCHED_DEFAULT_WEIGHT\).*/\1 no_such_name/' b/$CREDIT
    diff -ru a b >bad.patch || true
    run -2 make_xen PATCH="$PWD/bad.patch"
    [[ $output == *credit.c*no_such_name* ]]
    diff -r good build/xen/xcmiss
    sed -i "s,no_such_name,256 /* $RANDOM$RANDOM */," bad.patch
    make_xen PATCH="$PWD/bad.patch"
    cmp good/xen build/xen/xcmiss/xen
}

@test "the default config is Debian's, and so is the version" {
    debian_extract bookworm "$PWD" xen-hypervisor-4.17-amd64
    make_xen NAME=default
    make_xen NAME=debian CONFIG="$PWD/boot/xen-4.17-amd64.config"
    cmp build/xen/{default,debian}/xen
    [ "$(grep '^# Xen/x86' build/xen/default/config)" = "$(grep '^# Xen/x86' boot/*.config)" ]
}

@test "a setting that Kconfig drops is pointed out" {
    echo CONFIG_NO_SUCH_THING=y >config
    run -0 make_xen CONFIG="$PWD/config"
    [[ $output == *'overrule them: CONFIG_NO_SUCH_THING=y'* ]]
}
