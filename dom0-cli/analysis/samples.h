/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a victim and the other domains on its cache did, in successive stretches of time. */
#pragma once

#include "model/usage.h"

/* References are those to the last-level cache, and 0 if they were not counted. */
struct activity {
    double misses, references, instructions;
};

struct victim_sample {
    struct activity activity;
    double cpu_ns;
    double wakeups, moves; /* Moves are to another cache. Each may be left 0 if it is not known. */
};

/* What one other domain did on the victim's cache during a sample. */
struct exposure {
    const struct domain *domain;
    struct activity activity;
    double misses_on_core;   /* On the cores that the victim used. */
    double misses_meanwhile; /* While the victim was not running. */
};

struct neighbour {
    struct exposure total;
    struct victim_sample with; /* The victim's, in the samples in which this domain ran. */
    unsigned samples;
    unsigned last_rate; /* Private. */
};

/* A neighbour's activity per nanosecond, times the victim's CPU time: these add up as samples
 * merge. */
struct neighbour_rate {
    unsigned sample, neighbour;
    struct activity weighted;
};

struct samples {
    struct victim_sample total;
    unsigned added;
    GArray *victim;     /* struct victim_sample. Long series are merged, to bound memory. */
    GArray *neighbours; /* struct neighbour */
    GArray *rates;      /* struct neighbour_rate, by sample. */

    GHashTable *neighbour_of_domain;
    unsigned rate_limit;
};

void activity_add(struct activity *sum, const struct activity *part, double factor);

struct samples *samples_new(void);
void samples_free(struct samples *samples);

typedef struct samples Samples;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Samples, samples_free)

/* Each domain comes once at most. A sample in which the victim did not run is ignored. */
void samples_add(struct samples *samples, uint64_t length_ns, const struct victim_sample *victim,
                 const struct exposure *exposures, size_t count);

/* Merges successive samples, until they are not too many and the victim runs for long in each. */
void samples_even_out(struct samples *samples);
