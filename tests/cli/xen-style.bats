#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# tools/xen/check-style finds what breaks Xen's CODING_STYLE, and nothing else.

bats_require_minimum_version 1.5.0

check() {
    printf '/* A file. */\n%b\n' "$1" >"$BATS_TEST_TMPDIR/file.c"
    "$BATS_TEST_DIRNAME/../../tools/xen/check-style" "$BATS_TEST_TMPDIR/file.c"
}

@test "each fault is found, with its line" {
    for fault in '\tx();' 'x(); ' "$(printf '%081d' 0)" 'x(); // why' '    if (x)' '    if( x )' \
        '    while ( x(y))' '    if ( x ) {' '    } else' 'void f(void) {' 'u32 x;' 'unsigned x;' \
        '/* two\n * lines */'; do
        echo "$fault"
        run -1 check "$fault"
        [[ $output == *file.c:2:* ]]
    done
}

@test "Xen's idioms, and faults inside strings and comments, pass" {
    check '    if ( a(b) &&\n         c )\n    {\n    do {\n    } while ( x );\n#if (A)\n    } while (0)'
    check '/*\n * if (x) // u32\n */\n    printk("if (x) // u32");'
    check "    printk(\"$(printf '%090d' 0)\","
}
