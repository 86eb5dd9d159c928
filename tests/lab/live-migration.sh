# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# dom0's part of live-migration.bats.
set -eu
cd /out
xl vcpu-pin 0 0 0

guest start web sleep size=4M ms=20 type=hvm cpus=1
# Let the firmware finish: it is mostly Xen's emulation, which the model does not tally for guests.
until [ "$(lab-model get hvm.llc-misses)" -gt 500000 ]; do sleep 0.5; done
xl pause web

lab-model get hvm.llc-misses >model.txt
xcmiss record -e llc-misses -o run.xcm -- \
    xcmiss stat -e llc-misses --domain web --format json -o run.json -- \
    sh -ec 'xl unpause web; guest migrate web; sleep 0.3; xl pause web'
lab-model get hvm.llc-misses >>model.txt
xl domid web >domid.txt
xcmiss report run.xcm --domain web --format json >report.json

xcmiss stat -e llc-misses --format json -o after.json -- sh -ec 'xl unpause web; sleep 0.2; xl pause web'

guest start pv sleep paused=1
guest migrate pv 2>pv.txt || echo "status $?" >>pv.txt
