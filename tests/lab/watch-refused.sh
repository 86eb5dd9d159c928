# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# In dom0 of a Xen that cannot count, for watch.bats.
xcmiss top -i 1 >/out/top.out 2>/out/top.err
echo $? >/out/top.status
