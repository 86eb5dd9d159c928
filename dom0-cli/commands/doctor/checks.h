/* SPDX-License-Identifier: GPL-2.0-or-later */
/* doctor's checks. Each adds to the findings. */
#pragma once

#include "commands/doctor/findings.h"
#include "commands/doctor/selftest.h"
#include "session/probe.h"

/* dom0, root, versions, the patches, vPMU and the PMU, up to the first that fails. */
void check_prerequisites(GArray *findings, const struct probe *probe);

void check_cpu(GArray *findings, const struct probe *probe);
void check_counters(GArray *findings, const struct probe *probe);
void check_counter_access(GArray *findings, const struct probe *probe);
void check_perf(GArray *findings, const struct probe *probe);

/* `host` is NULL if Xen gave no description; `sysfs` is where that is mounted. */
void check_schedulers(GArray *findings, const struct host *host);
void check_secure_boot(GArray *findings, const struct probe *probe, const char *sysfs);

/* Adds a warning for each build below `root` that is older than the Xen package there. */
void check_builds(GArray *findings, const char *root);

/* Runs the self-test, if anything can count. Free `test`, which starts as {0}, either way. */
void check_selftest(GArray *findings, const struct probe *probe, struct selftest *test);
void check_backend(GArray *findings, struct backend *backend, struct selftest *test);
