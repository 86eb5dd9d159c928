# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The harness of the lab tests. A file boots in setup_file, its dom0 script writes to /out, and its
# tests examine those files on this machine. docs/development.md has an example.
#
#   XEN_RELEASE  the release to boot (4.17)
#   LAB_XEN      the build to boot, as for --xen (patched)
#   LAB_CPUS     what lab_boot_each boots (intel amd)
#   LAB_SANITIZE if set, dom0's xcmiss runs under ASan and UBSan (Xen 4.17 only)
#   LAB_REUSE    if set, examine the last results again and boot only for those that are missing

bats_require_minimum_version 1.5.0

LAB_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
LAB_RESULTS=$LAB_ROOT/build/lab/${XEN_RELEASE:-4.17}/$(basename "$BATS_TEST_FILENAME" .bats)
# Every boot of this file finds this folder at /in, unless it has an --in of its own.
LAB_IN=$BATS_FILE_TMPDIR/in
mkdir -p "$LAB_IN" "$LAB_RESULTS"
cp "$LAB_ROOT/tests/lab/capture.sh" "$LAB_IN"
# In real seconds. It only ends a hang, so it is far above what any boot needs on a loaded machine.
LAB_TIMEOUT=1800
# shellcheck disable=SC2034 # for the tests of upgrades
RELEASE_0_1_0=b9b8d62

# lab_run [OPTION...] SCRIPT: tools/lab/run with the release and build under test. dom0 gets one
# vCPU, which is quicker to emulate; a test's own --xen-args can ask for more.
lab_run() {
    "$LAB_ROOT/tools/lab/run" --xen-release "${XEN_RELEASE:-4.17}" --xen "${LAB_XEN:-patched}" \
        --xen-args dom0_max_vcpus=1 --in "$LAB_IN" --timeout "$LAB_TIMEOUT" "$@" 3>&-
}

# lab_cc PROGRAM GCC_ARGUMENT...: compiles a C program that dom0 finds as /in/PROGRAM.
lab_cc() { "$LAB_ROOT/tools/lab/cc" -o "$LAB_IN/$1" "${@:2}"; }

# lab_cc_region PROGRAM FILE: the same, with the library for regions as pkg-config gives it.
lab_cc_region() {
    local flags
    lab_make region
    flags=$(PKG_CONFIG_PATH=$LAB_ROOT/build/region/lib/pkgconfig pkg-config --cflags --libs xcmiss-region)
    xargs "$LAB_ROOT/tools/lab/cc" -o "$LAB_IN/$1" "$2" <<<"$flags"
}

# lab_xen_with PATCH: prints the folder of a debug build with that patch, for LAB_XEN.
lab_xen_with() { "$LAB_ROOT/tools/xen/build" --release "${XEN_RELEASE:-4.17}" --debug --patch "$1" 3>&-; }

# lab_console_is_clean FILE: fails on any sign that Xen or dom0's kernel went wrong.
lab_console_is_clean() {
    local signs='^\(XEN\).*(Assertion |UBSAN|Panic on CPU|Xen (BUG|WARN) at|FATAL |Watchdog timer detects)'
    signs+='|Kernel panic|kernel BUG at|Oops:'
    if [[ ! -s $1 ]]; then
        echo "no console output in $1"
        return 1
    fi
    ! grep -aE -B2 -A30 -m1 "$signs" "$1"
}

# lab_make TARGET: test files run side by side, so they take turns at the build folder.
lab_make() { MAKEFLAGS='' flock "$LAB_ROOT/build/lab.lock" make -s -j"$(nproc)" -C "$LAB_ROOT" "$1"; }

# lab_sanitizers_are_quiet FOLDER: fails if ASan or UBSan has left a report there.
lab_sanitizers_are_quiet() { ! find "$1" -name 'sanitizer.*' -exec cat {} + | grep .; }

# lab_emulator_in FOLDER: succeeds while an emulator runs in a folder under that one.
lab_emulator_in() {
    find /proc/[0-9]*/cwd -maxdepth 0 -lname "$1/*" -execdir cat comm \; 2>/dev/null | grep -E 'qemu|bochs'
}

# lab_emulator_dies_with_runner OPTION...: kills tools/lab/run. Standard input is a script with no end.
lab_emulator_dies_with_runner() {
    TMPDIR=$BATS_TEST_TMPDIR "$LAB_ROOT/tools/lab/run" --xcmiss none \
        --xen-release "${XEN_RELEASE:-4.17}" "$@" <&0 3>&- &
    local runner=$! deadline
    until lab_emulator_in "$BATS_TEST_TMPDIR"; do
        kill -0 "$runner"
        sleep 0.1
    done
    kill -KILL "$runner"
    deadline=$((SECONDS + LAB_TIMEOUT / 10))
    while lab_emulator_in "$BATS_TEST_TMPDIR" && ((SECONDS < deadline)); do
        sleep 0.1
    done
    run -1 lab_emulator_in "$BATS_TEST_TMPDIR"
}

# lab_boot NAME SCRIPT [OPTION...]: boots and runs SCRIPT, a path from the test file's folder. The
# results land in $LAB_RESULTS/NAME, with the script's `stdout` and `stderr`. Fails unless the
# script succeeds, the console is clean and no sanitizer reports.
lab_boot() {
    local out=$LAB_RESULTS/$1 script=$2 status=0 options=()
    [[ $script == /* ]] || script=$BATS_TEST_DIRNAME/$script
    [[ -z ${LAB_REUSE-} || ! -e $out/.passed ]] || return 0
    rm -rf "$out"
    mkdir -p "$out"
    if [[ ${LAB_SANITIZE-} ]]; then
        lab_make build/sanitized/xcmiss || return
        # Linux puts what it does not know on its boot line into init's environment.
        options=(--xcmiss "$LAB_ROOT/build/sanitized/xcmiss"
            --dom0-args "ASAN_OPTIONS=log_path=/out/sanitizer UBSAN_OPTIONS=log_path=/out/sanitizer")
    fi
    lab_run --out "$out" "${options[@]}" "${@:3}" "$script" >"$out/stdout" 2>"$out/stderr" || status=$?
    lab_sanitizers_are_quiet "$out" || return
    if ((status)); then
        tail -n 70 "$out/stdout" "$out/stderr"
        echo "boot '$1' ended with status $status; its files are in $out"
        return 1
    fi
    lab_console_is_clean "$out/console.log" || return
    touch "$out/.passed"
}

# lab_boot_each NAME SCRIPT [OPTION...]: one boot for each vendor, as NAME.intel and NAME.amd.
lab_boot_each() {
    local cpu
    for cpu in ${LAB_CPUS:-intel amd}; do
        lab_boot "$1.$cpu" "$2" --cpu "$cpu" "${@:3}" || return
    done
}

# lab_each NAME COMMAND...: runs COMMAND in the results folder of each boot of NAME. After
# lab_boot_each, $CPU is the vendor. Call it as a plain command, so that errors in COMMAND count.
lab_each() {
    local CPU
    if [[ -d $LAB_RESULTS/$1 ]]; then
        in_folder "$LAB_RESULTS/$1" "${@:2}"
        return
    fi
    for CPU in ${LAB_CPUS:-intel amd}; do
        in_folder "$LAB_RESULTS/$1.$CPU" "${@:2}"
    done
}

in_folder() (
    echo "in $1:"
    cd "$1" || exit
    "${@:2}"
)

# lab_assert NAME FILE [JQ_OPTION...] FILTER: for each boot of NAME, FILTER gives `true` at least
# once and nothing else. It may use near(EXPECTED; SHARE) and domain(NAME), and $cpu.
lab_assert() { lab_each "$1" assert_json "${@:2}"; }

# assert_json FILE [JQ_OPTION...] FILTER: the same for one file.
assert_json() {
    local results filter=${*: -1}
    # shellcheck disable=SC2016 # jq's variables
    local helpers='def near($expected; $share): (. - $expected | fabs) <= ($expected * $share | fabs);
        def domain($name): [.domains[] | select(.name == $name)]
            | if length == 1 then .[0] else error("\(length) domains are named \($name)") end;'

    if results=$(jq -c --arg cpu "${CPU-}" "${@:2:$#-2}" "$helpers $filter" "$1") &&
        [[ $(sort -u <<<"$results") == true ]]; then
        return 0
    fi
    printf '%s\ngave: %s\nfor %s:\n' "$filter" "${results:-nothing}" "$1"
    head -c 6000 "$1"
    return 1
}
