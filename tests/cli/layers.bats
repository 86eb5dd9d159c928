#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# make lint keeps commands over libraries, and each type in one header.

bats_require_minimum_version 1.5.0

setup() {
    cp -r "$BATS_TEST_DIRNAME/../../dom0-cli" "$BATS_TEST_TMPDIR"
    cd "$BATS_TEST_TMPDIR/dom0-cli" || return
    CHECK=$BATS_TEST_DIRNAME/../../tools/check-layers
    "$CHECK" .
}

# refused FILE LINE WORDS: with LINE added to FILE, the check fails and says WORDS.
refused() {
    echo "$2" >>"$1"
    run -1 "$CHECK" .
    [[ $output == *"$1"*"$3"* || $output == *"$3"*"$1"* ]]
    sed -i '$d' "$1"
}

@test "an include in the wrong direction is refused" {
    refused model/host.c '#include "commands/top/top.h"' 'a library includes only'
    refused model/host.c '#include "render/table.h"' 'a library includes only'
    refused commands/list.c '#include "commands/top/top.h"' 'a command includes only'
    refused commands/list.c '#include <xenctrl.h>' 'only hypervisor/'
}

@test "a tag in two headers is refused" {
    refused base/text.h 'struct host {' 'defines host'
}
