#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs on Linux without Xen, on the Intel CPU: prints what counter 1 and its controls do.
poke() {
    name=$1
    shift
    echo "$name: $(taskset -c 0 /in/msr "$@" | xargs)"
}

poke select-0 186
poke read-back c2=1234 c2
poke counted 38f=f c2=0 187=4300c0 187=0 c2
if [ "$(lab-model get firmware)" = 1 ]; then
    poke started 187=4300c0
    while poke now c2 | grep -q ' ffff........$'; do :; done
    poke wrapped c2 187=0
fi
