# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# shellcheck source=common.sh
. /in/common.sh

prepare() { start_crowd; }

disturb() {
    echo +5 >/sys/class/rtc/rtc0/wakealarm
    echo mem >/sys/power/state
    sweep sweeper
}

watch
