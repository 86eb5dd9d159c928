/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/top/rows.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

static void line_init(struct top_line *line)
{
    *line = (struct top_line){.id = -1, .vcpu = ALL_VCPUS};
    for (unsigned i = 0; i < TREND_LENGTH; i++)
        line->trend[i] = NAN;
}

static void line_free(void *data)
{
    g_free(((struct top_line *)data)->name);
    g_free(data);
}

static bool metric_shows(const struct metrics *metrics, int event)
{
    for (enum metric metric = 0; metric < STANDARD_METRICS; metric++)
        if (metrics->sources[metric].numerator == event ||
            metrics->sources[metric].denominator == event)
            return true;
    return false;
}

void rows_init(struct rows *rows, const struct event_set *events)
{
    struct metrics metrics;

    metrics_init(&metrics, events);
    *rows =
        (struct rows){.lines = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, line_free)};
    for (enum metric metric = 0; metric < metric_count; metric++) {
        if (!metric_measured(&metrics, metric))
            continue;
        if (metric == METRIC_MISS_RATE)
            rows->trend_column = rows->column_count;
        rows->columns[rows->column_count++] = (struct top_column){
            metric_heading(&metrics, metric), metric_info[metric].meaning, metric, 0};
    }
    for (unsigned i = 0; i < events->count; i++) {
        g_autofree char *heading = g_strconcat(events->events[i].name, "/s", NULL);

        if (metric_shows(&metrics, i))
            continue;
        if (!rows->trend_column)
            rows->trend_column = rows->column_count;
        rows->columns[rows->column_count++] =
            (struct top_column){g_intern_string(heading), "this event, a second", MAX_METRICS, i};
    }
    rows->sort = rows->trend_column;
    line_init(&rows->idle);
    line_init(&rows->host);
    rows->idle.name = IDLE_LABEL;
    rows->host.name = HOST_LABEL;
}

void rows_free(struct rows *rows)
{
    g_clear_pointer(&rows->lines, g_hash_table_unref);
}

static void fill_line(const struct rows *rows, struct top_line *line, const struct summary *summary,
                      const struct tally *tally)
{
    for (unsigned i = 0; i < rows->column_count; i++) {
        const struct top_column *column = &rows->columns[i];

        line->values[i] = column->metric == MAX_METRICS
                              ? 1e9 * tally->counts[column->event] / summary->elapsed_ns
                              : summary_metric(summary, column->metric, tally);
    }
    memmove(line->trend, line->trend + 1, sizeof(line->trend) - sizeof(*line->trend));
    line->trend[TREND_LENGTH - 1] = line->values[rows->trend_column];
    line->update = rows->updates;
}

static void update_line(struct rows *rows, const struct summary *summary,
                        const struct domain *domain, int vcpu, const struct tally *tally)
{
    gint64 key = (gint64)domain->serial << 17 | (vcpu + 1);
    struct top_line *line = g_hash_table_lookup(rows->lines, &key);

    if (!line) {
        line = g_new(struct top_line, 1);
        line_init(line);
        line->key = key;
        line->id = domain->id;
        line->vcpu = vcpu;
        g_hash_table_insert(rows->lines, &line->key, line);
    }
    if (g_strcmp0(line->name, domain->name)) {
        g_free(line->name);
        line->name = text_printable(domain->name);
    }
    fill_line(rows, line, summary, tally);
}

static gboolean is_stale(void *key G_GNUC_UNUSED, void *line, void *rows)
{
    return ((struct top_line *)line)->update != ((struct rows *)rows)->updates;
}

void rows_update(struct rows *rows, const struct summary *summary)
{
    rows->updates++;
    rows->elapsed_ns = summary->elapsed_ns;
    array_foreach (const struct row, row, summary->domains) {
        update_line(rows, summary, row->domain, ALL_VCPUS, &row->tally);
        for (unsigned j = 0; summary->by == BY_VCPU && j < row->vcpu_count; j++)
            update_line(rows, summary, row->domain, row->vcpus[j].vcpu, &row->vcpus[j].tally);
    }
    g_hash_table_foreach_remove(rows->lines, is_stale, rows);
    fill_line(rows, &rows->idle, summary, &summary->idle.tally);
    fill_line(rows, &rows->host, summary, &summary->host);
}

/* Figures fall, with the unknown ones last whichever the direction; names and ids rise. */
static int compare_lines(const void *left, const void *right, void *data)
{
    const struct top_line *a = *(void *const *)left, *b = *(void *const *)right;
    const struct rows *rows = data;
    int order = rows->sort == SORT_BY_NAME ? strverscmp(a->name, b->name) : 0;

    if (rows->sort >= 0) {
        double x = a->values[rows->sort], y = b->values[rows->sort];

        if (isnan(x) != isnan(y))
            return isnan(x) ? 1 : -1;
        order = (x < y) - (x > y);
    }
    if (!order)
        order = a->id - b->id;
    if (!order)
        order = (a->key > b->key) - (a->key < b->key);
    return rows->reversed ? -order : order;
}

GPtrArray *rows_lines(const struct rows *rows, enum grouping by)
{
    GPtrArray *lines = g_ptr_array_sized_new(g_hash_table_size(rows->lines));
    GHashTableIter iterator;

    g_hash_table_iter_init(&iterator, rows->lines);
    for (void *line; g_hash_table_iter_next(&iterator, NULL, &line);)
        if ((((struct top_line *)line)->vcpu == ALL_VCPUS) == (by == BY_DOMAIN))
            g_ptr_array_add(lines, line);
    g_ptr_array_sort_with_data(lines, compare_lines, (void *)rows);
    return lines;
}

struct shown rows_shown(const struct rows *rows, const struct top_line *line, unsigned column)
{
    enum metric metric = rows->columns[column].metric;

    return metric == MAX_METRICS ? show_scaled(line->values[column])
                                 : metric_shown(metric, line->values[column]);
}

static void add_number(struct table *table, int number)
{
    if (number < 0)
        table_null(table);
    else
        table_id(table, number);
}

struct table *rows_table(const struct rows *rows, enum grouping by)
{
    g_autoptr(GPtrArray) lines = rows_lines(rows, by);
    struct table *table = table_new();

    table_column(table, NULL, "ID", ALIGN_RIGHT);
    table_column(table, NULL, "NAME", ALIGN_LEFT);
    if (by == BY_VCPU)
        table_column(table, NULL, "VCPU", ALIGN_RIGHT);
    for (unsigned i = 0; i < rows->column_count; i++)
        table_column(table, NULL, rows->columns[i].heading, ALIGN_RIGHT);

    g_ptr_array_add(lines, (void *)&rows->idle);
    g_ptr_array_add(lines, (void *)&rows->host);
    for (guint row = 0; row < lines->len; row++) {
        const struct top_line *line = lines->pdata[row];

        add_number(table, line->id);
        table_text(table, line->name);
        if (by == BY_VCPU)
            add_number(table, line->vcpu);
        for (unsigned i = 0; i < rows->column_count; i++)
            table_shown(table, line->values[i], rows_shown(rows, line, i).text);
    }
    return table;
}
