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

size_t holm_adjust(double *p, size_t count)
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
    return tests;
}
