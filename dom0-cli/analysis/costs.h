/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each domain's misses by how its slices began, and what each kind of beginning costs it. */
#pragma once

#include "analysis/estimator.h"
#include "analysis/joiner.h"

/* dom0's interruptions stand apart: the recorder causes many, and they would dilute the rest. */
enum cause {
    CAUSE_PREEMPTION, /* AFTER_SIBLING and AFTER_OTHER. */
    CAUSE_MIGRATION,
    CAUSE_DOM0,
    CAUSES
};

struct slice_total {
    uint64_t slices, instructions, misses;
};

struct domain_costs {
    const struct domain *domain;       /* The recording owns it. */
    struct slice_total began[ORIGINS]; /* They add up to all of its slices. */
    struct estimate rewarm[CAUSES];
    struct estimate by_distance[DISTANCES]; /* The migrations whose distance is known. */
};

struct costs;

/* The analysis must have misses and instructions. */
struct costs *costs_new(const struct analysis *analysis);
void costs_free(struct costs *costs);

int costs_add(struct costs *costs, const struct batch *batch);

/* A struct domain_costs for each selected domain that ran, by id. It then starts afresh. */
GArray *costs_take(struct costs *costs);

/* The same for the whole of a recording that was just opened. NULL on failure. */
GArray *costs_of_recording(struct recording *recording);
