/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What doctor found: a verdict on each check, and a cure for each that is not in order. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/array.h"

enum outcome {
    VERDICT_OK,
    VERDICT_NOTE,    /* In order, but worth knowing. */
    VERDICT_SKIPPED, /* Could not be checked, which is no pass. */
    VERDICT_WARNING, /* xcmiss works, with less than it could. */
    VERDICT_FAILED,
};

/* Strings are interned. `cure` may be NULL. */
struct check_result {
    const char *check, *detail, *cure;
    enum outcome verdict;
};

extern const char *const verdict_names[];

/* Adds a struct check_result to the array. */
void finding(GArray *findings, const char *check, enum outcome verdict, const char *cure,
             const char *format, ...) G_GNUC_PRINTF(5, 6);

unsigned findings_count(const GArray *findings, enum outcome verdict);
void findings_print(const GArray *findings, FILE *out);
json_t *findings_json(const GArray *findings);
