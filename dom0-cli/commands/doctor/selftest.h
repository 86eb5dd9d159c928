/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts the pointer chase with each portable event, on each type of core, against known bounds. */
#pragma once

#include "commands/doctor/chase.h"
#include "commands/doctor/meter.h"

struct bounds {
    double low, high;
};

/* One event on one type of core. Counts and bounds are per step of the chase. */
struct reading {
    const char *event;
    unsigned core_type;
    uint64_t select;
    double counts[CHASE_KINDS];
    struct bounds bounds[CHASE_KINDS];
};

struct selftest {
    uint64_t steps;
    GArray *readings;       /* struct reading */
    GPtrArray *not_counted; /* Names of the events that another reader's session kept out. */
    const char *not_reached[XEN_XCMISS_CORE_TYPES]; /* Why it could not run there; or NULL. */
};

/* Fails only if it cannot measure. Free the result either way. */
int selftest_run(struct meter *meter, struct selftest *result);
void selftest_free(struct selftest *result);

bool reading_in_bounds(const struct reading *reading);
