# SPDX-License-Identifier: GPL-2.0-or-later
# The command lines of top, stat and trace, where there is no Xen.

bats_require_minimum_version 1.5.0

setup() { cd "$BATS_TEST_TMPDIR" || return; }

need_no_xen() { [[ ! -e /sys/hypervisor/type && ! -e /dev/xen ]] || skip "this machine runs Xen"; }

# wrong TEXT ARGUMENT...: the usage is refused with TEXT.
wrong() {
    run -2 "$XCMISS" "${@:2}"
    [[ $output == "xcmiss: "*"$1"* ]]
}

@test "--help needs no Xen, and fits a terminal" {
    for command in top stat trace; do
        run -0 "$XCMISS" $command --help
        [[ $output == "Usage: xcmiss $command "*"--domain GLOB"* ]]
        (($(wc -L <<<"$output") <= 80))
    done
}

@test "wrong usage is named, with status 2" {
    wrong "no option '--colour'" top --colour
    wrong "no option '-x'" trace -x
    wrong "--delay needs SECONDS" top -d
    wrong "--batch takes no value" top --batch=yes
    wrong "'1,5' is not a time" top -d 1,5
    wrong "above 0" stat -d 0
    wrong "the least is 1ms" top -d 10us
    wrong "'-3' is not a whole number" top -i -3
    wrong "'html' is not one of text|json|csv" stat --format html
    wrong "'cpu' is not one of domain|vcpu" top --by cpu
    wrong "--output is given twice" stat -o a -o b
    wrong "either -d or a command" stat -d 1 -- true
    wrong "put '--' before a command" stat ls -l
    wrong "a command must follow" stat --
}

@test "an argument stays text in a message" {
    wrong '\x1b[2J' top -d $'\033[2J'
}

@test "without Xen each command says so, runs nothing and leaves no file" {
    need_no_xen
    for arguments in "top -bi2 -d.5" "top --format prometheus" "stat" "trace -d 10ms"; do
        # shellcheck disable=SC2086 # several words
        run -1 "$XCMISS" $arguments -o out
        [[ $output == *"not a Xen dom0"*"make demo"* ]]
    done
    run -1 "$XCMISS" stat -- touch ran
    [[ -z $(ls) ]]
}

@test "stat refuses a file that it would replace or cannot write, before it measures" {
    need_no_xen
    echo precious >run.json
    run -1 "$XCMISS" stat -o run.json
    [[ $output == *"run.json exists"*--force* ]]
    run -1 "$XCMISS" stat -o run.json --force
    [[ $(<run.json) == precious ]]
    run -1 "$XCMISS" stat -o nowhere/run.json
    [[ $output == *"cannot write to nowhere/run.json"* ]]
}
