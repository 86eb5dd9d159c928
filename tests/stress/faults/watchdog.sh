# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# shellcheck source=common.sh
. /in/common.sh

nmis() { xl debug-keys n && xl dmesg | sed -n 's/^(XEN) *0\t *\([0-9]*\)$/\1/p' | tail -n 1; }

prepare() { start_crowd; }

# Counter 0 belongs to the watchdog, and bringing a CPU up clears its neighbours.
disturb() {
    xen-hptool cpu-offline 1
    xen-hptool cpu-online 1
    sweep sweeper
    first=$(nmis)
    guest start busy stream cpus=0
    # It ticks after each second that a CPU is busy.
    sleep 1.2
    [ "$(nmis)" != "$first" ] || { echo "the watchdog has stopped" >&2 && exit 1; }
}

watch
