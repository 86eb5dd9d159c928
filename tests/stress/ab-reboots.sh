#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# On the disk host. Boot 2 is a build, on which an experiment compares two boot options in boots 3
# and 4. Boot 5 is the host's own Xen again. Each run replaces the program, as an upgrade does.
set -eu
cd /out

while systemctl -q is-active xcmiss-ab; do sleep 1; done

case $BOOT in
1)
    xcmiss boot add /in/good
    xcmiss boot once good
    systemctl reboot
    ;;
2)
    cat >options.ini <<'END'
[experiment]
pairs = 1
duration = 100ms
[variant sched]
sweep = credit, credit2
xen-args = sched=$XCMISS_VALUE
scheduler = $XCMISS_VALUE
setup = cd /lab/usr/bin && cp xcmiss new && mv new xcmiss
END
    xcmiss ab options.ini -o runs --allow-reboot
    ;;
3 | 4)
    # No further reboot would come, and the test would wait for its time-out.
    ! grep 'has stopped' runs/ab-log.txt || exit 1
    ;;
5)
    xcmiss boot status --format json >status.json
    exit 0
    ;;
esac
exit 75
