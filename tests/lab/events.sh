# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Counts guests that load 524,288 lines each, with every portable event, and then runs doctor.
set -e
cd /out

# count NAME EVENTS: a guest on each CPU, since a hybrid has a P-core and an E-core.
count() {
    guest start "$1-0" stream size=8M passes=4 cpus=0 paused=1
    guest start "$1-1" stream size=8M passes=4 cpus=1 paused=1
    xcmiss stat -e "$2" -o "$1.json" -- \
        sh -c "xl unpause $1-0 && xl unpause $1-1 && guest wait $1-0 $1-1"
}

# refuse NAME EVENTS
refuse() {
    xcmiss stat -e "$2" -d 0.01 2>"$1.err" || echo "status $?" >>"$1.err"
}

count first cycles:u,instructions:u,llc-references:u,llc-misses:u
count inner l2-misses:u,l1d-misses:u
count second l1i-misses:u,dtlb-misses:u,branch-misses:u,LLC-load-misses:u
xcmiss record -d 0.01 -o brief.xcm
refuse unknown llc-mises
refuse crowded l2-misses,l1d-misses,l1i-misses,dtlb-misses,llc-loads,branches,branch-misses,llc-load-misses

# shellcheck source=prefetch.sh
. /in/prefetch.sh

# What does not depend on the CPU runs on one.
# shellcheck source=habits.sh
! xcmiss list | grep -q Skylake || . /in/habits.sh

# Only doctor's own pinning can now bring it to the E-core.
xl vcpu-pin 0 all 0 1
lab-model >model.before
xl vcpu-list 0 | awk '{ print $3, $7, $9 }' >affinity.before
set +e
# shellcheck source=doctor.sh
. /in/doctor.sh
xl vcpu-list 0 | awk '{ print $3, $7, $9 }' >affinity.after
lab-model >model.after
start-stop-daemon -S -c user -x "$(which xcmiss)" -- doctor --format json >user.json
true
