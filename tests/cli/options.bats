#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What all commands do alike with their options.

bats_require_minimum_version 1.5.0

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# wrong TEXT ARGUMENT...: the usage is refused with TEXT.
wrong() {
    run -2 "$XCMISS" "${@:2}"
    [[ $output == "xcmiss: "*"$1"* ]]
}

@test "an extension whose format a command cannot write is refused, and no file is made" {
    recording=$BATS_TEST_DIRNAME/../data/v1-moves.xcm
    mkdir empty && cd empty
    wrong "stat cannot write a .PDF file. End the name in .txt, .json or .csv" stat -d 1 -o a.PDF
    wrong "cannot write a .xcm file" stat -d 1 -o a.xcm
    wrong "cannot write a .html file" top -o a.html
    wrong "cannot write a .gz file" trace --format csv -o a.csv.gz
    wrong "cannot write a .xlsx file" report "$recording" -o a.xlsx
    wrong "cannot write a .jpg file" compare "$recording" "$recording" --format svg -o a.jpg
    wrong "End the name in .xcm" record -o a.json
    wrong "End the name in .data" profile -o a.csv
    [[ -z $(ls -A) ]]
    "$XCMISS" report "$recording" -o a.log
    grep -q MPKI a.log
}

@test "an option of perf stat or xentop gets our equivalent or the reason" {
    wrong "-p is an option of perf stat: Xen sees no processes" stat -p 1234
    wrong "-C is an option of perf stat: a vCPU moves" stat -aC0
    wrong "--timeout is an option of perf stat: stop with -d" stat --timeout=100
    wrong "--duration needs SECONDS. For perf stat's -d: name more events" stat -d -- true
    wrong "For perf stat's -d" stat -ddd -- true
    wrong "-n is an option of xentop" top -bn
    wrong "--vbds is an option of xentop" top --vbds
}

@test "no option in perf stat's own help is sent to our --help" {
    perf stat -h 2>&1 | sed -nE 's/^ +((-.), )?(--[a-z-]+).*/\2 \3/p' | xargs -n1 printf '%s\n' >theirs
    (($(wc -l <theirs) > 50))
    while read -r option; do
        "$XCMISS" stat "$option" --no-such-option 2>&1 || true
    done <theirs >answers
    run ! grep -P "there is no option '(?!--no-such-option)" answers
}

@test "stat refuses options that do not go together" {
    wrong "either -I or -r" stat -I 100 -r 3 -d 1
    wrong "-r needs runs that end" stat -r 3
    wrong "the least is 1ms" stat -I 0.5
    wrong "not JSON" stat -x, -o a.json
}
