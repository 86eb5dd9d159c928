# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Running Xen's own build, so that equal sources give equal binaries. Source common.sh first.

# scratch_folder: Xen's makefiles cannot work below a path with spaces or other punctuation.
scratch_folder() {
    local base=${TMPDIR:-/tmp}
    [[ $base =~ ^/[[:alnum:]/._-]*$ ]] || base=/tmp
    mktemp -d "$base/xcmiss.XXXXXX"
}

# xen_make TREE ARGUMENT...: the environment is emptied, as Xen reads many variables from it.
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
        EXTRA_CFLAGS_XEN_CORE="-fdebug-prefix-map=$tree=." "$@"
}
