/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/totals.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "render/page.h"

static void metric_column(struct table *table, const struct summary *summary, enum metric metric)
{
    /* People have the counts themselves in place of rates. */
    bool shown = metric_info[metric].decimals != SCALED && metric_info[metric].use == IN_TOTALS &&
                 summary_measures(summary, metric);

    table_column(table, metric_info[metric].key,
                 shown ? metric_heading(&summary->metrics, metric) : NULL, ALIGN_RIGHT);
}

static void metric_cell(struct table *table, const struct summary *summary, const struct row *row,
                        enum metric metric)
{
    double value = summary_metric(summary, metric, row);

    table_shown(table, value, metric_shown(metric, value).text);
}

void added_metric_columns(struct table *table, const struct summary *summary)
{
    for (enum metric metric = STANDARD_METRICS; metric < metric_count; metric++)
        if (summary_measures(summary, metric))
            metric_column(table, summary, metric);
}

void added_metric_cells(struct table *table, const struct summary *summary, const struct row *row)
{
    for (enum metric metric = STANDARD_METRICS; metric < metric_count; metric++)
        if (summary_measures(summary, metric))
            metric_cell(table, summary, row, metric);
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

void tally_cells(struct table *table, const struct summary *summary, const struct row *row)
{
    table_real(table, summary->elapsed_ns / 1e9, 3);
    table_count(table, row->tally.cpu_ns);
    if (summary->from_slices)
        table_null(table);
    else
        table_count(table, row->tally.wait_ns);
    for (unsigned i = 0; i < summary->events->count; i++)
        table_count(table, row->tally.counts[i]);
    for (enum metric metric = 0; metric < STANDARD_METRICS; metric++)
        metric_cell(table, summary, row, metric);
    table_count(table, row->tally.switches);
    table_count(table, row->tally.migrations);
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
    tally_cells(table, summary, row);
    added_metric_cells(table, summary, row);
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
    add_row(table, summary, &summary->host, HOST_LABEL, time);
    return table;
}

static void share_cells(struct table *table, const struct domain_share *share)
{
    table_real(table, share->weight ? share->weight : NAN, 0);
    table_real(table, share->cap ? share->cap : NAN, 0);
}

/* `keys` are those of metrics, and end with NULL. */
static void write_metrics(const struct summary *summary, const char *title, const char *const *keys,
                          bool with_share, enum format format, FILE *out)
{
    g_autoptr(Table) table = table_new();
    g_autoptr(GArray) rows = summary_rows(summary);

    table_column(table, NULL, "DOMAIN", ALIGN_LEFT);
    if (summary->by == BY_VCPU)
        table_column(table, NULL, "VCPU", ALIGN_RIGHT);
    if (with_share) {
        table_column(table, NULL, "WEIGHT", ALIGN_RIGHT);
        table_column(table, NULL, "CAP", ALIGN_RIGHT);
    }
    for (const char *const *key = keys; *key; key++)
        table_column(table, NULL, metric_info[metric_with_key(*key)].heading, ALIGN_RIGHT);
    array_foreach (const struct row, row, rows) {
        table_text(table, row->domain->name);
        if (summary->by == BY_VCPU)
            table_id(table, row->vcpu);
        if (with_share)
            share_cells(table, &row->domain->share);
        for (const char *const *key = keys; *key; key++)
            metric_cell(table, summary, row, metric_with_key(*key));
    }
    if (format == FORMAT_HTML)
        page_heading(out, title);
    else
        fprintf(out, "\n%s\n\n", title);
    table_write(table, format, out);
}

static void write_fairness(const struct summary *summary, const struct host *host,
                           enum format format, FILE *out)
{
    array_foreach (const struct pool_fairness, pool, summary->pools) {
        const struct host_pool *described = host_pool(host, pool->pool);
        g_autofree char *name = described && described->name
                                    ? text_printable(described->name)
                                    : g_strdup_printf("pool %u", pool->pool);
        g_autofree char *line =
            g_strdup_printf("Fairness in %s: %.3f (1 is fair)", name, pool->index);

        if (format == FORMAT_HTML)
            page_paragraph(out, line);
        else
            fprintf(out, "%s\n", line);
    }
}

void write_shares(const struct summary *summary, const struct host *host, enum format format,
                  FILE *out)
{
    static const char *const shares[] = {"entitled_percent", "cpu_percent", "wait_percent",
                                         "capped_percent", NULL};
    static const char *const moves[] = {"migrations_same_core", "migrations_same_cache",
                                        "migrations_other_cache", "migrations_other_node", NULL};

    if (!summary->usage->has_waits || !summary->domains->len)
        return;

    write_metrics(summary, "Shares of the CPUs", shares, true, format, out);
    write_fairness(summary, host, format, out);
    if (summary->host.tally.migrations)
        write_metrics(summary, "Migrations by distance", moves, false, format, out);
}

void write_scheduling(const struct summary *summary, const struct host *host, enum format format,
                      FILE *out)
{
    static const char *const waits[] = {
        "latency_count",        "latency_mean_ns",       "latency_p50_ns",
        "latency_p99_ns",       "latency_p999_ns",       "latency_max_ns",
        "wakeup_latency_count", "wakeup_latency_p99_ns", NULL};

    if (summary->usage->has_waits && summary->domains->len)
        write_metrics(summary, "Waits for a CPU", waits, false, format, out);
    write_shares(summary, host, format, out);
}
