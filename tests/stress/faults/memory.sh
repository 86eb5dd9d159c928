# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# dom0 has nearly all of the memory, as on a host without dom0_mem.
set -eu
# shellcheck source=../../lab/capture.sh
. /in/capture.sh
cd /out

xl info free_memory >free.start
capture refused xcmiss trace -d 0.1
xl info free_memory >free.refused

xl mem-set 0 950m
sleep 5
xl info free_memory >free.ballooned
xcmiss trace -d 0.1 --format json >trace.json
xl info free_memory >free.traced
xl dmesg >dmesg.txt
xcmiss stat -d 0.01 --format json >stat.json
