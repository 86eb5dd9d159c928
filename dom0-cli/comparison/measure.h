/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The metrics of a comparison: from a name to a number for each domain and run. */
#pragma once

#include "comparison/ratio.h"
#include "model/stored_run.h"

enum measure_kind {
    MEASURE_TOTAL,
    MEASURE_RATE,     /* Divided by the run's seconds. */
    MEASURE_QUOTIENT, /* Divided by another quantity. */
    MEASURE_FIGURE,   /* As the run has it, and no count: a latency, or fairness. */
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
    const char *workload; /* Of a score; NULL stands for each. */
};

struct measure cpu_measure(void);

/* The names that model/metrics.c gives, with commas between. The caller frees the text. */
char *measure_names(void);

/*
 * An array of struct measure, for a comma-separated list of names or, given NULL, the defaults.
 * `runs` are those of all sides.
 */
GArray *measures_choose(GPtrArray *runs, const char *names);

/* Whether it is a total or a count per second, which grows with the CPU time that a domain gets. */
bool measure_is_count(const struct measure *measure);

/* Whether the runs are so close in length that their totals compare as their rates do. */
bool lengths_agree(GPtrArray *runs, double *shortest, double *longest);

/* `figures` are the domain's in this run, or NULL. The value is NAN if the run has none. */
struct observation measure_observe(const struct measure *measure, const struct stored_run *run,
                                   const char *domain, const struct figures *figures);
