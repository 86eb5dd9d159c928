#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A scheduler patch that starves one guest moves the fairness index, and that guest's latency.

load ../lab/lab

setup_file() { LAB_XEN=$(lab_xen_with "$BATS_TEST_DIRNAME/starve.patch") lab_boot starve starve.sh; }

@test "the index falls only while the starved guest runs" {
    lab_assert starve with-2.json '.total.fairness < 0.8,
        (domain("b").metrics.entitled_percent | near(50; 0.03)), domain("b").latency.max_ns > 1e8'
    lab_assert starve without-2.json '.total.fairness > 0.99'
}
