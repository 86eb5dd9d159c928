# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# For tests on the host that reboots. Load lab.bash first.

# disk_build NAME [OPTION...]: a Xen, built with tools/xen/build's options, as /in/NAME.
disk_build() {
    local build
    build=$("$LAB_ROOT/tools/xen/build" "${@:2}" 3>&-)
    mkdir "$LAB_IN/$1"
    cp "$build"/{xen.gz,build-id,config} "$LAB_IN/$1"
    cp "$build/build-id" "$LAB_RESULTS/$1.build-id"
}

# disk_boot NAME SCRIPT [OPTION...]: as lab_boot, but a panic is left for the tests to judge.
disk_boot() {
    local out=$LAB_RESULTS/$1
    [[ -z ${LAB_REUSE-} || ! -e $out/.passed ]] || return 0
    rm -rf "$out"
    "$LAB_ROOT/tools/lab/disk/run" --in "$LAB_IN" --out "$out" --timeout "$LAB_TIMEOUT" \
        "${@:3}" "$2" 3>&- || return
    touch "$out/.passed"
}
