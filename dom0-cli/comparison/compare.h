/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A whole comparison, from the paths of its sides to its output. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/format.h"

#define COMPARE_FORMATS "text|json|csv|markdown|latex|svg|html"
#define DEFAULT_MARGIN 0.05

/* All zeros ask for the defaults. */
struct compare_options {
    const char *metrics;   /* Names, separated by commas. */
    const char *primaries; /* DOMAIN:METRIC or METRIC, separated by commas. */
    const char *domain;    /* For domain_matches. */
    double margin;         /* Of equivalence, as a fraction. */
    bool skip_recordings;  /* The output has no place for what they explain. */
};

struct comparison;

/*
 * Compares each later side with the first. `paths` ends with NULL. A side is a run, a recording,
 * or a folder, of which the files *.json and the recordings count; it is named after its path.
 * A single path is the folder of an experiment, and its variants are the sides.
 */
struct comparison *compare_paths(char *const *paths, const struct compare_options *options);
void comparison_free(struct comparison *comparison);

/* Takes any of COMPARE_FORMATS. Notes that the format has no place for go to standard error. */
void compare_write(const struct comparison *comparison, enum format format, FILE *out);

/* The values that were compared, as text or CSV: a row for each run and domain. */
void compare_write_runs(const struct comparison *comparison, enum format format, FILE *out);

/* LaTeX's table with no float around it. */
void compare_write_tabular(const struct comparison *comparison, FILE *out);

/* The paragraph on the method, as text, Markdown or LaTeX. */
void compare_write_method(const struct comparison *comparison, enum format format, FILE *out);

#define FIGURE_NAMES "ratios|values|sweep|tradeoff"

enum plot_kind {
    PLOT_USUAL = -1, /* The curve of a sweep, and else the ratios. */
    PLOT_RATIOS,
    PLOT_VALUES,
    PLOT_SWEEP,
    PLOT_TRADEOFF,
};

/* As SVG, PDF or PNG. Fails if the runs lack what the figure shows. */
int compare_write_figure(const struct comparison *comparison, enum plot_kind kind,
                         enum format format, FILE *out);

/*
 * Checks the metric of one primary before there are runs. `names` are the events and the names of
 * the scores, and end with NULL.
 */
int primary_check(const char *typed, const char *const *names);
