/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A metric of a comparison: how to get its number from a run. */
#pragma once

#include "comparison/ratio.h"
#include "comparison/stored_run.h"

enum measure_kind {
    MEASURE_TOTAL,
    MEASURE_RATE,     /* Divided by the run's seconds. */
    MEASURE_QUOTIENT, /* Divided by another quantity. */
    MEASURE_LATENCY,
    MEASURE_FAIRNESS,
    MEASURE_SECONDS,
    MEASURE_SCORE,
};

/* Strings are interned. */
struct measure {
    const char *name;  /* As --metric takes it. */
    const char *label; /* For people. */
    enum measure_kind kind;
    const char *numerator, *denominator; /* As stored_run_quantity takes them. */
    double scale;
    int better; /* As in struct score. */
    const char *unit;
    const char *workload, *score_key; /* Of one score. Without them, `name` selects scores. */
    struct measure_source *sources;   /* By the run's number. */
};

/* A copy, ready to observe `runs`, which are those of all sides. */
struct measure *measure_new(struct measure measure, const GPtrArray *runs);
void measure_free(struct measure *measure);

/* The run, or its first repeat, that has both quantities; or NULL. `second` may be NULL. */
const struct stored_run *run_part_with(const struct stored_run *run, const char *first,
                                       const char *second);

/* `host_row` is the row that stands for HOST_LABEL. The value is NAN if the run has none. */
struct observation measure_observe(const struct measure *measure, const struct stored_run *run,
                                   const char *domain, int host_row);

/* Makes a sample of an array of struct observation, which it goes on pointing to. */
struct sample sample_of(GArray *observations, const struct measure *measure);

/* Whether it is a total or a count per second, which grows with the CPU time that a domain gets. */
bool measure_is_count(const struct measure *measure);

/* Whether it counts the misses of a cache or a TLB, in any way. */
bool measure_is_of_misses(const struct measure *measure);

/* People see a latency in milliseconds. The title is the label with that unit, and is interned. */
double measure_shown(const struct measure *measure, double value);
const char *measure_shown_unit(const struct measure *measure);
const char *measure_title(const struct measure *measure);
