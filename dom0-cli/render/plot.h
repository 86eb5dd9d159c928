/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Plots, as SVG to put in a page. */
#pragma once

#include <stddef.h>
#include <stdio.h>

enum {
    MAX_PLOT_LINES = 9
};

extern const char plot_style[];

struct plot_line {
    const char *label;
    const double *values;
};

/* Value i of each line holds from edges[i] to edges[i + 1], which are seconds. */
void plot_steps(FILE *out, const char *quantity, const double *edges, size_t steps,
                const struct plot_line *lines, size_t line_count);

/* A NaN has no bar. */
void plot_bars(FILE *out, const char *quantity, const char *const *labels, const double *values,
               size_t count);
