#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Which source `make xen` takes. The archive is a folder, with a Xen package of a few files.

bats_require_minimum_version 1.5.0

setup() {
    ROOT=$BATS_TEST_DIRNAME/../..
    cd "$BATS_TEST_TMPDIR" || return
    export XCMISS_CACHE=$PWD/cache APT_CONFIG=$PWD/apt.conf
    export XCMISS_MIRROR=file:$PWD/archive XCMISS_SECURITY_MIRROR=file:$PWD/archive
    printf '%s "true";\n' Acquire::AllowInsecureRepositories APT::Get::AllowUnauthenticated >apt.conf
}

# publish SUITE VERSION
publish() {
    local tree=archive/xen-$2 lists=archive/dists/$1
    mkdir -p "$tree"/{xen,config,docs/misc,tools/flask,debian/source} "$lists/main/source"
    printf 'export XEN_VERSION = 4\nexport XEN_SUBVERSION = 17\n# %s\n' "$2" >"$tree/xen/Makefile"
    touch "$tree/Config.mk"
    echo '3.0 (native)' >"$tree/debian/source/format"
    printf 'Source: xen\nMaintainer: M <m@localhost>\n\nPackage: xen\nArchitecture: any\n' >"$tree/debian/control"
    printf 'xen (%s) %s; urgency=low\n\n  * A.\n\n -- M <m@localhost>  %s\n' "$2" "$1" "$(date -R)" \
        >"$tree/debian/changelog"
    mkdir -p "archive/pool/$2"
    (cd "archive/pool/$2" && dpkg-source -q -b "../../xen-$2")
    (cd archive && dpkg-scansources "pool/$2") >"$lists/main/source/Sources"
    (cd "$lists" && printf 'Codename: %s\nDate: %s\nSHA256:\n %s %s main/source/Sources\n' "$1" "$(date -Ru)" \
        "$(sha256sum <main/source/Sources | cut -c-64)" "$(wc -c <main/source/Sources)" >Release)
}

prepare() { rm -rf out && "$ROOT/tools/xen/prepare" out --stock "$@"; }

expect_version() { grep -x "# $1" out/xen/Makefile && grep -Fx "Base: Debian's xen ($1)" out/origin; }

# on_system OS_RELEASE_LINE PACKAGES COMMAND...: runs a function of ours as on another machine.
on_system() {
    # shellcheck disable=SC2016 # the inner shell expands them
    LINE=$1 PACKAGES=$2 bash -euo pipefail -c '. "$0/lib/common.sh"; . "$0/lib/debian.sh"; . "$0/xen/lib/source.sh"
        os_release() { sed -n "s/^$1=//p" <<<"$LINE"; }
        dpkg-query() { printf "installed %s\n" $PACKAGES; }
        "$@"' "$ROOT/tools" "${@:3}"
}

@test "a security update is followed, and the last source serves offline" {
    publish bookworm 4.17.1
    publish bookworm-security 4.17.2
    prepare --update
    expect_version 4.17.2
    publish bookworm-security 4.17.10
    prepare
    expect_version 4.17.2
    prepare --update
    expect_version 4.17.10

    mv archive gone
    run -0 prepare --update
    [[ $output == *'cannot be reached, so xen 4.17.10'*'may lack security fixes'* ]]
    expect_version 4.17.10
}

@test "make xen looks for an update unless told not to" {
    publish bookworm 4.17.1
    publish bookworm-security 4.17.2
    prepare
    publish bookworm-security 4.17.3
    # No series fits this Xen, so both stop before they compile.
    run -2 make -C "$ROOT" xen BUILD="$PWD/build" XEN_RELEASE=4.17 NO_UPDATE=1
    [[ $output != *4.17.3* ]]
    run -2 make -C "$ROOT" xen BUILD="$PWD/build" XEN_RELEASE=4.17
    [[ $output == *'Fetching xen 4.17.3, which replaces 4.17.2'* ]]
}

@test "the default release is that of the host's tools, or else of its distribution" {
    [ "$(on_system VERSION_CODENAME=bookworm 'xen-utils-common xen-utils-4.20 xen-utils-4.17' host_release)" = 4.20 ]
    [ "$(on_system VERSION_CODENAME=trixie xen-utils-4.17 host_release)" = 4.17 ]
    [ "$(on_system VERSION_CODENAME=trixie bash host_release)" = 4.20 ]
    [ "$(on_system VERSION_CODENAME=bookworm bash host_release)" = 4.17 ]
}

@test "on Ubuntu the source is Ubuntu's own, and its archive is never asked for Debian's suite" {
    export XCMISS_MIRROR='' XCMISS_SECURITY_MIRROR=''
    publish noble 4.17.3ubuntu1
    publish noble-updates 4.17.3ubuntu2
    publish noble-security 4.17.3ubuntu1.1
    mkdir -p lists/partial
    echo "deb file:$PWD/archive noble main" >sources.list
    printf 'Dir::%s "%s";\n' Etc::SourceList "$PWD/sources.list" Etc::SourceParts /dev/null \
        State::Lists "$PWD/lists" Cache "$PWD" >>apt.conf
    source=$(on_system UBUNTU_CODENAME=noble '' stock_source 4.17)
    grep -x '# 4.17.3ubuntu2' "$source/xen/Makefile"
    run -1 on_system UBUNTU_CODENAME=noble '' stock_source 4.20
    [[ $output == *'noble ships Xen 4.17'*XEN_SRC* ]]
    run -1 on_system UBUNTU_CODENAME=noble '' debian_sources bookworm
    [[ $output == *'set XCMISS_MIRROR'* ]]
}

@test "prepare and build explain their options" {
    for tool in prepare build; do
        run -0 "$ROOT/tools/xen/$tool" --help
        [[ $output == "Usage: tools/xen/$tool "*'--patch FILE'* ]]
    done
}

@test "make help names only targets that exist" {
    make -sC "$ROOT" help | grep -oP 'make \K[a-z-]+\b(?!-)' | grep -v ^packages >targets
    grep -x xen targets
    while read -r target; do grep -qE "^([a-z -]+ )?$target( [a-z -]+)?:" "$ROOT"/{Makefile,mk/*.mk}; done <targets
}
