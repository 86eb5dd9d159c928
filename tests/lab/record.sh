#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# dom0's part of record.bats. CPUs 0 and 1 share a cache, and so do 2 and 3.
set -eu
# shellcheck source=rewarm.sh
. /in/rewarm.sh
cd /out
xl vcpu-pin 0 0 0

until_readable() {
    until xcmiss report "$1" >/dev/null 2>&1; do sleep 0.5; done
}

# screen NAME [KEY...]: what top shows after those keys.
screen() {
    local name=$1
    shift
    tmux send-keys "$@" ';' run-shell -d 0.15 ';' capture-pane -p >"screen-$name"
}

guest start resident resident size=700K cpus=2
guest start streamer stream cpus=2
guest start bystander stream cpus=1
xcmiss record -o before.xcm --period 0.2 -d 2
guest stop resident
xl pause streamer
xl pause bystander

guest start random random size=1M cpus=2 paused=1
alone_and_preempted random 1 10
guest stop streamer
xl unpause bystander

guest start victim resident size=1900K cpus=2 paused=1
guest start innocent sleep cpus=3
guest start culprit stream size=8M ms=50 cpus=3
xl unpause victim
tmux -u new-session -d -x 80 -y 24 'xcmiss top -d 0.03 --domain victim,bystander'
xcmiss record -o beside.xcm --period 0.05 -d 1
screen table
screen victim Down Enter
screen bystander Enter Up Enter
guest stop bystander
screen gone
screen back Escape
tmux send-keys q
guest stop victim culprit innocent

guest start sleeper sleep size=32K ms=5 vcpus=2 cpus=1-3
guest start brief stream size=8M passes=3 cpus=2 paused=1
guest start '"quoted", <script>alert(1)</script>' yield size=64K cpus=1
guest start "=1+1 $(printf '\033[31m')žluť" yield size=256K cpus=1
xcmiss top -b -d 0.05 -i 4 --format json >top.json &
xcmiss record -o mixed.xcm -- sh -c 'xl unpause brief; guest wait brief; sleep 0.1'
wait $!

mkdir /small
mount -t tmpfs -o size=24k small /small
xcmiss record -o /small/full.xcm --period 0.1 2>full.stderr || echo $? >full.status
cp /small/full.xcm .
xcmiss record -o limited.xcm --max-size 16K
xl destroy '"quoted", <script>alert(1)</script>'
xl pause "=1+1 $(printf '\033[31m')žluť"

guest start mover sleep
# Xen can safely take a CPU from its pool once dom0 has run there: docs/status.md.
xl vcpu-pin 0 0 3
xl vcpu-pin 0 0 0
xcmiss record -o moves.xcm --period 0.2 &
until_readable moves.xcm
xl cpupool-cpu-remove Pool-0 3
xl cpupool-create 'name="second"' 'sched="credit2"' 'cpus="3"'
xl cpupool-migrate mover second
xl rename mover moved
xen-hptool cpu-offline 2
xen-hptool cpu-online 2
sleep 1
kill -INT $!
wait $!

xcmiss record -o killed.xcm &
until_readable killed.xcm
kill -KILL $!
