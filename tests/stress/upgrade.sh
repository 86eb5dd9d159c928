#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# On the disk host. 0.1.0 gets a boot entry, and leaves two experiments half done: one of settings,
# and one of builds, during which the package is upgraded.
set -eux
cd /out

while systemctl -q is-active xcmiss-ab; do sleep 1; done

boot_once() {
    xcmiss boot once "$1"
    systemctl reboot
}

write_experiments() {
    cat >settings.ini <<'END'
[experiment]
pairs = 3
duration = 200ms
scheduler = credit
guests = busy
[variant long]
setup = xl sched-credit -s -t 30
[variant short]
setup = xl sched-credit -s -t 5
setup = [ $XCMISS_PAIR != 3 ] || [ -e upgraded ] || kill -INT $(pidof xcmiss)
END
    cat >builds.ini <<'END'
[experiment]
pairs = 2
duration = 200ms
xen = /in/old/xcmiss
[variant credit]
xen-args = sched=credit
[variant credit2]
xen-args = sched=credit2
END
}

# After the first pair, the package is upgraded in a boot, just before the experiment resumes.
schedule_upgrade() {
    cat >/etc/systemd/system/upgrade.service <<'END'
[Unit]
Before=xcmiss-ab.service
ConditionPathExists=/out/builds/credit/001.json
ConditionPathExists=/out/builds/credit2/001.json
ConditionPathExists=!/out/upgraded
[Service]
Type=oneshot
ExecStart=sh -c 'dpkg -i /in/new/*.deb && touch /out/upgraded'
[Install]
WantedBy=multi-user.target
END
    systemctl enable upgrade.service
}

xl info build_id >"build-id.$BOOT"
case $BOOT in
1)
    dpkg -i /in/old/*.deb
    xcmiss boot add /in/old/xcmiss --name old --xen-args sched=credit
    boot_once old
    ;;
2)
    write_experiments
    guest start busy stream size=4M
    xcmiss record -d 0.3 -o old.xcm
    xcmiss report old.xcm --format json >report.old
    if xcmiss ab settings.ini -o settings; then exit 1; fi
    md5sum settings/*/*.json >settings.md5
    guest stop busy
    schedule_upgrade
    xcmiss ab builds.ini -o builds --allow-reboot
    ;;
# Boots 3 and 4 make a pair. In boot 5, the new program meets the old hypervisor.
6)
    xcmiss --version >version
    xcmiss boot status --format json >status.json
    xcmiss boot add /in/new/xcmiss --name new --xen-args sched=credit
    boot_once new
    ;;
7)
    guest start busy stream size=4M
    xcmiss ab settings.ini -o settings
    xcmiss compare builds --format json >builds.json
    xcmiss report old.xcm --format json >report.new
    guest stop busy
    xcmiss boot remove new
    /etc/kernel/postinst.d/zz-xcmiss
    boot_once old
    ;;
8)
    if xcmiss stat -d 0.1 2>refusal; then exit 1; fi
    exit 0
    ;;
esac
exit 75
