# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The boots. Each leaves raw data in $DATA/NAME, with the symbols of the Xen that ran.

# boot NAME patched|stock [OPTION...]: runs dom0/NAME.sh.
boot() {
    local out=$DATA/$1 in=$WORK/in build=() xen program
    [[ $2 == patched ]] || build=(--stock)
    say "==> Booting the lab: $1"
    xen=$("$ROOT/tools/xen/build" "${build[@]}")
    mkdir -p "$in"
    cp "$BENCH/dom0/common.sh" "$in"
    for program in window migrate; do
        "$ROOT/tools/lab/cc" --xen-release 4.17 -o "$in/$program" "$BENCH/dom0/$program.c"
    done
    nm -n "$xen/xen-syms" >"$out/xen.symbols"
    "$ROOT/tools/lab/run" --xen "$xen" --in "$in" --out "$out" "${@:3}" \
        --xen-args 'dom0_max_vcpus=1 dom0_vcpus_pin sched_ratelimit_us=0' "$BENCH/dom0/$1.sh" >&2
}

part_stock() { boot stock stock; }
part_patched() { boot patched patched; }
part_amd() { boot amd patched --cpu amd; }
part_always() { boot always patched --xen-args xcmiss=always; }
part_wide() { boot wide patched --cpu intel-unknown --cpus 3; }
part_observer() { boot observer patched; }
part_crowd() { boot crowd patched --cpus 8; }
