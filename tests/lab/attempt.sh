# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# For dom0 scripts whose commands may fail.

# attempt NAME COMMAND...: keeps its output and its status.
attempt() {
    local name=$1 status=0
    shift
    "$@" >"$name.out" 2>"$name.err" || status=$?
    echo $status >"$name.status"
}
