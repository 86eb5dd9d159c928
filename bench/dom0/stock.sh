# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Unpatched Xen: a switch alone and under xentrace, and a trace for xenalyze.
# shellcheck source=common.sh
. /in/common.sh

# Buffers this large lose nothing. A lost record would cost less than a kept one.
PAGES=2048
# A guest that yields so often tells how many instructions of its own a switch takes.
PASSES=10000

# under_xentrace MASK COMMAND...
# shellcheck disable=SC2317 # step calls it
under_xentrace() {
    xentrace -D -S "$PAGES" -e "$1" -T 60 /tmp/trace &
    local tracer=$! result=0
    shift
    while [ ! -s /tmp/trace ] && kill -0 "$tracer"; do sleep 0.01; done
    "$@" || result=1
    kill "$tracer" && wait "$tracer" && rm /tmp/trace && return "$result"
}

# shellcheck disable=SC2317 # step calls it
trace_mixed() {
    xentrace -D -S "$PAGES" -e 0x2f000 mixed.xentrace &
    sleep 0.2
    mixed unpause && sleep "$MIXED_SECONDS" && mixed pause || return
    kill -INT $!
    wait $!
}

step guest run single yield passes=$PASSES region=1
echo $PASSES >passes
step start_pair pair 1 region=0
step /in/window stock $WINDOW_MS
step under_xentrace 0x21000 /in/window xentrace-runstates $WINDOW_MS
step under_xentrace 0x2f000 /in/window xentrace-all $WINDOW_MS
step tally untraced 1
step under_xentrace 0x2f000 tally traced 1
step each destroy pair-a pair-b

step create_mixed
step trace_mixed

finish
