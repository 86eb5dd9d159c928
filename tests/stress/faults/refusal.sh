# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# shellcheck source=common.sh
. /in/common.sh

status=0
xcmiss stat -d 0.1 >stat.out 2>stat.err || status=$?
echo $status >stat.status
guest run sweeper stream passes=2 >sweep.txt
xl dmesg >dmesg.txt
