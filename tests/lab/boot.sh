#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# On the disk host. Boot 1 is Debian's Xen; boot 2 is a build, chosen once; then an experiment
# reboots into a build that panics, and boot 3 is the fallback.
set -eu
# shellcheck source=capture.sh
. /in/capture.sh
cd /out

xl info >"info.$BOOT"
if xl dmesg | grep -q "EFI RAM map"; then echo uefi; else echo bios; fi >"firmware.$BOOT"
xcmiss boot status --format json >"status.$BOOT.json"
sha256sum /boot/grub/grub.cfg >"grub.$BOOT"

case $BOOT in
1)
    cp /boot/grub/grub.cfg .
    xcmiss boot add /in/good --name mine --xen-args sched_credit_tslice_ms=7
    xcmiss boot once mine
    systemctl reboot
    exit 75
    ;;
2)
    xl sched-credit -s >slice.txt
    cat >panic.ini <<'END'
[experiment]
duration = 1s
guests = named
xen = /in/panic
[variant a]
[variant b]
xen-args = smt=0
END
    capture unasked xcmiss ab panic.ini -o runs
    capture volatile xcmiss ab panic.ini -o /tmp/runs --allow-reboot
    sed 's/^duration/events = llc-mises\n&/' panic.ini >event.ini
    sed 's/^duration/scheduler = credit2\n&/' panic.ini >scheduler.ini
    sed 's/smt=0/shced=credit/' panic.ini >option.ini
    capture event xcmiss ab event.ini -o runs --allow-reboot
    capture scheduler xcmiss ab scheduler.ini --dry-run
    capture option xcmiss ab option.ini --dry-run
    mkdir -p /etc/xen/auto /etc/rc5.d
    ln -s ../init.d/xendomains /etc/rc5.d/S20xendomains
    echo 'name = "mail"' >/etc/xen/auto/mail.cfg
    capture autostart xcmiss ab panic.ini --dry-run
    rm /etc/rc5.d/S20xendomains
    guest start named sleep ms=1000
    guest start stranger sleep ms=1000
    capture stranger xcmiss ab panic.ini -o runs --allow-reboot
    ls >refused.files
    guest stop stranger
    xcmiss ab panic.ini -o runs --allow-reboot
    exit 75
    ;;
3)
    while systemctl -q is-active xcmiss-ab; do sleep 0.5; done
    xcmiss boot remove mine
    grub-editenv list >environment
    find /boot /etc/systemd /var/lib -name '*xcmiss*' -o -name custom.cfg >left-behind
    ;;
esac
