/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who had each CPU in the recent past: the last two million pieces, or else the last two chunks. */
#pragma once

#include "analysis/analysis.h"

struct occupancy;

struct occupancy *occupancy_new(const struct analysis *analysis);
void occupancy_free(struct occupancy *occupancy);

/* Before the first batch of each chunk. It forgets what is too old. */
void occupancy_begin_chunk(struct occupancy *occupancy);
void occupancy_add(struct occupancy *occupancy, const struct batch *batch);

struct holder {
    const struct analysed_domain *domain;
    uint64_t ns;
};

/* The struct holder of a CPU between two times, the longest first. */
GArray *occupancy_holders(const struct occupancy *occupancy, unsigned cpu, uint64_t from_ns,
                          uint64_t to_ns);

/* The times at which any of a set of CPUs was idle. */
struct idle_times;

/* For a pool's CPUs within an affinity, as xl spells it. Ask anew after each chunk's batches. */
struct idle_times *occupancy_idle_times(struct occupancy *occupancy, int64_t pool,
                                        const char *affinity);

uint64_t idle_between(const struct idle_times *times, uint64_t from_ns, uint64_t to_ns);
