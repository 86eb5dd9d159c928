# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Runs doctor on a hybrid host among other readers and busy guests, and interrupts it.
cd /out || exit
affinity() { xl vcpu-list 0 | awk '{ print $3, $7, $9 }'; }

affinity >affinity.before
xcmiss doctor >interrupted.txt &
# Catch it while a vCPU is pinned. It is stopped for each look, or it would be done before xl is.
while :; do
    sleep 0.01
    kill -STOP $! || exit
    affinity | grep -q '^[01] [01] ' && break
    kill -CONT $!
done
kill -TERM $!
kill -CONT $!
wait $!
echo $? >interrupted.status
affinity >affinity.after

guest start noisy stream size=4M ms=20
xcmiss stat -e llc-misses:u,r00c0 -o stat.json -- sh -c 'xcmiss doctor --format json >joined.json'
xcmiss stat -e cycles:k -o kernel.json -- sh -c 'xcmiss doctor --format json >excluded.json'
guest stop noisy

# Xen can safely take a CPU from its pool once dom0 has run there: docs/status.md.
xl vcpu-pin 0 all 1
xl vcpu-pin 0 all all
xl cpupool-cpu-remove Pool-0 1
xcmiss doctor --format json >p-cores-only.json
