#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# An HVM guest on SVM migrates live to the same host, with its device model, while it is counted.
# shellcheck disable=SC2016 # jq's variables

load lab

setup_file() { lab_boot migration live-migration.sh --cpu amd --with hvm; }

@test "the guest lives on as a new domain" {
    lab_assert migration domid.txt '. == 2'
    lab_assert migration after.json 'domain("web").counts["llc-misses"] > 3 * 65536'
}

# Xen's own misses, in logging the guest's writes, are charged to it as well.
@test "every miss that the model saw, before and after the migration, is in the guest's one row" {
    lab_assert migration report.json --slurpfile stat run.json \
        'domain("web").counts == ($stat[0] | domain("web").counts)'
    lab_assert migration run.json --slurpfile model model.txt '
        ($model[1] - $model[0]) as $misses
        | domain("web").counts["llc-misses"]
        | $misses > 1e6, . >= $misses, near($misses; 0.01)'
}

@test "a guest that cannot migrate is refused" {
    lab_each migration grep -qz 'only an HVM guest.*status 2' pv.txt
}
