/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A whole comparison, from the paths of its sides to its output. */
#pragma once

#include <stdio.h>

/* All zeros ask for the defaults. */
struct compare_options {
    char **metrics; /* NULL-terminated names. */
    char **domains; /* NULL-terminated globs. */
    double margin;  /* Of equivalence, as a fraction: 0.05 is 5%. */
};

struct comparison;

/*
 * Compares each later side with the first. `paths` ends with NULL. A side is a run, a recording,
 * or a folder, of which the files *.json and the recordings count; it is named after its path.
 */
struct comparison *compare_paths(char *const *paths, const struct compare_options *options);
void comparison_free(struct comparison *comparison);

/* The formats are text, json, csv, csv-runs, markdown, latex, svg and html. */
int compare_check_format(const char *format);
int compare_write(const struct comparison *comparison, const char *format, FILE *out);
