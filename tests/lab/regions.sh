# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
set -eu
cd /out

await() { timeout 120 sh -c "until grep -qs ^$2 $1; do sleep 0.3; done" && echo "$1: $2"; }

# allow_and_revoke DOMAIN LOG: the domain runs use-regions, which prints to LOG.
allow_and_revoke() {
    await "$2" denied
    xl unpause streamer
    xcmiss allow "$1" >"$1.allowed"
    xcmiss stat --format json -o "$1.stat" -- \
        timeout 120 sh -c "until grep -q ^measuring $2; do sleep 0.5; done"
    xl pause streamer
    xcmiss allow >"$1.listed"
    xcmiss doctor --no-self-test --format json >"$1.doctor" || true
    if [ "$1" = pvh ]; then xl unpause spy && guest wait spy && guest output spy >spy.txt; fi
    xcmiss allow --revoke "$1"
    await "$2" revoked
    lab-model get enabled >"$1.enabled"
    for result in denied cases example old revoked; do
        sed -n "s/^$result //p" "$2" >"$1.$result"
    done
}

trap 'cat /tmp/dom0.log /var/log/xen/console/guest-pv*.log' EXIT
guest start streamer stream cpus=1 paused=1

xl vcpu-pin 0 0 0
xl vcpu-pin 0 1 1
(cd /in && ./use-regions) >/tmp/dom0.log 2>&1 &
allow_and_revoke Domain-0 /tmp/dom0.log

# The lab has hardware virtualisation only on AMD.
if xl info virt_caps | grep -q hvm; then type=pvh; else type=pv; fi
[ $type = pv ] || guest start spy rdpmc paused=1
guest start $type linux dir=/in script=/in/use-regions type=$type cpus=1
allow_and_revoke $type /var/log/xen/console/guest-$type.log

# Counter access ends with its domain, and so does the counting that it held.
xcmiss allow streamer >/dev/null
xl destroy streamer
lab-model get enabled >destroyed.enabled
xcmiss allow >destroyed.listed
