# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# shellcheck disable=SC2016 # an inner shell's variables
# dom0's part of vmx.bats. All guests share CPU 1.
set -eu
cd /out
xl vcpu-pin 0 0 0
cp /usr/lib/lab/guests/pvh .
LOGS=/var/log/xen/console

live_out='for name; do xl unpause $name; done; guest wait "$@"'

guest start short spin passes=20 type=pvh cpus=1 paused=1
guest start long spin passes=40 type=pvh cpus=1 paused=1
xcmiss stat -e instructions --format json -o spin.json -- sh -ec "$live_out" - short long

guest start split-pvh split size=4M passes=100 type=pvh cpus=1 paused=1
guest start split-hvm split size=4M passes=100 type=hvm cpus=1 paused=1
xcmiss profile -e instructions -c 100003 -o split.data --format json \
    --symbols split-pvh=pvh --symbols split-hvm=pvh -- \
    sh -ec "$live_out" - split-pvh split-hvm >split.json

# probe FILE: the prober's next results for its 15 indexes, past the 2 KiB in its console's ring.
probe() {
    : >$LOGS/guest-prober.log
    until [ "$(wc -l <$LOGS/guest-prober.log)" -ge 135 ]; do sleep 0.1; done
    sed -n 121,135p $LOGS/guest-prober.log >"$1"
}

# await WORD: until the Linux guest has printed it, which takes a few seconds of the lab's time.
await() {
    tries=0
    until grep -qs "^$1" $LOGS/guest-linux.log; do
        tries=$((tries + 1))
        if [ $tries = 200 ]; then
            guest output linux
            return 1
        fi
        sleep 0.1
    done
}

# The counters run for as long as the Linux guest may read them.
guest start linux linux dir=/in script=/in/vmx-guest.sh type=pvh cpus=1 memory=160
guest start prober rdpmc passes=0 ms=50 cpus=1
await denied
xcmiss allow -e instructions linux >/dev/null
probe hidden.txt
xcmiss allow -e instructions prober >/dev/null
probe allowed.txt
xcmiss allow --revoke prober >/dev/null
probe revoked.txt
await measuring
xcmiss allow --revoke linux >/dev/null
guest wait linux
for result in denied cases revoked; do sed -n "s/^$result //p" $LOGS/guest-linux.log >linux.$result; done
