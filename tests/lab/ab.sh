#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Experiments on two guests that share a CPU, and that each fit in the cache but not together.
set -eu
cd /out

# ab NAME OPTION...: runs NAME.ini, and keeps what it printed and its status.
ab() {
    name=$1 status=0
    shift
    xcmiss ab "$name.ini" -o "$name" "$@" >"$name.out" 2>>"$name.err" || status=$?
    echo $status >>"$name.status"
}

settings() { xl sched-credit && xl vcpu-list web | awk '{ print $7, $9 }'; }

guest start left stream size=1400K cpus=1
guest start right stream size=1400K cpus=1
guest start web sleep ms=100
xl sched-credit -s -t 20
settings >settings.before

cat >slice.ini <<'END'
    [experiment]
    pairs = 6
    warmup = 30ms
    duration = 120ms
    scheduler = credit
    record = yes
    [variant base]
    setup = xl sched-credit -s -t 30
    [variant short-slice]
    setup = xl sched-credit -s -t 1
END
ab slice --format json
sed 's/pairs = 6/pairs = 4/; /record/d' slice.ini >aa.ini
ab aa --aa --format json
xl pause left
xl pause right

# The first run of 'heavy' prints no score. The second time round, all is well.
cat >scored.ini <<'END'
[experiment]
pairs = 2
timeout = 60s
[variant plain]
[variant heavy]
setup = xl sched-credit -d web -w 512; xl vcpu-pin web 0 1 1 # both are put back
[workload web]
domain = web
run = read -r line <ready; echo "$XCMISS_VARIANT" >>made; \
      [ "$XCMISS_VARIANT" = plain ] || [ -e warm ] || \
      { : >warm; echo cold start; exit; }; echo "${XCMISS_PAIR}00.5 requests/s"
score = ([0-9.]+) requests/s
better = higher
[workload noise]
run = sleep 1000 & echo $! >>noise.pids; echo >ready; wait
background = yes
END
mkfifo ready
ab scored
ab scored
rm ready
sed -i 's/512/513/' scored.ini
ab scored

cat >stopped.ini <<'END'
[experiment]
pairs = 1
[variant plain]
[variant changed]
setup = xl sched-credit -s -t 5; xl sched-credit -d web -w 100
teardown = echo >>torn-down
[workload slow]
run = [ "$XCMISS_VARIANT" = plain ] || [ -e hurry ] || { echo $$ >>noise.pids; : >begun; sleep 1000; }
END
for signal in INT KILL; do
    xcmiss ab stopped.ini -o stopped 2>"stopped.$signal.err" &
    until [ -e begun ]; do
        kill -0 $!
        sleep 0.2
    done
    rm begun
    [ $signal = KILL ] || ab stopped
    # The administrator, meanwhile.
    [ $signal = KILL ] || xl sched-credit -d right -w 300
    kill -$signal $!
    wait $! || true
    xl sched-credit -d right >"right.$signal"
    xl sched-credit -d right -w 256
    settings >"settings.$signal"
done

# The four events would take every general counter, if ab let go of its own between two runs.
cat >spoiled.ini <<'END'
[experiment]
pairs = 1
[variant good]
setup = ! xcmiss stat -d 10ms -e r01c4,r02c4,r04c4,r08c4
[variant paused]
teardown = xl unpause web || true
[variant stalled]
[variant destroyed]
setup = xl rename web kept; guest start web sleep ms=100
teardown = xl rename kept web
[workload w]
domain = web
run = case $XCMISS_VARIANT in \
      paused) xl pause web; sleep 0.3 ;; \
      stalled) kill -STOP $PPID; sleep 3; kill -CONT $PPID ;; \
      destroyed) xl destroy web; sleep 2 ;; \
      esac
END
ab spoiled

cat >spread.ini <<'END'
[experiment]
pairs = 1
duration = 20ms
events = llc-misses, llc-references, l2-misses, branches, branch-misses, cycles:k
[variant a]
END
ab spread --aa

: >hurry
ab stopped

# A folder from 0.1.0 that lacks a run. Only its Xen is to differ from this host's.
cp -r /in/v1-experiment old
cp old/experiment.ini old.ini
jq --arg line "$(xl info xen_commandline)" '.xen.boot_line = $line' /in/v1-experiment/ab-state.json >old/ab-state.json
xl sched-credit -s -t 30
ab old --format json
xl sched-credit -s -t 20

cat >wrong.ini <<'END'
[experiment]
duration = 100ms
scheduler = credit2
[variant a]
END
ab wrong --aa

settings >settings.after
while read -r pid; do [ ! -e "/proc/$pid" ] || echo "$pid"; done <noise.pids >survivors
