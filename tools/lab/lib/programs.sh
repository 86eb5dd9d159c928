# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Finding or building the two programs under test. Source debian-tree.sh first.

# hypervisor_image XEN_RELEASE CHOICE [TREE]: prints the file that --xen CHOICE stands for.
hypervisor_image() {
    local image=$2 from=(--release "$1")
    [[ -z ${3-} ]] || from=(--src "$3")
    case $2 in
    patched) image=$("$ROOT/tools/xen/build" "${from[@]}") ;;
    stock | debug) image=$("$ROOT/tools/xen/build" "${from[@]}" "--$2") ;;
    esac
    if [[ -f $image/xen ]]; then
        image=$image/xen
    elif [[ -d $image ]]; then
        image=$image/xen.gz
    fi
    [[ -f $image ]] ||
        usage_error "--xen: no file '$image': give a hypervisor, a build folder, stock, debug or none"
    realpath -- "$image"
}

# xcmiss_program XEN_RELEASE: builds xcmiss for that release's dom0 and prints its path.
xcmiss_program() {
    mkdir -p "$ROOT/build"
    {
        flock 9
        if grep -qx "VERSION_CODENAME=$(debian_suite "$1")" /etc/os-release; then
            MAKEFLAGS='' make -s -j"$(nproc)" -C "$ROOT" BUILD=build build/xcmiss >&2
            echo "$ROOT/build/xcmiss"
        else
            make_for_dom0 "$1" -j"$(nproc)" "build/dom0-$1/xcmiss" >&2
            echo "$ROOT/build/dom0-$1/xcmiss"
        fi
    } 9>"$ROOT/build/lab.lock"
}
