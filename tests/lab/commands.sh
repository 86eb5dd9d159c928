# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# dom0's part of commands.bats: each command that talks to Xen, once.
set -eu
cd /out
xl vcpu-pin 0 0 0
xl info xen_minor >minor

types=pv
if xl info virt_caps | grep -q hvm; then types='pv pvh'; fi
for type in $types; do guest start "$type" stream size=8M passes=2 type="$type" cpus=1 paused=1; done
guest start sleeper sleep size=256K ms=5 cpus=1

# On Zen 2 the default events would leave profile no counter.
events=cycles,instructions,llc-misses
# shellcheck disable=SC2016,SC2086 # the inner shell's variable; $types is several words
xcmiss stat -e $events --format json -o stat.json -- xcmiss record -e $events -o recording -- \
    xcmiss profile -e llc-misses -c 10007 -o perf.data --format json -- \
    sh -ec 'for name; do xl unpause $name; guest wait $name; done' - $types >profile.json
xcmiss report recording --format json >report.json
xcmiss top -d 0.05 -i 2 --format json >top.json
xcmiss trace -d 0.05 --format json >trace.json
xcmiss allow sleeper
xcmiss allow >allowed
xcmiss allow --revoke sleeper
xcmiss list --format json >list.json
xcmiss doctor --format json >doctor.json

cat >slices.ini <<'END'
[experiment]
pairs = 2
warmup = 10ms
duration = 50ms
[variant base]
[variant short]
setup = xl sched-credit -s -t 5
END
xcmiss ab slices.ini -o runs --format json >ab.json

# A crash on purpose, to show that a sanitizer's report would be found.
if [ "${ASAN_OPTIONS-}" ]; then
    # shellcheck disable=SC2016 # the inner shell's parent is xcmiss
    xcmiss stat -- sh -c 'kill -SEGV $PPID' &
    wait $! || mv "sanitizer.$!" provoked
fi
