/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/totals.h"

#include "base/units.h"

static void metric_column(struct table *table, const struct summary *summary, enum metric metric)
{
    /* People have the counts themselves in place of rates. */
    bool shown = metric_info[metric].decimals != SCALED && summary_measures(summary, metric);

    table_column(table, metric_info[metric].key,
                 shown ? metric_heading(&summary->metrics, metric) : NULL, ALIGN_RIGHT);
}

static void metric_cell(struct table *table, const struct summary *summary,
                        const struct tally *tally, enum metric metric)
{
    double value = summary_metric(summary, metric, tally);

    table_shown(table, value, metric_shown(metric, value).text);
}

void added_metric_columns(struct table *table, const struct summary *summary)
{
    for (enum metric metric = STANDARD_METRICS; metric < metric_count; metric++)
        if (summary_measures(summary, metric))
            metric_column(table, summary, metric);
}

void added_metric_cells(struct table *table, const struct summary *summary,
                        const struct tally *tally)
{
    for (enum metric metric = STANDARD_METRICS; metric < metric_count; metric++)
        if (summary_measures(summary, metric))
            metric_cell(table, summary, tally, metric);
}

void tally_columns(struct table *table, const struct summary *summary)
{
    table_column(table, "seconds", NULL, ALIGN_RIGHT);
    table_column(table, "cpu_ns", NULL, ALIGN_RIGHT);
    table_column(table, "wait_ns", NULL, ALIGN_RIGHT);
    for (unsigned i = 0; i < summary->events->count; i++)
        table_column(table, summary->events->events[i].name, summary->events->events[i].name,
                     ALIGN_RIGHT);
    for (enum metric metric = 0; metric < STANDARD_METRICS; metric++)
        metric_column(table, summary, metric);
    table_column(table, "switches", "SWITCHES", ALIGN_RIGHT);
    table_column(table, "migrations", "MIGR", ALIGN_RIGHT);
}

void tally_cells(struct table *table, const struct summary *summary, const struct tally *tally)
{
    table_real(table, summary->elapsed_ns / 1e9, 3);
    table_count(table, tally->cpu_ns);
    if (summary->lacks_wait)
        table_null(table);
    else
        table_count(table, tally->wait_ns);
    for (unsigned i = 0; i < summary->events->count; i++)
        table_count(table, tally->counts[i]);
    for (enum metric metric = 0; metric < STANDARD_METRICS; metric++)
        metric_cell(table, summary, tally, metric);
    table_count(table, tally->switches);
    table_count(table, tally->migrations);
}

static void add_row(struct table *table, const struct summary *summary, const struct row *row,
                    const char *label, const double *time)
{
    if (time)
        table_real(table, *time, 3);
    if (row->domain)
        table_id(table, row->domain->id);
    else
        table_null(table);
    table_text(table, row->domain ? row->domain->name : label);
    if (summary->by == BY_VCPU && row->domain)
        table_id(table, row->vcpu);
    else if (summary->by == BY_VCPU)
        table_null(table);
    tally_cells(table, summary, &row->tally);
    added_metric_cells(table, summary, &row->tally);
}

struct table *totals_table(const struct summary *summary, const double *time)
{
    struct table *table = table_new();
    g_autoptr(GArray) rows = summary_rows(summary);

    if (time)
        table_column(table, "time", "TIME", ALIGN_RIGHT);
    table_column(table, "id", "ID", ALIGN_RIGHT);
    table_column(table, "name", "NAME", ALIGN_LEFT);
    if (summary->by == BY_VCPU)
        table_column(table, "vcpu", "VCPU", ALIGN_RIGHT);
    tally_columns(table, summary);
    added_metric_columns(table, summary);
    for (guint i = 0; i < rows->len; i++)
        add_row(table, summary, &g_array_index(rows, struct row, i), NULL, time);
    add_row(table, summary, &summary->idle, IDLE_LABEL, time);
    add_row(table, summary, &(struct row){.tally = summary->host}, HOST_LABEL, time);
    return table;
}
