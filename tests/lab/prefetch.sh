# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Counts sweeps of 524,288 lines on a host with two nodes: with the prefetcher on, and then from
# near and from far memory.
set -e
cd /out

# sweep NAME SETTINGS [OPTION...]: a guest's whole life.
sweep() {
    local name=$1
    # shellcheck disable=SC2086 # several words
    guest start "$name" stream $2 paused=1
    shift 2
    xcmiss stat "$@" -o "$name.json" -- sh -c "xl unpause $name && guest wait $name" 2>"$name.err"
}

lab-model prefetch on
sweep prefetched 'size=8M passes=4 cpus=0'
sweep demanded 'size=8M passes=4 cpus=0' -e llc-load-misses
# This one fits the last level, so after one pass its lines are prefetched from there.
sweep resident 'size=1M passes=32 cpus=0' -e llc-references,llc-misses,l2-misses
xcmiss doctor --format json >prefetch-doctor.json || true
lab-model prefetch off

if xcmiss list --format csv dram-loads | grep -q '^remote.*,r[0-9a-f]'; then
    sweep near 'size=8M passes=4 cpus=0 node=0' -e local-dram-loads,remote-dram-loads
    sweep far 'size=8M passes=4 cpus=0 node=1' -e node-loads,node-load-misses
fi
