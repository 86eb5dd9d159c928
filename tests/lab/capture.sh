# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# For dom0 scripts that test a command's failure. They source it as /in/capture.sh.

# capture NAME COMMAND...: runs it once, into NAME.out, NAME.err and NAME.status.
capture() {
    local name=$1 status=0
    shift
    "$@" >"$name.out" 2>"$name.err" || status=$?
    echo $status >"$name.status"
}
