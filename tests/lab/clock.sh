# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# dom0's part of clock.bats. Each guest fits in the last-level cache, but the two together do not.
set -eu
cd /out
xl vcpu-pin 0 0 0
xl sched-credit -s -t 5 >/dev/null
guest start left chase size=1400K cpus=1 paused=1
guest start right chase size=1400K cpus=1 paused=1
guest start far stream size=4M cpus=2 paused=1

echo measuring
xl unpause left
xl unpause right
xcmiss stat -d 0.2 --format json -o evicting.json
xl unpause far
xcmiss stat -d 0.05 --format json -o crowded.json
guest stop left right far
guest run uncounted stream size=4M passes=2 cpus=1 >uncounted.txt
echo measured

date +%s >dates
sleep 60
date +%s >>dates
cat /proc/uptime /proc/sys/kernel/random/uuid >state
