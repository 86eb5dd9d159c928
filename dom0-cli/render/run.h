/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A summary as stat shows it: a table, or the JSON object that is called a run. */
#pragma once

#include "model/host.h"
#include "model/summary.h"
#include "render/table.h"

enum {
    RUN_SCHEMA = 1
};

/* `host` is borrowed, and may be NULL. With BY_VCPU each domain also lists its "vcpus". */
json_t *run_json(const struct summary *summary, json_t *host);

/* The rows, then idle and the host. */
struct table *run_table(const struct summary *summary);

/* The same after a first column, "time", for one interval of many. */
struct table *run_table_at(const struct summary *summary, double time);

/* The columns and cells of run_table that follow the name, for tables with other kinds of row. */
void tally_columns(struct table *table, const struct summary *summary);
void tally_cells(struct table *table, const struct summary *summary, const struct tally *tally);

/* All that stat prints, in text, JSON or CSV. */
void run_write(const struct summary *summary, json_t *host, enum format format, FILE *out);

/* Adds "started" to a run, from a g_get_real_time, and returns the run. */
json_t *run_started(json_t *run, gint64 real_time);
