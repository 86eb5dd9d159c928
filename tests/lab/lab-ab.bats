#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# tools/lab/ab boots a machine for each boot option, resumes, and repeats a run from its seed.
# shellcheck disable=SC2016 # jq's variables
load lab

lab_ab() {
    "$LAB_ROOT/tools/lab/ab" "$@" --xen-release "${XEN_RELEASE:-4.17}" --xen "${LAB_XEN:-patched}" \
        --xen-args dom0_max_vcpus=1 3>&-
}

setup_file() {
    [[ -z ${LAB_REUSE-} ]] || return 0
    rm -rf "${LAB_RESULTS:?}"/*
    cd "$LAB_RESULTS" || return
    echo 7 >answer
    echo 'sleep 0.05; cat answer' >bench.sh
    cat >x.ini <<'END'
[experiment]
pairs = 1
setup = guest start web stream cpus=1
[variant slice]
sweep = 2, 5
xen-args = sched_credit_tslice_ms=$XCMISS_VALUE
[workload bench]
domain = web
run = sh bench.sh
score = (\d+)
better = higher
END
    lab_ab x.ini -o runs >first.out
    mv runs/slice-5/001.json first.json
    lab_ab x.ini -o runs 2>resumed.err
}

setup() { cd "$LAB_RESULTS" || return; }

@test "each run has its variant's boot option, and the files beside the experiment's" {
    for value in 2 5; do
        assert_json runs/slice-$value/001.json --argjson value $value --slurpfile state runs/ab-state.json \
            '.host.pools[0].settings.timeslice_ms == $value and .experiment.scores[0].value == 7
            and .experiment.id == $state[0].id'
    done
    grep -q slice-5 first.out
    grep -q slice-5 runs/ab-result.txt
}

@test "resuming makes only the missing run, and that comes out as before" {
    grep -q 'resuming: 1 of 2 runs are done' resumed.err
    [ "$(grep -c 'run . of 2 done' resumed.err)" = 1 ]
    cmp first.json runs/slice-5/001.json
}

@test "runs from another machine are not added" {
    cp -r runs "$BATS_TEST_TMPDIR"
    rm "$BATS_TEST_TMPDIR/runs/slice-2/001.json"
    run -1 lab_ab "$BATS_TEST_TMPDIR/runs" --cpu amd
    [[ $output == *"made with other options"* ]]
}
