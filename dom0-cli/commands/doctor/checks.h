/* SPDX-License-Identifier: GPL-2.0-or-later */
/* doctor's checks. Each adds to the findings. */
#pragma once

#include "commands/doctor/findings.h"
#include "commands/doctor/selftest.h"
#include "session/machine.h"

/* links.c: dom0, root, versions, the patches, vPMU and the PMU, as far as the chain holds. */
void check_links(json_t *findings, const struct machine *machine);

/* hardware.c */
void check_cpu(json_t *findings, const struct machine *machine);
void check_counters(json_t *findings, const struct machine *machine);

/* grants.c */
void check_grants(json_t *findings, const struct machine *machine);

/* surroundings.c. `host` is NULL if Xen gave no description; `sysfs` is where that is mounted. */
void check_schedulers(json_t *findings, const struct host *host);
void check_secure_boot(json_t *findings, const struct machine *machine, const char *sysfs);
void check_perf(json_t *findings, const struct machine *machine);

/* verdicts.c: runs the self-test, if anything can count. Returns its figures or NULL. */
json_t *check_selftest(json_t *findings, const struct machine *machine);

/* The same with a given meter. */
json_t *check_meter(json_t *findings, struct meter *meter);
void selftest_print(const json_t *figures, FILE *out);
