/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The workloads of one run. */
#pragma once

#include "commands/ab/runner.h"

struct workloads {
    struct runner *runner;
    struct job *jobs[MAX_SECTIONS]; /* One for each workload, once it has started. */
    char *outputs[MAX_SECTIONS];    /* The same, once it has been collected. */
};

/* Starts those in the background, or those that are not. */
int workloads_start(struct workloads *workloads, bool background);

/* Returns 0 or RUN_FAILED. Lowers `wake` to the first time-out of those in the foreground that
 * still run. */
int workloads_check(struct workloads *workloads, gint64 start, gint64 *wake);

/* Stops one, shows its output, and puts it before the last failure's message. Returns RUN_FAILED.
 */
int workloads_fail(struct workloads *workloads, unsigned index);

/* Appends each struct score. Returns 0 or RUN_FAILED. */
int workloads_score(struct workloads *workloads, GArray *scores);

void workloads_stop(struct workloads *workloads);
