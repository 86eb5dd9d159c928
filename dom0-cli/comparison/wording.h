/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison's figures and verdicts in words, the same in every format. Callers free strings. */
#pragma once

#include "base/units.h"
#include "comparison/comparison.h"

struct shown show_value(double value); /* 0.0123, 12.3, 45.6M */
struct shown show_ratio(double ratio); /* 0.812 */
struct shown show_interval(const struct ratio *estimate);
struct shown show_p(double p);

/* NULL for no verdict. */
const char *verdict_name(enum verdict verdict);

/* "paired" or "welch"; NULL for no test. */
const char *test_name(const struct finding *finding);

/* The verdict and what qualifies it, or why there is none. */
char *verdict_text(const struct comparison *comparison, const struct finding *finding);

/* "mine / base" */
char *pairing_text(const struct comparison *comparison, unsigned side);

/* Each distinct CPU of the sides. */
char *cpu_text(const struct comparison *comparison);

/* How the figures were made, in a few sentences. */
char *method_text(const struct comparison *comparison);
