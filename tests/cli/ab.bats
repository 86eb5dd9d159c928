#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What xcmiss ab does before it needs Xen.
bats_require_minimum_version 1.5.0

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >x.ini <<'END'
    [experiment]
    pairs = 10
    warmup = 2s
    [variant base]
    setup = touch ran
    [variant short-slice]
    setup = xl sched-credit -s -t 1
    [workload web]
    domain = web1
    run = ssh web1 ./bench
    score = ([0-9.]+) requests/s
    better = higher
END
}

@test "--dry-run shows the plan and its duration, and does nothing" {
    run -0 "$XCMISS" ab x.ini -o runs --dry-run
    [[ $output == *"20 runs take 40 s, plus"* ]]
    [ "$(grep -cE '^  pair [0-9]+ +(base, short-slice|short-slice, base)$' <<<"$output")" = 10 ]
    [ "$(ls)" = x.ini ]
}

@test "a seed fixes the order" {
    sed -i 's/pairs = 10/seed = 5/' x.ini
    "$XCMISS" ab x.ini --dry-run >first
    "$XCMISS" ab x.ini --dry-run | cmp - first
}

@test "a typo names its line and the nearest key" {
    sed -i s/warmup/warmpu/ x.ini
    run -1 "$XCMISS" ab x.ini --dry-run
    [[ $output == *"x.ini, line 3: "*"did you mean 'warmup'?" ]]
}

@test "the plan counts the reboots" {
    mkdir build
    touch build/xen.gz
    echo 0123456789abcdef >build/build-id
    sed -i 's/pairs = 10/xen = build/' x.ini
    run -0 "$XCMISS" ab x.ini --dry-run
    [[ $output == *"21 reboots"* ]]
}

@test "--dry-run finds what would fail later" {
    refused() {
        sed "$1" x.ini >bad.ini
        run -1 "$XCMISS" ab bad.ini --dry-run
        [[ $output == *"$2"* ]]
    }
    refused 's/pairs = 10/events = cycles, llc-mises/' "cannot count 'llc-mises'"
    refused 's/pairs = 10/scheduler = credti/' "the scheduler 'credti', which Xen does not have"
    refused 's/pairs = 10/xen-args = sched=credti/' "sched=credti, which Xen would ignore"
    refused 's/pairs = 10/xen-args = sched=credit2\nscheduler = credit/' "would boot with credit2"
    refused 's/pairs = 10/primary = web1:score, web1:mkpi/' "'web1:mkpi' names no metric"
    refused 's/touch ran/touch "ran/' "the command 'touch \"ran' cannot run"
}

@test "a folder keeps the file and its builds, and needs neither to run again" {
    mkdir build
    echo 0123456789abcdef | tee build/{xen.gz,build-id,config,origin,changes.patch,xen-syms}
    sed -i 's/pairs = 10/xen = build/' x.ini
    "$XCMISS" ab x.ini -o runs --prepare | jq -c '[.missing[].variant]' >first
    cmp x.ini runs/ab-source/experiment.ini
    [ "$(cd runs/ab-source/ab-builds/0123456789abcdef && echo *)" = "build-id changes.patch config origin xen.gz" ]
    rm -r x.ini build
    "$XCMISS" ab runs -o again --prepare | jq -c '[.missing[].variant]' | cmp - first
    diff -r runs/ab-source again/ab-source
}

@test "two builds that differ in more than the patch are refused, with the cure" {
    for name in base mine; do
        mkdir $name
        sha1sum <<<$name | cut -c1-40 | tee $name/{xen.gz,build-id}
    done
    printf '[experiment]\nduration = 1s\n[variant a]\nxen = base\n[variant b]\nxen = mine\n' >x.ini
    printf '%s\n' "Base: Debian's xen (4.17.1)" 'Series: 1-count (aa)' 'Series: 2-credit (bb)' 'Compiler: gcc 12' \
        >base/origin
    with_origin() { sed "$1" base/origin >mine/origin && "$XCMISS" ab x.ini --dry-run; }
    run -0 with_origin '1a Patch: my.patch'
    run -1 with_origin '/credit/d'
    [[ $output == *NO_CREDIT=1* ]]
    run -1 with_origin 's/aa/cc/'
    [[ $output == *"versions of xcmiss's patches"* ]]
    run -1 with_origin 's/gcc 12/gcc 14/'
    [[ $output == *'gcc 14'*'gcc 12'* ]]
    run -1 with_origin 's/4.17.1/4.17.2/'
    [[ $output == *'[variant b] and [variant a]'*4.17.2*4.17.1*"build both again with 'make xen'"* ]]
    sed -i '1a mixed-sources = yes' x.ini
    run -0 with_origin 's/4.17.1/4.17.2/'
}

@test "wrong usage has status 2" {
    run -2 "$XCMISS" ab
    run -2 "$XCMISS" ab x.ini
    run -2 "$XCMISS" ab x.ini --dry-run --format nonsense
}

@test "the guide's experiment files are valid" {
    awk '/^```ini/ { file = "guide" ++n ".ini"; next } /^```/ { file = "" } file { print >file }' \
        "$BATS_TEST_DIRNAME/../../docs/ab.md"
    for name in base mine; do
        mkdir -p build/xen/$name
        touch build/xen/$name/xen.gz
        sha1sum <<<$name | cut -c1-40 >build/xen/$name/build-id
    done
    for file in guide*.ini; do "$XCMISS" ab "$file" --dry-run; done
}

@test "the man page has every key, under its section" {
    local page=$BATS_TEST_DIRNAME/../../docs/man/xcmiss-ab.roff section key count=0
    for section in experiment "variant NAME" "workload NAME"; do
        printf '[%s]\nzzzzzz = 1\n' "$section" >bad.ini
        run -1 "$XCMISS" ab bad.ini --dry-run
        tr -d '\134' <"$page" | sed -n "/^\.SS \[$section\]/,/^\.S/p" >section.roff
        for key in $(tr -d , <<<"${output#* takes }"); do
            grep -qE "^\.B (.* )?$key(,|$)" section.roff
            ((++count))
        done
    done
    ((count > 20))
}
