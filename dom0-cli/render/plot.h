/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Plots, as SVG to put in a page. */
#pragma once

#include <stddef.h>
#include <stdio.h>

#include "base/units.h"

extern const char plot_style[];

/* Value i holds from edges[i] to edges[i + 1], which are seconds. A NaN leaves a gap. */
struct series {
    const char *label;
    const double *values;
    struct shown (*show)(double value);
};

/* A small plot over time for each series, one below the other and each on its own scale. */
void plot_panel(FILE *out, const char *title, const double *edges, size_t steps,
                const struct series *series, size_t count);

/* A NaN has no bar. */
void plot_bars(FILE *out, const char *quantity, const char *const *labels, const double *values,
               size_t count);
