/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A summary as stat's table. */
#pragma once

#include "model/summary.h"
#include "render/table.h"

/* The rows, then idle and the host. A `time` makes a first column, for one interval of many. */
struct table *totals_table(const struct summary *summary, const double *time);

/* The columns and cells that follow the name, for tables with other kinds of row. */
void tally_columns(struct table *table, const struct summary *summary);
void tally_cells(struct table *table, const struct summary *summary, const struct tally *tally);

/* The metrics beyond the standard ones. They come last, so that no CSV column moves. */
void added_metric_columns(struct table *table, const struct summary *summary);
void added_metric_cells(struct table *table, const struct summary *summary,
                        const struct tally *tally);
