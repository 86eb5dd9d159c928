#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `make install`, and the man pages and completion, which must cover every command and option.

bats_require_minimum_version 1.5.0

setup_file() {
    export ROOT=$BATS_TEST_DIRNAME/../.. STAGE="$BATS_FILE_TMPDIR/it's staged"
    export USR=$STAGE/opt/my\ tools
    (umask 077 && make -C "$ROOT" install DESTDIR="$STAGE" PREFIX='/opt/my tools')
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    PATH=$PWD:$USR/bin:$PATH
    mapfile -t commands < <(sed -nE 's/^ *\{"([a-z-]+)", *command_.*/\1/p' "$ROOT/dom0-cli/main.c")
    [ "${#commands[@]}" -gt 0 ]
}

page() { groff -man -Tascii -P-cbou -rLL=300n "$USR/share/man/man1/$1.1"; }

options_of() { xcmiss "$1" --help | sed -n '/^Options:/,$p' | grep -oE '^ +(-., )?--[a-z0-9-]+' | sed 's/^ *//'; }

# offers WORD...: what Tab offers for the last word.
# shellcheck disable=SC2034 # the completion reads them
offers() {
    local COMP_WORDS=(xcmiss "$@") COMP_CWORD=$# COMPREPLY
    # shellcheck source=../../tools/install/completion.bash
    . "$USR/share/bash-completion/completions/xcmiss"
    _xcmiss xcmiss || return
    printf '%s\n' "${COMPREPLY[@]}"
}

@test "everything lands below the prefix, readable by all, and uninstall removes it" {
    [ "$(find "$STAGE" -type f ! -path "$USR/*")" = '' ]
    [ "$(find "$STAGE" ! -perm -o=r)" = '' ]
    [ "$(xcmiss --version)" = "xcmiss $(sed -E '1s/.*\((.*)\).*/\1/; q' "$ROOT/debian/changelog")" ]
    cp -r "$USR" copy
    touch copy/bin/other
    make -C "$ROOT" uninstall PREFIX="$PWD/copy"
    [ "$(find copy -type f)" = copy/bin/other ]
}

@test "each command has a page with all its options, which groff takes without a warning" {
    for command in "${commands[@]}"; do
        echo "$command"
        [[ $(page xcmiss) == *"xcmiss-$command(1)"* ]]
        text=$(page "xcmiss-$command" | sed -n '/^OPTIONS/,/^[A-Z]/p')
        [[ $text == *'-h, --help'* ]]
        while read -r option; do grep -qE -e "^ +$option( |\$)" <<<"$text"; done < <(options_of "$command")
    done
    for file in "$USR"/share/man/man1/*; do [ "$(groff -man -ww -z "$file" 2>&1)" = '' ]; done
}

@test "the examples in the pages use commands and options that exist" {
    for file in "$ROOT"/docs/man/*.roff; do
        [ -e "$USR/share/man/man1/$(basename "$file" .roff).1" ]
    done
    sed 's/\\-/-/g; s/ -- .*//; s/[|#].*//' "$USR"/share/man/man1/* | grep '^xcmiss [a-z]' >examples
    while read -ra words; do
        options=$(options_of "${words[1]}")
        for word in "${words[@]}"; do
            [[ $word != -* ]] || grep -qwe "$word" <<<"$options" || { echo "${words[*]}" && false; }
        done
    done <examples
}

@test "completion offers each command and each option" {
    for command in "${commands[@]}"; do
        echo "$command"
        offers '' | grep -x "$command"
        [ "$(offers "$command" -)" = "$(options_of "$command" | sed 's/.* //')" ]
    done
}

@test "completion offers choices, events and actions" {
    [ "$(offers stat --format j)" = json ]
    [ "$(offers stat --by = v)" = vcpu ]
    [ "$(offers stat --force '')" = '' ]
    [ "$(offers boot o)" = once ]
    [ "$(offers stat -- ls --f)" = '' ]
    # Which events there are depends on this machine's CPU, but cycles are always counted.
    [ "$(offers stat -e instructions,cy)" = instructions,cycles ]
}

@test "a domain's name is completed as text" {
    cat >xl <<'END'
#!/bin/sh
echo 'Name             ID   Mem VCPUs	State	Time(s)'
echo 'web $(touch ran)  1   512     1     -b----   1.0'
END
    chmod +x xl
    # shellcheck disable=SC2016
    [ "$(offers top --domain w)" = 'web\ \$\(touch\ ran\)' ]
    [ ! -e ran ]
}
