# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# shellcheck source=common.sh
. /in/common.sh

prepare() { start_crowd; }
disturb() { sweep sweeper; }

watch
