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

@test "compare: text and the page open with the answers, then the primary rows, then the rest" {
    local format
    two_sides
    for format in text markdown html; do
        run -0 "$XCMISS" compare a b --format $format
        [[ $output == *'s MPKI is 20% lower with b'*'Primary rows'*MPKI*'Other rows'*llc-misses*'Each variant'* ]]
    done
    [[ $("$XCMISS" compare a b | head -n 1) == "web1's MPKI is 20% lower with b: 0.0894, against 0.111 with a." ]]
}

@test "compare: several variants stand side by side" {
    slice_sweep
    run -0 "$XCMISS" compare sweep
    grep -E '^DOMAIN +METRIC +slice-1 +slice-2 +slice-5 +slice-10$' <<<"$output"
    grep -E '^ +ratio +0.500 +0.200 +0.100$' <<<"$output"
    grep -E '^web1 +llc-misses +1.00M +501k +-50% +200k +-80% +100k +-90%$' <<<"$output"
}

@test "compare: LaTeX has a label and the primary rows, and its parts come alone" {
    two_sides '.host.xen.build_id = "0123456789abcdef" + $side'
    "$XCMISS" compare a b -o table.tex
    grep -Fx '\caption{b against a.}' table.tex
    grep -Fx '\label{tab:b}' table.tex
    grep -F '\enspace MPKI & 0.111 & 0.0894 & 0.803 & $\downarrow$ & 0.780--0.826' table.tex
    run -1 grep -E 'llc-misses|0123456789|resizebox' table.tex

    "$XCMISS" compare a b --part tabular -o bare.tex
    diff bare.tex <(sed -n '/begin{tabular}/,/end{tabular}/p' table.tex)
    run -0 "$XCMISS" compare a b --part method --format latex
    [[ $output == 'Each variant was run 4 times'*"Welch's t"*'4\% for the 1 primary test and 1\% for the 5 others'* ]]
    refused 2 'is LaTeX' a b --part tabular -o x.csv
}

@test "compare: an existing file is replaced only with --force" {
    two_sides
    echo mine >table.tex
    refused 1 force a b -o table.tex
    [[ $(<table.tex) == mine ]]
    "$XCMISS" compare a b -o table.tex --force
    grep -F '\begin{tabular}' table.tex
}
