# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# shellcheck source=common.sh
. /in/common.sh

prepare() { start_crowd; }

disturb() {
    xen-hptool cpu-offline 1
    xen-hptool cpu-online 1
    sweep sweeper
}

watch
