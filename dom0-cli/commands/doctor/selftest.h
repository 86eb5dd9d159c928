/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts known loads with each portable event, on each type of core, against known bounds. */
#pragma once

#include "commands/doctor/backend.h"
#include "commands/doctor/chase.h"

/* Both are 0 where the event is not tested with that load. */
struct bounds {
    double low, high;
};

/* One event on one type of core. Counts and bounds are per step of the load. */
struct reading {
    const char *event, *code;
    unsigned core_type;
    double counts[CHASE_KINDS];
    struct bounds bounds[CHASE_KINDS];
};

struct selftest {
    struct xen_xcmiss_info pmu;
    const char *counted_with;
    uint64_t steps;
    GArray *readings;       /* struct reading, by type of core. NULL until it has run. */
    GPtrArray *not_counted; /* Names of the events that other readers left no counter for. */
    const char *not_reached[XEN_XCMISS_CORE_TYPES]; /* Why it could not run there; or NULL. */
};

/* Fails only if it cannot measure. Free the result either way. */
int selftest_run(struct backend *backend, struct selftest *result);
void selftest_free(struct selftest *result);

bool reading_in_bounds(const struct reading *reading, enum chase_kind kind);

/* NULL, and nothing, if the test has not run. */
json_t *selftest_json(const struct selftest *test);
void selftest_print(const struct selftest *test, FILE *out);
