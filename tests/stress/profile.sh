# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
set -eu
cd /out
xl vcpu-pin 0 0 0

type=pv
if xl info virt_caps | grep -q hvm; then type=pvh; fi
guest start late stream size=4M paused=1
guest start load stream size=4M type=$type
guest start yielder yield size=16K

# First, so that CPU 1 joins a sampler that has never seen it.
xen-hptool cpu-offline 1
xcmiss profile -o plug.data --format json -- sh -ec '
    xen-hptool cpu-online 1
    xen-hptool cpu-offline 1
    xen-hptool cpu-online 1
    xl vcpu-pin late 0 1
    xl unpause late
    sleep 0.1' >plug.json
guest stop late
xl vcpu-pin load 0 1
xl vcpu-pin yielder 0 1

/in/toggle 1000 >toggle.json
lab-model get enabled >enabled.txt
xl list load
xl list yielder
