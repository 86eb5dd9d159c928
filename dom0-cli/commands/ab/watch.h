/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What spoils a measurement: that we were held up, or that one of its guests stopped running. */
#pragma once

#include "commands/ab/runner.h"

/* To wake later than this is to have been held up. Tests change it. */
extern gint64 watch_stall_us;

struct watch {
    struct runner *runner;
    GArray *guests;
    gint64 start, checked, due, looked; /* By g_get_monotonic_time. */
    unsigned continuations;
};

/* `host` is as the measurement begins. Fails if a guest of the variant's earlier runs is missing.
 */
int watch_begin(struct watch *watch, struct runner *runner, const struct section *variant,
                const struct host *host);
void watch_free(struct watch *watch);

/* When to call watch_check next, which is no later than `deadline`. */
gint64 watch_next(struct watch *watch, gint64 deadline);

/* `jobs` has one for each workload. Returns 0 or RUN_FAILED. */
int watch_check(struct watch *watch, struct job *const *jobs, bool last);

/* Whether the guest was there, but never seen running. */
bool watch_never_ran(const struct watch *watch, const char *name);
