/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What doctor found: a verdict on each check, and a cure for each that is not in order. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdio.h>

enum grade {
    VERDICT_OK,
    VERDICT_NOTE,    /* In order, but worth knowing. */
    VERDICT_SKIPPED, /* Could not be checked, which is no pass. */
    VERDICT_WARNING, /* xcmiss works, with less than it could. */
    VERDICT_FAILED,
};

/* Findings are a JSON array of {check, verdict, detail, cure}. `cure` may be NULL. */
void finding(json_t *findings, const char *check, enum grade verdict, const char *cure,
             const char *format, ...) G_GNUC_PRINTF(5, 6);

unsigned findings_count(const json_t *findings, enum grade verdict);
void findings_print(const json_t *findings, FILE *out);
