/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ratio of two samples, with its interval and t tests. NAN stands for "there is none". */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SIGNIFICANCE 0.05

enum {
    MOST_RUNS_NEEDED = 1000
};

struct observation {
    double value;
    double step; /* The least by which the value could have differed: one count's worth. */
};

struct sample {
    const struct observation *observations;
    size_t count;
};

struct ratio {
    bool logarithmic; /* False if a value is 0 or less: then the means are arithmetic. */
    double mean[2];
    double ratio;        /* Second over first. */
    double low, high;    /* The 95% interval. */
    double p;            /* Two-sided, against a ratio of 1. */
    double p_equivalent; /* Against a ratio below 1 / (1 + margin) or above 1 + margin. */

    /* For ratio_runs_needed, on the scale of the test. */
    bool paired;
    size_t runs;
    double difference, variance, margin;
};

/* Paired samples have the same count. The tests need two values in each sample. */
struct ratio ratio_estimate(const struct sample samples[2], bool paired, double margin);

/* One sample's mean, of the same kind as in a ratio, and its 95% interval. */
struct level {
    double mean, low, high;
} level_estimate(struct sample sample);

/*
 * How many runs a side would show a difference or equivalence four times in five, in a test at
 * `level`, if the estimate is the truth. Over MOST_RUNS_NEEDED if that many would not.
 */
unsigned ratio_runs_needed(const struct ratio *ratio, double level);
