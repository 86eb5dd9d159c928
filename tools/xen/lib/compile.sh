# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Running Xen's own build, so that equal sources give equal binaries. Source common.sh first.

# Xen's makefiles cannot work below a path with spaces or other punctuation.
is_plain_path() { [[ $1 =~ ^/[[:alnum:]/._-]*$ ]]; }

scratch_folder() {
    local base=${TMPDIR:-/tmp}
    is_plain_path "$base" || base=/tmp
    mktemp -d "$base/xcmiss.XXXXXX"
}

# xen_make TREE ARGUMENT...: the environment is emptied, as Xen reads many variables from it.
# BASEDIR keeps the tree's path out of cpuid-autogen.h, where it would defeat ccache. CXX only
# checks the public headers.
xen_make() {
    local tree=$1
    shift
    install -D "$ROOT/tools/xen/cc" "$tree/.bin/xcmiss-cc"
    env -i PATH="$tree/.bin:$PATH" LC_ALL=C TZ=UTC \
        CCACHE_DIR="$CACHE/ccache" CCACHE_MAXSIZE=2G CCACHE_NOHASHDIR=1 CCACHE_BASEDIR="$tree" \
        CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime \
        SOURCE_DATE_EPOCH=0 XEN_BUILD_DATE='Thu Jan  1 00:00:00 UTC 1970' XEN_BUILD_TIME=00:00:00 \
        XEN_WHOAMI=xcmiss XEN_DOMAIN=localhost XEN_BUILD_HOST=localhost \
        DEB_MAINTAINER='xcmiss <xcmiss@localhost>' DEB_VERSION=xcmiss \
        make -C "$tree/xen" -j"$(nproc)" XEN_TARGET_ARCH=x86_64 CC=xcmiss-cc HOSTCC='ccache gcc' \
        BASEDIR=../../../.. CXX=false EXTRA_CFLAGS_XEN_CORE="-fdebug-prefix-map=$tree=." "$@"
}

# compile_tree TREE [MAKE ARGUMENT...]: configures and builds TREE/xen/xen.gz.
compile_tree() {
    local tree=$1
    shift
    [[ -e $tree/xen/include/config/auto.conf ]] || xen_make "$tree" olddefconfig || return
    xen_make "$tree" xen.gz "$@"
}

# tree_shape TREE: a key for everything in TREE but the text of its C files.
tree_shape() {
    (
        cd "$1" || exit
        find xen config Config.mk tools -type f -name '*.[ch]' | sort
        find xen config Config.mk tools -type f ! -name '*.[ch]' -print0 | sort -z | xargs -0 sha256sum
    ) | sha256sum
}

# refresh_work_tree TREE WORK: brings WORK, which holds the objects of an earlier build of the same
# shape, up to date. Only files that differ are touched, so make compiles only what they affect.
refresh_work_tree() {
    local tree=$1 work=$2
    if [[ -e $work/.idle ]]; then
        rm "$work/.idle"
        (cd "$tree" && find xen tools -type f -name '*.[ch]' -print0 | xargs -0 sha256sum) |
            { env -C "$work" sha256sum --check --quiet 2>/dev/null || true; } | sed -n 's/: FAILED.*//p' |
            (cd "$tree" && xargs -rd'\n' cp --parents -t "$work")
    else
        # It is new, or a build in it was cut short and may have left half a file.
        rm -rf "$work"
        cp -r "$tree" "$work"
    fi
}
