#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The set-up of a fresh machine, and the manual's links and examples.

bats_require_minimum_version 1.5.0

setup() {
    TREE=$BATS_TEST_DIRNAME/../..
    cd "$BATS_TEST_TMPDIR" || return
}

# anchors PAGE: those that its headings make.
anchors() { sed -n 's/^#\+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'; }

@test "the mirror is found with apt's lists empty, past a disc and another vendor's source" {
    codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    mkdir -p lists/partial
    cat >sources.list <<END
deb cdrom:[Debian]/ $codename main
deb file:/vendor $codename stable
deb file:/security $codename-security main
deb file:/mirror $codename main
END
    printf 'Dir::%s "%s";\n' Etc::SourceList "$PWD/sources.list" Etc::SourceParts /dev/null \
        State::Lists "$PWD/lists" Cache "$PWD" >apt.conf
    # shellcheck disable=SC2016 # the inner shell expands it
    APT_CONFIG=$PWD/apt.conf XCMISS_MIRROR='' XCMISS_SECURITY_MIRROR='' run -0 bash -ec \
        '. "$0/common.sh"; . "$0/debian.sh"; debian_sources trixie' "$TREE/tools/lib"
    [[ $output == *'] file:/mirror/ trixie main'* ]]
    [[ $output == *'] file:/security/ trixie-security main'* ]]
}

@test "lint does not pass when it finds nothing to check" {
    run ! "$TREE/tools/lint" no/such/file --
}

@test "help COMMAND is that command's help" {
    run -0 "$XCMISS" help report
    [[ $output == 'Usage: xcmiss report '* ]]
    run -2 "$XCMISS" help no-such-command
}

@test "each command's help fits 80 columns" {
    "$XCMISS" --help | awk '/^  / { print $1 }' >commands
    [ -s commands ]
    while read -r command; do
        run -0 "$XCMISS" "$command" --help
        echo "$output"
        [ "$(wc -L <<<"$output")" -le 80 ]
    done <commands
}

@test "each link in the manual leads to a file, and to a heading in it" {
    cd "$TREE"
    grep -oE '\]\([^):]+\)' README.md CHANGELOG.md docs/*.md >"$BATS_TEST_TMPDIR/links"
    while IFS=: read -r page link; do
        echo "$page $link"
        IFS='#' read -r file anchor <<<"${link:2:-1}"
        file=$(dirname "$page")/${file:-${page##*/}}
        [ -e "$file" ]
        [ -z "$anchor" ] || anchors "$file" | grep -qxe "$anchor"
    done <"$BATS_TEST_TMPDIR/links"
}
