#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Entitled shares match arithmetic, and a measurement stays whole through renames, signals and a
# full disk.
# shellcheck disable=SC2016 # jq's variables

load lab

setup_file() { lab_boot shares shares.sh --cpus 5; }

# light and heavy fill the first CPU, so free is better off on the second. There, pinned and free
# share what the cap and the sleeper leave.
@test "entitlements follow weights, caps, pinning and demand, under both schedulers" {
    for file in credit{,2}{,.record}.json; do
        lab_assert shares "$file" '
            def entitled($name): domain($name).metrics.entitled_percent;
            (domain("sleeper").metrics | .cpu_percent + .wait_percent) as $asked
            | (entitled("light") | near(33.33; 0.03)), (entitled("heavy") | near(66.67; 0.03)),
              (entitled("capped") | near(10; 0.03)), (entitled("sleeper") | near($asked; 0.03)),
              (entitled("free", "pinned") | near((90 - $asked) / 2; 0.03)),
              domain("heavy").weight == 512, domain("capped").cap == 10'
    done
}

@test "each pool has its own fairness" {
    lab_assert shares credit2.json '(.fairness | map(.name)) == ["Pool-0", "second"],
        .fairness[1].index > 0.9, .total.fairness == (.fairness | map(.index) | min)'
}

@test "a guest that leaves early does not make the scheduler look unfair" {
    lab_assert shares leaving.json '.total.fairness > 0.98, domain("leaves").weight == 256'
}

@test "a guest keeps its row through a rename" {
    lab_assert shares renamed.json '[.domains[].name] == ["second"], .domains[0].cpu_ns > 5e7'
}

@test "report says that a weight changed" {
    lab_each shares grep -qz 'The host changed.*weight.*second' changed.txt
}

@test "branch-mpki appears once its events are counted" {
    lab_each shares grep -q BR-MPKI branch-top.txt
    lab_each shares grep -q ',branch_mpki,' branch-report.csv
    lab_assert shares branch-stat.json 'domain("second").metrics.branch_mpki >= 0'
}

@test "top shows p99 within 80 columns" {
    grep -q ' P99 ' "$LAB_RESULTS/shares/top.txt"
    [ "$(wc -L <"$LAB_RESULTS/shares/top.txt")" -le 80 ]
}

@test "a measurement that a signal cuts short says so" {
    lab_assert shares cut.json '.interrupted == "SIGTERM" and .seconds < 5'
    lab_each shares grep -q 'SIGTERM cut it short' cut.txt
}

@test "a file that another command is writing is refused" {
    lab_each shares grep -qz 'process [0-9]* is writing cut.json.*status 1' second-writer.txt
}

@test "the exporter outlives a full disk, and its histograms are valid" {
    cd "$LAB_RESULTS/shares"
    grep -qz 'No space.*current again' exporter.txt
    count() { awk '/^xcmiss_latency_seconds_count.*Domain-0/ { print $2 }' "$1"; }
    (($(count later.prom) > $(count full.prom)))
    "$("$LAB_ROOT/tests/support/find-promtool")" check metrics <later.prom
}
