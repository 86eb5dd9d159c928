# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Asks list and doctor about whatever machine this is.
cd /out || exit
xcmiss list --format json >list.json 2>list.err
xcmiss doctor --format json >doctor.json
echo $? >doctor.status
