#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# With --cpu intel-vmx, tools/lab/run keeps the promises that tests/lab/runner.bats checks for QEMU.

load ../lab/lab

vmx_run() { lab_run --cpu intel-vmx "$@"; }

setup_file() {
    export FILES="$BATS_FILE_TMPDIR/a folder, with 'quotes'"
    local run
    mkdir -p "$FILES/in"
    head -c 3M /dev/urandom >"$FILES/in/large"
    cat >"$FILES/script" <<'EOF'
printf '[%s]' "$@"
echo "to stderr" >/dev/stderr
cp /in/large /out
xcmiss stat -e instructions --format json -o /out/run.json -- guest run a spin passes=3 type=pvh >/dev/null
sleep 1000 &
exit 42
EOF
    vmx_run --build-only
    for run in 1 2; do
        vmx_run --in "$FILES/in" --out "$FILES/$run" "$FILES/script" "it's one" two \
            >"$FILES/stdout" 2>"$FILES/stderr" || echo $? >"$FILES/status"
    done
}

@test "the script's status, output, errors and files come back" {
    [ "$(cat "$FILES/stderr")" = "to stderr" ]
    [ "$(cat "$FILES/stdout")" = "[it's one][two]" ]
    [ "$(cat "$FILES/status")" = 42 ]
    cmp "$FILES/in/large" "$FILES/2/large"
}

@test "a second run gives the same counts and times" {
    assert_json "$FILES/1/run.json" 'domain("a").counts.instructions > 3e6'
    cmp "$FILES/1/run.json" "$FILES/2/run.json"
}

@test "a panic ends the run at once with the console's last lines, even with noreboot" {
    run -1 vmx_run --xen-args "noreboot dom0_mem=1M" /dev/null
    [[ $output == *"Panic on CPU 0"*"crashed or shut down"* ]]
}

@test "a hang ends at the time-out, and leaves no emulator and no files" {
    mkdir "$BATS_TEST_TMPDIR/tmp"
    TMPDIR=$BATS_TEST_TMPDIR/tmp run -1 vmx_run --timeout 3 <<<"while :; do :; done"
    [[ $output == *"last lines"*"timed out after 3 seconds"* ]]
    run -1 lab_emulator_in "$BATS_TEST_TMPDIR"
    rmdir "$BATS_TEST_TMPDIR/tmp"
}

@test "the emulator dies with a runner that is killed" {
    lab_emulator_dies_with_runner --cpu intel-vmx <<<"while :; do :; done"
}
