# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# dom0's part of hvm-linux.bats.
set -eu
cd /out
xl vcpu-pin 0 0 0

# The guest has no other way to hear from dom0, so it takes its own migration as the signal.
cat >/tmp/job <<'EOF'
cat /sys/hypervisor/guest_type
./workload resident
echo waiting
until dmesg | grep -q 'Restarting tasks'; do sleep 1; done
./workload resident
EOF

guest start web linux dir=/in script=/tmp/job type=hvm memory=160 cpus=1 paused=1
xcmiss stat -e instructions:u --format json -o before.json -- timeout 20 sh -ec '
    xl unpause web
    until grep -qs waiting /var/log/xen/console/guest-web.log; do sleep 0.5; done'
xcmiss stat -e instructions:u --format json -o after.json -- sh -ec 'guest migrate web; guest wait web'
guest output web >output.txt
