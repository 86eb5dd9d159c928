# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
set -eu
cd /out
xl vcpu-pin 0 0 0
xl info >info.txt
xl sched-credit -d 0 >credit.txt
xentop -b -i 1 >xentop.txt

guest start pv stream size=32M passes=2 cpus=1 paused=1
guest start pvh stream size=32M passes=2 cpus=1 paused=1 type=pvh
guest start spy rdpmc paused=1
# shellcheck disable=SC2016 # the inner shell's variable
xcmiss stat --format json -o run.json -- \
    sh -ec 'for name in pv pvh spy; do xl unpause $name; guest wait $name; done'
guest output spy >spy.txt
