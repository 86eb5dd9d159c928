/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts the pointer chase with each portable event, on each type of core, against known bounds. */
#pragma once

#include "commands/doctor/backend.h"
#include "commands/doctor/chase.h"

struct bounds {
    double low, high;
};

/* One event on one type of core. Counts and bounds are per step of the chase. */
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
    GPtrArray *not_counted; /* Names of the events that another reader's session kept out. */
    const char *not_reached[XEN_XCMISS_CORE_TYPES]; /* Why it could not run there; or NULL. */
};

/* Fails only if it cannot measure. Free the result either way. */
int selftest_run(struct backend *backend, struct selftest *result);
void selftest_free(struct selftest *result);

/* How far a count is from its bounds; 0 within them. */
double bounds_excess(struct bounds bounds, double count);
bool reading_in_bounds(const struct reading *reading);

/* NULL, and nothing, if the test has not run. */
json_t *selftest_json(const struct selftest *test);
void selftest_print(const struct selftest *test, FILE *out);
