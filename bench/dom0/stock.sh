# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Unpatched Xen: a switch alone and under xentrace, and a trace for xenalyze.
# shellcheck source=common.sh
. /in/common.sh

# Buffers this large lose nothing. A lost record would cost less than a kept one.
PAGES=2048

# shellcheck disable=SC2317 # step calls it
window_under_xentrace() {
    xentrace -D -S "$PAGES" -e "$2" -T 60 "/tmp/$1" &
    local tracer=$! result=0
    while [ ! -s "/tmp/$1" ] && kill -0 "$tracer"; do sleep 0.01; done
    /in/window "$1" "$WINDOW_MS" || result=1
    kill "$tracer" && wait "$tracer" && rm "/tmp/$1" && return "$result"
}

# The guests are paused at both ends, or xenalyze would stop at the seam where the file is repeated.
# shellcheck disable=SC2317 # step calls it
trace_mixed() {
    xentrace -D -S "$PAGES" -e 0x2f000 mixed.xentrace &
    sleep 0.2
    mixed unpause && sleep 1 && mixed pause || return
    kill -INT $!
    wait $!
}

step start_pair pair 1
step /in/window stock $WINDOW_MS
step window_under_xentrace xentrace-runstates 0x21000
step window_under_xentrace xentrace-all 0x2f000
step each destroy pair-a pair-b

step create_mixed
step trace_mixed

finish
