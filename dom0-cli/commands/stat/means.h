/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each row's mean counts over some runs, written as perf stat writes them. */
#pragma once

#include <stdio.h>

#include "model/summary.h"

struct means;

struct means *means_new(void);
void means_free(struct means *means);

/* Rows are matched by name. One that a run lacks has counted nothing in it. */
void means_add(struct means *means, const struct summary *summary);
unsigned means_runs(const struct means *means);

/* A table, with each mean's standard error as a share of it. */
void means_write_text(const struct means *means, FILE *out);

/* A line for each row and event, with the fields of perf stat -x -G. `time` may be NULL. */
void means_write_fields(const struct means *means, const char *separator, const double *time,
                        FILE *out);
