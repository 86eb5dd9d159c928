# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Xen's tools and xcmiss for a tree of the user's, as xl works only with the Xen of its own release.
# Source initrd.sh and tools/xen/lib/source.sh first.

# read_build XEN FILE SED_SCRIPT: reads a file that `make xen` left with the build that --xen names.
read_build() {
    local folder=$1
    case $1 in patched | stock | debug | none) return ;; esac
    [[ ! -f $1 ]] || folder=$(dirname -- "$1")
    [[ ! -f $folder/$2 ]] || sed -nE "$3" -- "$folder/$2"
}

release_of_build() { read_build "$1" config 's,^# Xen/x86 ([0-9]+\.[0-9]+).*,\1,p'; }

# source_of_build XEN RELEASE: the tree that the build was made from, if it still holds that release.
source_of_build() {
    local tree
    tree=$(read_build "$1" origin 's/^Source: //p')
    [[ -f $tree/xen/Makefile && $(tree_release "$tree") == "$2" ]] ||
        usage_error "'$1' is Xen $2, for which Debian has no tools: name a tree of $2 with --xen-src"
    printf '%s\n' "$tree"
}

# The tools are linked with this machine's libraries, so the rest of dom0 is this machine's Debian.
# Prints the Xen release that stands for it.
own_tree_dom0() {
    local release
    for release in $(debian_releases); do
        if [[ $(debian_suite "$release") == "$(os_release VERSION_CODENAME)" ]]; then
            echo "$release"
            return
        fi
    done
    usage_error "to build dom0's tools, this machine must run a Debian that tools/lib/releases lists"
}

fill_tools_layer() {
    cp -r "$1/root" "$2"
    pack_layer "$2/root" >"$2/layer.cpio"
    rm -r "$2/root"
}

# tools_layer TOOLS: prints the folder of a layer with what tools/xen/build-tools made.
tools_layer() {
    cached lab-tools "$(content_key "${1##*/}" "$LAB/lib/initrd.sh")" \
        "Packing Xen's tools for dom0" fill_tools_layer "$1"
}

# xcmiss_for_tools TOOLS: builds xcmiss on those libraries and prints its path.
xcmiss_for_tools() {
    local program=build/${1##*/}/xcmiss-for-tree
    mkdir -p "$ROOT/build"
    XEN_TOOLS=$1 MAKEFLAGS='' flock "$ROOT/build/lab.lock" \
        make -s -j"$(nproc)" -C "$ROOT" BUILD=build "$program" >&2
    echo "$ROOT/$program"
}
