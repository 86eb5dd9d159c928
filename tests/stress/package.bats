#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# docs/install.md from end to end. The package and the hypervisor are built from a clone of the last
# commit, and installed on a host with real GRUB and dpkg that sees nothing else of the project.

load ../lab/lab

setup_file() {
    local clone="$BATS_FILE_TMPDIR/a clone/xcmiss"
    "$LAB_ROOT/tools/install-packages" lintian
    git clone --quiet "file://$LAB_ROOT" "$clone"
    make -C "$clone" deb
    make -C "$clone" xen
    { git -C "$clone" status --short --ignored && ls -A "$clone/.."; } >"$BATS_FILE_TMPDIR/written"
    mkdir -p "$LAB_IN/build/xen"
    cp "$clone"/build/*.deb "$LAB_IN/build"
    cp -r "$clone/build/xen/xcmiss" "$LAB_IN/build/xen"
    rm -rf "$clone" "$LAB_RESULTS"
    mkdir -p "$LAB_RESULTS"
    "$LAB_ROOT/tools/lab/disk/run" --xcmiss none --in "$LAB_IN" --out "$LAB_RESULTS" \
        "$BATS_TEST_DIRNAME/package.sh" 3>&-
    lab_console_is_clean "$LAB_RESULTS/console.log"
}

setup() { cd "$LAB_RESULTS" || return; }

@test "building writes only to build/" {
    [ "$(<"$BATS_FILE_TMPDIR/written")" = $'!! build/\nxcmiss' ]
}

@test "lintian finds nothing" {
    lintian --pedantic --display-info --fail-on error,warning,info,pedantic "$LAB_IN"/build/*.deb
}

@test "installing the package and adding the build change nothing that boots by default" {
    grep -q /boot/grub/grub.cfg files.before
    cmp files.before files.installed
    cmp build-id.1 build-id.2
    grep -E '^FAILED +patches' doctor.stock
}

@test "the installed command counts a guest's misses, on the hypervisor that was built" {
    [ "$(<program)" = /usr/bin/xcmiss ]
    cat doctor.patched
    [ ! -e doctor.failed ]
    cmp build-id.3 "$LAB_IN/build/xen/xcmiss/build-id"
    assert_json stat.json 'domain("sweep").counts["llc-misses"] | near(3670016; 0.01)'
    [ "$(grep -cE '^ *[0-9]+ +busy ' top.txt)" = 2 ]
}

@test "going back leaves the host as it was" {
    cmp build-id.1 build-id.4
    run -1 cmp build-id.3 build-id.4
    cmp files.before files.after
    [ ! -s leftovers ]
}
