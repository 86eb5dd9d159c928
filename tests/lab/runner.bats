#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# tools/lab/run hands back a script's output, files and status, and always ends.

load lab

setup_file() {
    export FILES="$BATS_FILE_TMPDIR/a folder, with 'quotes'"
    mkdir -p "$FILES/in/sub folder"
    echo payload >"$FILES/in/sub folder/file"
    lab_run --build-only
    lab_run --in "$FILES/in" --out "$FILES/out" --xen-args sched=credit2 --cpu amd \
        "$BATS_TEST_DIRNAME/runner.sh" "it's one" two >"$FILES/stdout" 2>"$FILES/stderr" ||
        echo $? >"$FILES/status"
}

@test "the script's status, output and errors come back apart, with no boot messages" {
    [ "$(cat "$FILES/stderr")" = "to stderr" ]
    [ "$(cat "$FILES/stdout")" = "[it's one][two]" ]
    [ "$(cat "$FILES/status")" = 42 ]
}

@test "/in and /out carry files, and the console is saved" {
    cmp "$FILES/in/sub folder/file" "$FILES/out/sub folder/file"
    grep -q 'Xen version' "$FILES/out/console.log"
    lab_console_is_clean "$FILES/out/console.log"
}

@test "--xen-args wins over the default boot line" {
    grep -Eq '^xen_scheduler +: credit2$' "$FILES/out/info"
}

@test "su drops root" {
    [ "$(cat "$FILES/out/user")" = 1000 ]
}

@test "PV and PVH guests make their passes on each vCPU, under any name" {
    grep -q '^passes=3 loads=98304 ' "$FILES/out/pv"
    grep -q '^passes=2 loads=32768 ' "$FILES/out/pvh"
    grep -qF 'a "b", c/d\e ' "$FILES/out/list"
}

@test "a panic ends the run at once with the console's last lines, even with noreboot" {
    run -1 lab_run --xen-args "noreboot dom0_mem=1M" --out "$BATS_TEST_TMPDIR" /dev/null
    [[ $output == *"Panic on CPU 0"*"crashed or shut down"* ]]
    run -1 lab_console_is_clean "$BATS_TEST_TMPDIR/console.log"
}

@test "a hang ends at the time-out, and leaves no emulator and no files" {
    mkdir "$BATS_TEST_TMPDIR/tmp"
    TMPDIR=$BATS_TEST_TMPDIR/tmp run -1 lab_run --timeout 3 --clock real <<<"sleep 1000"
    [[ $output == *"last lines"*"timed out after 3 seconds"* ]]
    [ -z "$(find /proc/[0-9]*/cwd -maxdepth 0 -lname "$BATS_TEST_TMPDIR/*" 2>/dev/null)" ]
    rmdir "$BATS_TEST_TMPDIR/tmp"
}

@test "the emulator dies with a runner that is killed" {
    lab_emulator_dies_with_runner --xen none --clock real <<<"sleep 1000"
}

@test "wrong usage is refused with status 2" {
    run -2 lab_run --cpus 0 /dev/null
    [[ $output == *"number of CPUs"* ]]
    run -2 lab_run --in /no/such/folder /dev/null
    [[ $output == *"no folder"* ]]
    run -2 lab_run /no/such/script
    [[ $output == *"cannot read the script"* ]]
    run -2 lab_run --xen /no/such/xen /dev/null
    [[ $output == *"no file"* ]]
    run -2 lab_run --clock fast /dev/null
    [[ $output == *"model or real"* ]]
    run -2 lab_run --seed -1 /dev/null
    [[ $output == *"whole number"* ]]
    run -2 lab_run --cpu z80 /dev/null
    [[ $output == *"unknown CPU"* ]]
}

@test "lab_assert takes only true for an answer" {
    local file=$BATS_TEST_TMPDIR/run.json
    echo '{"domains": [{"name": "a", "n": 100}], "none": []}' >"$file"
    assert_json "$file" 'domain("a").n | near(101; 0.01)'
    run -1 assert_json "$file" 'domain("a").n | near(102; 0.01)'
    run -1 assert_json "$file" 'domain("b").n == null'
    run -1 assert_json "$file" '.none[] | true'
    run -1 assert_json "$file" 'false, true'
    run -1 assert_json "$file" '.domains'
}
