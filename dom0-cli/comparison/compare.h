/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A whole comparison, from the paths of its sides to its output. */
#pragma once

#include <stdio.h>

#include "base/format.h"

#define COMPARE_FORMATS "text|json|csv|markdown|latex|svg|html"
#define DEFAULT_MARGIN 0.05

/* All zeros ask for the defaults. */
struct compare_options {
    const char *metrics; /* Names, separated by commas. */
    const char *domain;  /* A glob. */
    double margin;       /* Of equivalence, as a fraction. */
};

struct comparison;

/*
 * Compares each later side with the first. `paths` ends with NULL. A side is a run, a recording,
 * or a folder, of which the files *.json and the recordings count; it is named after its path.
 */
struct comparison *compare_paths(char *const *paths, const struct compare_options *options);
void comparison_free(struct comparison *comparison);

/* Takes any of COMPARE_FORMATS. Notes that CSV and SVG have no place for go to standard error. */
void compare_write(const struct comparison *comparison, enum format format, FILE *out);

/* The values that were compared, as text or CSV: a row for each run and domain. */
void compare_write_runs(const struct comparison *comparison, enum format format, FILE *out);
