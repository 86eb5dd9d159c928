# SPDX-License-Identifier: GPL-2.0-or-later
# The figures of `xcmiss compare` put each value where their axes say it is.
# shellcheck disable=SC2016 # jq expands the variables

load compare

# x_of LABEL and y_of LABEL: where the last such tick of figure.svg lies, across or up.
x_of() { sed -n "s/^<text x=\"\([0-9.]*\)\".*\"middle\".*>$1<.*/\1/p" figure.svg | tail -n 1; }
y_of() { sed -n "s/^<text .* y=\"\([0-9.]*\)\".*\"end\".*>$1<.*/\1/p" figure.svg | tail -n 1; }

# has_dot X Y: a label's baseline lies 3.7 below its tick.
has_dot() {
    awk -F '"' -v x="$1" -v y="$2" '/^<circle/ && ($2 - x) ^ 2 < 1 && ($4 + 3.7 - y) ^ 2 < 1 { found = 1 }
        END { exit !found }' figure.svg
}

@test "figures: a ratio's dot is where the axis has it" {
    side a "100000 102000 98000"
    side b "60000 61200 58800"
    "$XCMISS" compare a b --metric llc-misses -o figure.svg
    [[ $(grep -c "<circle cx=\"$(x_of 0.6)\"" figure.svg) == 2 ]]
}

@test "figures: a ratio with no interval is hollow, on a dotted line across the axis" {
    two_sides
    "$XCMISS" compare a b -o figure.svg
    run -1 grep -E 'dasharray|<circle.*#fff' figure.svg
    "$XCMISS" compare a/0.json b -o figure.svg --force
    grep dasharray figure.svg
    grep '<circle.*#fff' figure.svg
    run -1 grep -i 'folder\|needs' figure.svg
}

@test "figures: values has a point for each run" {
    side a "1800000 3600000 5400000"
    side b "7200000 9000000 7200000 9000000"
    "$XCMISS" compare a b --figure values -o figure.svg
    for mpki in 2 4 6 8 10; do
        grep "<circle cx=\"$(x_of $mpki)\".*r=\"1.6\"" figure.svg
    done
    [[ $(grep -c 'r="1.6"' figure.svg) == 7 ]]
}

@test "figures: a sweep is a curve over its values, with latency under the misses" {
    slice_sweep
    "$XCMISS" compare sweep -o figure.svg
    [[ $(<figure.svg) == *'>MPKI<'*'>p99 latency (ms)<'*'>time slice (ms)<'* ]]
    "$XCMISS" compare sweep --metric latency-p99 -o figure.svg --force
    has_dot "$(x_of 2)" "$(y_of 2)"
    run -1 has_dot "$(x_of 5)" "$(y_of 2)"
    two_sides
    refused 1 'do not come from a sweep' a b --figure sweep -o none.svg
    [[ ! -e none.svg ]]
}

@test "figures: the trade-off has a named point for each variant" {
    side a "9000000 9000001" 'p99(2e6)'
    side b "3600000 3600001" 'p99(8e6)'
    "$XCMISS" compare a b --figure tradeoff -o figure.svg
    has_dot "$(x_of 2)" "$(y_of 10)"
    grep '>a<' figure.svg
    grep '>b<' figure.svg
    two_sides
    refused 1 'no latency' a b --figure tradeoff -o none.svg
}

@test "figures: each is well-formed and names the CPU, and the page has them all" {
    local figure
    slice_sweep
    for figure in ratios values sweep tradeoff; do
        "$XCMISS" compare sweep --figure $figure -o $figure.svg
        /usr/bin/python3 -c 'import sys, xml.dom.minidom; xml.dom.minidom.parse(sys.argv[1])' $figure.svg
        grep 'Emulated PMU' $figure.svg
        run -1 grep -Ew 'nan|inf' $figure.svg
    done
    [[ $("$XCMISS" compare sweep --format html | grep -c '^<svg') == 4 ]]
    refused 2 '.svg, .pdf or .png' sweep --figure sweep
}

@test "figures: zeros, gaps and one run leave no stray numbers" {
    local figure
    side a "0 0 0" 'paired | p99(0) | .experiment.sweep = {name: "s", value: "x"} | guest("db")'
    side b "5" 'paired | p99(1e6) | .experiment.sweep = {name: "s", value: "y"}'
    for figure in ratios values sweep tradeoff; do
        "$XCMISS" compare a b --figure $figure --metric mpki,latency-p99 -o $figure.svg
        run -1 grep -Ei 'nan|inf' $figure.svg
    done
}

@test "figures: PDF and PNG are what their names say, or name the package that they need" {
    two_sides
    "$XCMISS" compare a b -o figure.pdf
    "$XCMISS" compare a b -o figure.png
    [[ $(head -c 5 figure.pdf) == %PDF- && $(head -c 4 figure.png | tail -c 3) == PNG ]]
    run -1 env PATH=/nowhere "$XCMISS" compare a b -o other.pdf
    [[ $output == *librsvg2-bin* && ! -e other.pdf ]]
}
