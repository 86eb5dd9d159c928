# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
cd /out || exit
xcmiss profile -d 1 2>refusal.txt
echo "status $?" >>refusal.txt
