/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison for programs. */
#pragma once

#include "comparison/comparison.h"

void write_comparison_json(const struct comparison *comparison, FILE *out);
void write_comparison_csv(const struct comparison *comparison, FILE *out);

/* A row for each run and domain, as text or CSV. */
void write_runs(const struct comparison *comparison, enum format format, FILE *out);
