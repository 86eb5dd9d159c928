/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A summary as stat's table. */
#pragma once

#include "model/host.h"
#include "model/summary.h"
#include "render/table.h"

/* The rows, then idle and the host. A `time` makes a first column, for one interval of many. */
struct table *totals_table(const struct summary *summary, const double *time);

/* The columns and cells that follow the name, for tables with other kinds of row. */
void tally_columns(struct table *table, const struct summary *summary);
void tally_cells(struct table *table, const struct summary *summary, const struct row *row);

/* The metrics beyond the standard ones. They come last, so that no CSV column moves. */
void added_metric_columns(struct table *table, const struct summary *summary);
void added_metric_cells(struct table *table, const struct summary *summary, const struct row *row);

/* For people, after that table: waits, shares of the CPUs and migrations, where they are known. */
void write_scheduling(const struct summary *summary, const struct host *host, enum format format,
                      FILE *out);

/* The same without the waits. */
void write_shares(const struct summary *summary, const struct host *host, enum format format,
                  FILE *out);
