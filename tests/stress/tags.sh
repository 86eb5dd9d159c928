# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# dom0's part of accessor.bats, on a Xen with the example patch.
set -eu
xl vcpu-pin 0 0 0
guest start warm chase size=1400K cpus=1 paused=1
guest start neighbour stream size=8M cpus=1 paused=1
xl unpause warm
xl unpause neighbour
xcmiss trace -d 0.7 --format json >/out/trace.json
