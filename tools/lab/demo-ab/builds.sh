#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs at each boot of the disk host. Only the first boot starts anything; the others watch.
if [ "$BOOT" = 1 ]; then
    cat /in/experiment.ini
    echo
    # The reboot can come before the copy below.
    : >/root/shown
    xcmiss ab /in/experiment.ini -o /out/runs --allow-reboot || exit
    cp /out/runs/ab-log.txt /root/shown
    exit 75
fi

show_log() {
    tail -n +$(($(wc -l </root/shown) + 1)) "$@" /out/runs/ab-log.txt | tee -a /root/shown
}

service=$(systemctl show --value -p MainPID xcmiss-ab)
[ "$service" = 0 ] || show_log -f --pid="$service"
[ "$(systemctl is-system-running)" != stopping ] || exit 75
show_log
xcmiss boot status --format json >/out/boot-status.json
echo
cat /out/runs/ab-result.txt
