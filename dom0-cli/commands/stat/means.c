/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/stat/means.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "render/escape.h"
#include "render/table.h"

struct mean_row {
    char *name;
    struct tally sum;
    uint64_t latest[MAX_EVENTS];     /* In the run that is being added. */
    long double squares[MAX_EVENTS]; /* Of each run's count. */
};

struct means {
    struct event_set events;
    unsigned runs;
    uint64_t elapsed_ns;
    GPtrArray *rows;     /* struct mean_row: the domains, then idle and the host. */
    GHashTable *by_name; /* The domains' rows. */
};

enum {
    LAST_ROWS = 2
};

static struct mean_row *row_new(const char *name)
{
    struct mean_row *row = g_new0(struct mean_row, 1);

    row->name = g_strdup(name);
    return row;
}

static void row_free(void *row)
{
    g_free(((struct mean_row *)row)->name);
    g_free(row);
}

struct means *means_new(void)
{
    struct means *means = g_new0(struct means, 1);

    means->rows = g_ptr_array_new_with_free_func(row_free);
    means->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_ptr_array_add(means->rows, row_new(IDLE_LABEL));
    g_ptr_array_add(means->rows, row_new(HOST_LABEL));
    return means;
}

void means_free(struct means *means)
{
    g_hash_table_unref(means->by_name);
    g_ptr_array_unref(means->rows);
    g_free(means);
}

static struct mean_row *row_for(struct means *means, const struct row *row)
{
    g_autofree char *name = row->vcpu == ALL_VCPUS
                                ? g_strdup(row->domain->name)
                                : g_strdup_printf("%s/%d", row->domain->name, row->vcpu);
    struct mean_row *found = g_hash_table_lookup(means->by_name, name);

    if (!found) {
        found = row_new(name);
        g_hash_table_insert(means->by_name, found->name, found);
        g_ptr_array_insert(means->rows, (int)means->rows->len - LAST_ROWS, found);
    }
    return found;
}

/* A guest that was re-created during a run comes here twice. */
static void add_tally(struct mean_row *row, const struct tally *tally)
{
    tally_add(&row->sum, tally);
    for (unsigned i = 0; i < MAX_EVENTS; i++)
        row->latest[i] += tally->counts[i];
}

void means_add(struct means *means, const struct summary *summary)
{
    g_autoptr(GArray) rows = summary_rows(summary);

    array_foreach (const struct row, row, rows)
        add_tally(row_for(means, row), &row->tally);
    add_tally(means->rows->pdata[means->rows->len - 2], &summary->idle.tally);
    add_tally(means->rows->pdata[means->rows->len - 1], &summary->host.tally);
    for (guint at = 0; at < means->rows->len; at++) {
        struct mean_row *row = means->rows->pdata[at];

        for (unsigned i = 0; i < MAX_EVENTS; i++)
            row->squares[i] += (long double)row->latest[i] * row->latest[i];
        memset(row->latest, 0, sizeof(row->latest));
    }
    means->events = *summary->events;
    means->elapsed_ns += summary->elapsed_ns;
    means->runs++;
}

unsigned means_runs(const struct means *means)
{
    return means->runs;
}

static uint64_t mean_of(const struct means *means, uint64_t sum)
{
    return (sum + means->runs / 2) / means->runs;
}

/* The mean's standard error, in percent of it. NaN after one run. */
static double error_percent(const struct means *means, const struct mean_row *row, unsigned event)
{
    long double runs = means->runs, mean = row->sum.counts[event] / runs;

    if (means->runs < 2)
        return NAN;
    if (!row->sum.counts[event])
        return 0;

    long double variance = fmaxl(0, row->squares[event] - runs * mean * mean) / (runs - 1);

    return (double)(100 * sqrtl(variance / runs) / mean);
}

void means_write_text(const struct means *means, FILE *out)
{
    g_autoptr(Table) table = table_new();
    struct metrics metrics;

    metrics_init(&metrics, &means->events);

    const struct metric_source *mpki = &metrics.sources[METRIC_MPKI];
    bool has_mpki = metric_measured(&metrics, METRIC_MPKI);

    table_column(table, NULL, "NAME", ALIGN_LEFT);
    for (unsigned i = 0; i < means->events.count; i++) {
        table_column(table, NULL, means->events.events[i].name, ALIGN_RIGHT);
        table_column(table, NULL, "+-%", ALIGN_RIGHT);
    }
    if (has_mpki)
        table_column(table, NULL, metric_heading(&metrics, METRIC_MPKI), ALIGN_RIGHT);
    for (guint at = 0; at < means->rows->len; at++) {
        struct mean_row *row = means->rows->pdata[at];

        table_text(table, row->name);
        for (unsigned i = 0; i < means->events.count; i++) {
            table_count(table, mean_of(means, row->sum.counts[i]));
            table_real(table, error_percent(means, row, i), 2);
        }
        if (has_mpki)
            table_real(table,
                       metric_of(METRIC_MPKI, row->sum.counts[mpki->numerator],
                                 row->sum.counts[mpki->denominator]),
                       2);
    }
    fprintf(out, "Means of %u run%s of %.3f s, with their standard errors\n\n", means->runs,
            means->runs == 1 ? "" : "s", mean_of(means, means->elapsed_ns) / 1e9);
    table_write(table, FORMAT_TEXT, out);
}

/* As a field of CSV, and so in quotes if it holds the separator. */
static void write_field(FILE *out, const char *text, const char *separator)
{
    g_autofree char *printable = text_printable(text);
    const char *quote = strstr(printable, separator) && !csv_needs_quotes(printable) ? "\"" : "";

    fputs(quote, out);
    write_csv_text(out, text);
    fprintf(out, "%s%s", quote, separator);
}

void means_write_fields(const struct means *means, const char *separator, const double *time,
                        FILE *out)
{
    for (guint at = 0; at < means->rows->len; at++) {
        const struct mean_row *row = means->rows->pdata[at];

        for (unsigned i = 0; i < means->events.count; i++) {
            if (time)
                fprintf(out, "%.9f%s", *time, separator);
            fprintf(out, "%" PRIu64 "%s%s", mean_of(means, row->sum.counts[i]), separator,
                    separator);
            write_field(out, means->events.events[i].name, separator);
            write_field(out, row->name, separator);
            if (means->runs > 1)
                fprintf(out, "%.2f%%%s", error_percent(means, row, i), separator);
            fprintf(out, "%" PRIu64 "%s100.00%s%s\n", mean_of(means, row->sum.cpu_ns), separator,
                    separator, separator);
        }
    }
}
