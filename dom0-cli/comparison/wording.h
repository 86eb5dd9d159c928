/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison's verdicts and method in words, the same in every format. Callers free strings. */
#pragma once

#include "comparison/comparison.h"

/* NULL for no verdict. */
const char *verdict_name(enum verdict verdict);

/* "paired" or "welch"; NULL for no test. */
const char *test_name(const struct finding *finding);

/* The verdict and what qualifies it, or why there is none. */
char *verdict_text(const struct comparison *comparison, const struct finding *finding);

/* "a and b against base", or "Sweep of slice from 1 to 30". */
char *title_text(const struct comparison *comparison);

/* Each distinct CPU of the sides. */
char *cpu_text(const struct comparison *comparison);

/* How the figures were made, in a paragraph that a paper can quote. */
char *method_text(const struct comparison *comparison);
