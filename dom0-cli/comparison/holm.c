/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/holm.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

static int by_value(const void *left, const void *right)
{
    double a = **(double *const *)left, b = **(double *const *)right;

    return (a > b) - (a < b);
}

static void adjust(double *p, size_t count)
{
    g_autofree double **order = g_new(double *, count + 1);
    size_t tests = 0;
    double highest = 0;

    for (size_t i = 0; i < count; i++)
        if (!isnan(p[i]))
            order[tests++] = &p[i];
    qsort(order, tests, sizeof(*order), by_value);
    for (size_t i = 0; i < tests; i++) {
        highest = fmax(highest, *order[i] * (tests - i));
        *order[i] = fmin(highest, 1);
    }
}

/* 0 if there is no test. */
static double highest_of(const double *p, size_t count)
{
    double highest = 0;

    for (size_t i = 0; i < count; i++)
        highest = fmax(highest, p[i]);
    return highest;
}

/* `handover` is the overall level at which the other group has rejected all of its tests. */
static void weigh(double *p, size_t count, double share, double handover)
{
    for (size_t i = 0; i < count; i++)
        if (!isnan(p[i]))
            p[i] = fmin(fmin(p[i] / share, fmax(p[i], handover)), 1);
}

void holm_adjust(double *p, size_t split, size_t count, double share)
{
    adjust(p, split);
    adjust(p + split, count - split);

    double first_done = highest_of(p, split) / share;
    double second_done = highest_of(p + split, count - split) / (1 - share);

    weigh(p, split, share, second_done);
    weigh(p + split, count - split, 1 - share, first_done);
}
