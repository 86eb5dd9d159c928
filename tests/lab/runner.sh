#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The dom0 side of runner.bats.
set -e
printf '[%s]' "$@"
echo "to stderr" >/dev/stderr
cp -r /in/. /out
xl info >/out/info
su user -c 'id -u' >/out/user

name='a "b", c/d\e'
guest start "$name" stream size=1M passes=3 vcpus=2 region=1 paused=1
xl list >/out/list
xl unpause "$name"
guest run pvh chase size=1M passes=2 type=pvh >/out/pvh
guest wait "$name"
guest output "$name" >/out/pv

# The run must not wait for this.
sleep 1000 &
exit 42
