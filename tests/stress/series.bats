#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# On each of Debian's releases, the series builds after every patch, and in other configurations.
# XEN_RELEASE limits the run to one release.

bats_require_minimum_version 1.5.0

setup() {
    # shellcheck source=../../tools/lib/common.sh
    . "$BATS_TEST_DIRNAME/../../tools/lib/common.sh"
    # shellcheck source=../../tools/lib/debian.sh
    . "$ROOT/tools/lib/debian.sh"
    # shellcheck source=../../tools/xen/lib/series.sh
    . "$ROOT/tools/xen/lib/series.sh"
    # shellcheck source=../../tools/xen/lib/compile.sh
    . "$ROOT/tools/xen/lib/compile.sh"
    need_packages xen
    RELEASES=${XEN_RELEASE:-$(debian_releases)}
    cd "$BATS_TEST_TMPDIR" || return
}

# builds_with CHECK SETTING...: each release builds with the settings, and passes `CHECK`.
builds_with() {
    local release setting
    printf 'CONFIG_%s\n' "${@:2}" >config
    for release in $RELEASES; do
        built=$("$ROOT/tools/xen/build" --release "$release" --config config)
        for setting in "${@:2}"; do
            [ "$(grep -cx "CONFIG_${setting%=*}=y" "$built/config")" = "$([[ $setting == *=y ]] && echo 1 || echo 0)" ]
        done
        "$1"
    done
}

has_our_code() { [ "$(nm "$built/xen-syms" | grep -c xcmiss)" -gt 0 ]; }
lacks_our_code() { [ "$(nm "$built/xen-syms" | grep -c xcmiss)" = 0 ]; }

@test "Xen builds after each patch" {
    for release in $RELEASES; do
        tree=$PWD/$release
        "$ROOT/tools/xen/prepare" "$tree" --release "$release" --stock
        mapfile -t patches < <(series_patches)
        [ "${#patches[@]}" -gt 0 ]
        for patch in "${patches[@]}"; do
            echo "$patch"
            apply_series_patch "$tree" "$patch"
            printf 'CONFIG_%s\n' DEBUG=n XCMISS{,_GUEST,_SAMPLING}=y >"$tree/xen/.config"
            xen_make "$tree" -s olddefconfig
            xen_make "$tree" -s xen efi-y= CXX=g++
        done
        # The same bytes, from another folder and by other steps.
        built=$("$ROOT/tools/xen/build" --release "$release")
        cmp "$tree/xen/xen" "$built/xen"
        has_our_code
    done
}

@test "no later patch depends on the credit patch" {
    for release in $RELEASES; do
        built=$("$ROOT/tools/xen/build" --release "$release" --no-credit)
        has_our_code
    done
}

@test "it builds with the feature off, and nothing of it is left" { builds_with lacks_our_code XCMISS=n; }
@test "it builds without HVM" { builds_with has_our_code HVM=n; }
@test "it builds without PV" { builds_with has_our_code PV=n; }
@test "it builds with Flask" { builds_with has_our_code XSM=y XSM_FLASK=y; }
@test "it builds without its optional parts" { builds_with has_our_code XCMISS_GUEST=n XCMISS_SAMPLING=n; }

@test "it applies to Debian's source without security updates too" {
    for release in $RELEASES; do
        suite=$(debian_suite "$release")
        mkdir "$suite"
        (unpack_source "$suite" "xen/$suite" "$suite")
        mapfile -t patches < <(series_patches)
        for patch in "${patches[@]}"; do apply_series_patch "$PWD/$suite/tree" "$patch"; done
        grep xcmiss_domain_kill "$suite/tree/xen/common/domain.c"
    done
}
