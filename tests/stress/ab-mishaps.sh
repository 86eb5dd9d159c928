#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# On the disk host: experiments that are cancelled, that boot the wrong build, and that crash dom0.
set -eu
cd /out

# experiment NAME BUILD COMMAND: writes NAME.ini and starts it.
experiment() {
    printf '[experiment]\nxen = %s\n[variant a]\n[workload w]\nrun = %s\n' "$2" "$3" >"$1.ini"
    xcmiss ab "$1.ini" -o "$1" --aa --allow-reboot
}

leftovers() {
    grub-editenv list | grep xcmiss || true
    find /boot /etc/systemd /var/lib -name '*xcmiss*' -o -name custom.cfg
}

while systemctl -q is-active xcmiss-ab; do sleep 1; done

case $BOOT in
1)
    mkdir /root/idle
    ln -s /bin/true /root/idle/systemctl
    (PATH=/root/idle:$PATH && experiment cancelled /in/good true)
    leftovers >armed
    experiment second /in/good true 2>second.err || true
    xcmiss ab --cancel
    leftovers >after-cancel

    cp -r /in/good /in/mislabelled
    echo 0123456789abcdef >/in/mislabelled/build-id
    experiment mislabelled /in/mislabelled true
    exit 75
    ;;
2)
    exit 75
    ;;
3)
    leftovers >after-mislabelled
    xcmiss boot status --format json >status-after-mislabelled.json
    experiment crashed /in/good 'echo c >/proc/sysrq-trigger'
    exit 75
    ;;
5) leftovers >after-crash ;;
*) exit 1 ;;
esac
