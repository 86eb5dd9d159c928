# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The boots. Each leaves raw data in $DATA/NAME, with the symbols of the Xen that ran.

# boot NAME patched|stock [OPTION...]: runs dom0/NAME.sh.
boot() {
    local out=$DATA/$1 in=$WORK/in build=() xen
    [[ $2 == patched ]] || build=(--stock)
    xen=$("$ROOT/tools/xen/build" "${build[@]}")
    begin_part "$1" "Booting the lab: $1"
    mkdir -p "$in"
    cp "$BENCH/dom0/common.sh" "$in"
    "$ROOT/tools/lab/cc" --xen-release 4.17 -o "$in/window" "$BENCH/dom0/window.c"
    nm -n "$xen/xen-syms" >"$out/xen.symbols"
    "$ROOT/tools/lab/run" --xen "$xen" --in "$in" --out "$out" "${@:3}" \
        --xen-args 'dom0_max_vcpus=1 dom0_vcpus_pin sched_ratelimit_us=0' "$BENCH/dom0/$1.sh" >&2
    end_part "$1"
}

part_stock() { boot stock stock; }
part_patched() { boot patched patched; }
part_crowd() { boot crowd patched --cpus 8; }
