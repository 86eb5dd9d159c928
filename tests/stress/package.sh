#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Steps 2 to 5 of docs/install.md, on the lab's disk host.
set -eux
cd /in

boot_files() { find /boot /etc/default /etc/grub.d -type f ! -name grubenv | sort | xargs md5sum; }

reboot_host() {
    systemctl reboot
    exit 75
}

xl info build_id >"/out/build-id.$BOOT"
case $BOOT in
1)
    boot_files >/out/files.before
    dpkg -i ./build/xcmiss_*_amd64.deb
    boot_files >/out/files.installed
    command -v xcmiss >/out/program
    xcmiss boot add build/xen/xcmiss
    xcmiss doctor >/out/doctor.stock || true
    reboot_host
    ;;
2)
    xcmiss boot once xcmiss
    reboot_host
    ;;
3)
    xcmiss doctor >/out/doctor.patched || touch /out/doctor.failed
    xcmiss stat --format json -o /out/stat.json -- guest run sweep stream size=32M passes=7
    guest start busy stream
    xcmiss top -d 0.2 -i 2 >/out/top.txt
    guest stop busy
    xcmiss boot remove xcmiss
    dpkg --purge xcmiss
    reboot_host
    ;;
4)
    boot_files >/out/files.after
    find /boot /etc /usr /var/lib /var/cache -xdev -iname '*xcmiss*' >/out/leftovers
    ;;
esac
