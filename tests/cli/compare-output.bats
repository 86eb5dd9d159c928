# SPDX-License-Identifier: GPL-2.0-or-later
# Every format of `xcmiss compare` has the same figures, names the CPU, and keeps names as text.
# shellcheck disable=SC2016 # the dollars are meant

load compare

@test "compare: every format has the ratio, the verdict and the CPU" {
    local format
    two_sides '.host.cpu.brand = "Emulated PMU"'
    for format in text json csv markdown latex svg html; do
        "$XCMISS" compare a b --format $format >result
        grep -E '0\.(803|8029)' result
        grep lower result
        grep 'Emulated PMU' result
    done
}

@test "compare: the CSV has a row per finding, or per run" {
    two_sides paired
    "$XCMISS" compare a b --metric llc-misses -o all.csv
    [[ $(cut -d, -f1-4,13-16 all.csv) == 'baseline,side,domain,metric,verdict,n_a,n_b,test
a,b,web1,llc-misses,lower,4,4,paired
a,b,(host),llc-misses,lower,4,4,paired' ]]
    "$XCMISS" compare a b --metric llc-misses,switches --by run -o runs.csv
    [[ $(head -n 1 runs.csv) == side,file,experiment,pair,run_seconds,domain,llc-misses,switches,cpu_brand ]]
    [[ $(grep -c ,web1, runs.csv) == 8 ]]
    grep -x 'b,b/2.json,e1,2,3,web1,79000,97,' runs.csv
}

@test "compare: names stay text" {
    local format
    NAME=$'=<script>&"\e[2J|\\input{x}$_' two_sides '.domains[0].name = env.NAME | .host.cpu.brand = env.NAME'
    mv b $'<script>\e\xff'
    for format in text json csv markdown latex svg html; do
        "$XCMISS" compare a '<'* --format $format -o $format 2>message
        run -1 grep $'\e' $format message
        iconv -f utf-8 -t utf-8 $format >/dev/null
    done
    run -1 grep '<script' svg html
    run -1 grep -E '(^|[^\\])<' markdown
    run -1 grep -F '\input{' latex
    run -1 grep -E '(^|,)"?=' csv
    /usr/bin/python3 -c 'import xml.dom.minidom; xml.dom.minidom.parse("svg")'
}

@test "compare: the figure puts the dot where the axis has the ratio" {
    side a "100000 102000 98000"
    side b "50000 51000 49000"
    "$XCMISS" compare a b --metric llc-misses -o figure.svg
    local tick
    tick=$(sed -n 's/^<text x="\([0-9.]*\)".*>0\.5<.*/\1/p' figure.svg)
    [[ $(grep -c "<circle cx=\"$tick\"" figure.svg) == 2 ]]
}

@test "compare: an existing file is replaced only with --force" {
    two_sides
    echo mine >table.tex
    refused 1 force a b -o table.tex
    [[ $(<table.tex) == mine ]]
    "$XCMISS" compare a b -o table.tex --force
    grep -F '\begin{tabular}' table.tex
}
