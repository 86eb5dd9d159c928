# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Two equal guests share a CPU, and then two more.
set -eu
xl vcpu-pin 0 0 0
for name in with-2 without-2; do
    guest start a stream size=4M cpus=1
    guest start b stream size=4M cpus=1
    xcmiss stat -d 1 -o "/out/$name.json"
    guest stop a b
done
