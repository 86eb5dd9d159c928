# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# shellcheck source=common.sh
. /in/common.sh

prepare() {
    xen-hptool cpu-offline 1
    start_crowd
    for scheduler in credit2 rtds null; do ready_sweep $scheduler; done
}

# Taking a CPU offline makes all the others run their idle vCPU afresh. Without that, Xen writes to
# freed memory when the pool loses its CPU: docs/status.md.
destroy_pool() {
    xen-hptool cpu-offline 2
    xen-hptool cpu-online 2
    xl cpupool-destroy "$1"
}

# CPU 1 was offline when counting began, and leaves a gap in the numbers.
disturb() {
    xen-hptool cpu-offline 2
    xen-hptool cpu-online 2
    xen-hptool cpu-online 1
    xl cpupool-cpu-remove Pool-0 3
    for scheduler in credit2 null rtds; do
        xl cpupool-create "name='$scheduler'" "sched='$scheduler'" "cpus=['3']"
        xl cpupool-migrate streamer $scheduler
        xcmiss trace -e $EVENTS -d 0.2 --domain streamer --format json >trace-$scheduler.json
        xl cpupool-migrate streamer Pool-0
        xl cpupool-migrate $scheduler $scheduler
        sweep $scheduler
        # Xen 4.17, patched or not, crashes on taking the last CPU from an RTDS pool.
        [ $scheduler = rtds ] || destroy_pool $scheduler
    done
    sweep sweeper
    xen-hptool cpu-offline 2
}

watch
