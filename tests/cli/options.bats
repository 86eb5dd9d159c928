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
