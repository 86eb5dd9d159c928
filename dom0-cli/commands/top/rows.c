/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/top/rows.h"

#include <math.h>
#include <string.h>

#include "base/ranges.h"
#include "base/text.h"

static void line_init(struct top_line *line)
{
    *line = (struct top_line){.id = -1, .vcpu = ALL_VCPUS, .cpu = UNKNOWN};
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

static bool is_shown(const struct summary *summary, enum metric metric)
{
    enum metric_use use = metric_info[metric].use;

    if (use == IN_TOP_IF_ANY)
        return summary_metric(summary, metric, &summary->host) > 0;
    return use != IN_OTHERS && summary_measures(summary, metric);
}

static void add_metric(struct rows *rows, const struct summary *summary, enum metric metric)
{
    if (metric == METRIC_MISS_RATE)
        rows->trend_column = rows->column_count;
    rows->columns[rows->column_count++] = (struct top_column){
        metric_heading(&summary->metrics, metric), metric_info[metric].meaning, metric, 0};
}

/* Those that only top has are about waiting, and stand after WAIT%. */
static void add_metrics(struct rows *rows, const struct summary *summary)
{
    for (enum metric metric = 0; metric < metric_count; metric++) {
        if (metric_info[metric].use == IN_TOTALS && is_shown(summary, metric))
            add_metric(rows, summary, metric);
        for (enum metric own = 0; metric == METRIC_WAIT && own < metric_count; own++)
            if (metric_info[own].use != IN_TOTALS && is_shown(summary, own))
                add_metric(rows, summary, own);
    }
}

static void choose_columns(struct rows *rows, const struct summary *summary)
{
    const char *sorted =
        rows->column_count && rows->sort >= 0 ? rows->columns[rows->sort].heading : NULL;
    bool by_figure = !rows->column_count || sorted;

    rows->column_count = rows->trend_column = 0;
    add_metrics(rows, summary);
    for (unsigned i = 0; i < summary->events->count; i++) {
        g_autofree char *heading = g_strconcat(summary->events->events[i].name, "/s", NULL);

        if (metric_shows(&summary->metrics, i))
            continue;
        if (!rows->trend_column)
            rows->trend_column = rows->column_count;
        rows->columns[rows->column_count++] =
            (struct top_column){g_intern_string(heading), "this event, a second", MAX_METRICS, i};
    }
    if (by_figure)
        rows->sort = rows->trend_column;
    for (unsigned i = 0; i < rows->column_count; i++)
        if (rows->columns[i].heading == sorted)
            rows->sort = i;
}

void rows_init(struct rows *rows)
{
    *rows =
        (struct rows){.lines = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, line_free)};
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
                      const struct row *row)
{
    for (unsigned i = 0; i < rows->column_count; i++) {
        const struct top_column *column = &rows->columns[i];

        line->values[i] = column->metric == MAX_METRICS
                              ? 1e9 * row->tally.counts[column->event] / summary->elapsed_ns
                              : summary_metric(summary, column->metric, row);
    }
    memmove(line->trend, line->trend + 1, sizeof(line->trend) - sizeof(*line->trend));
    line->trend[TREND_LENGTH - 1] = line->values[rows->trend_column];
    line->update = rows->updates;
}

static int compare_numbers(const void *left, const void *right)
{
    unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;

    return (a > b) - (a < b);
}

/* Those of the vCPUs that ran, or of all if none did. */
static GArray *caches_of(const struct row *row, const struct places *places)
{
    GArray *caches = g_array_new(FALSE, FALSE, sizeof(unsigned));

    for (const struct vcpu_usage *vcpu = row->vcpus; vcpu < row->vcpus + row->vcpu_count; vcpu++) {
        int llc = places_find(places, vcpu).llc;

        if (llc == UNKNOWN || (row->tally.cpu_ns && !vcpu->tally.cpu_ns) ||
            g_array_binary_search(caches, &llc, compare_numbers, NULL))
            continue;
        g_array_append_val(caches, llc);
        g_array_sort(caches, compare_numbers);
    }
    return caches;
}

static void place_line(struct top_line *line, const struct row *row, const struct places *places)
{
    const uint64_t *moves = row->tally.migrations_by;
    g_autoptr(GArray) caches = caches_of(row, places);
    g_autofree char *list = ranges_text(caches);
    const char *text = caches->len ? list : "-";

    if (moves[DISTANCE_NODE] || moves[DISTANCE_FAR] || strlen(text) > CACHES_WIDTH)
        text = "*";
    g_strlcpy(line->caches, text, sizeof(line->caches));
    if (row->vcpu != ALL_VCPUS)
        line->cpu = places_find(places, row->vcpus).cpu;
}

static gint64 key_of(uint32_t serial, int vcpu)
{
    return (gint64)serial << 17 | (vcpu + 1);
}

static void update_line(struct rows *rows, const struct summary *summary, const struct row *row,
                        const struct places *places)
{
    const struct domain *domain = row->domain;
    gint64 key = key_of(domain->serial, row->vcpu);
    struct top_line *line = g_hash_table_lookup(rows->lines, &key);

    if (!line) {
        line = g_new(struct top_line, 1);
        line_init(line);
        line->key = key;
        line->serial = domain->serial;
        line->id = domain->id;
        line->vcpu = row->vcpu;
        g_hash_table_insert(rows->lines, &line->key, line);
    }
    if (g_strcmp0(line->name, domain->name)) {
        g_free(line->name);
        line->name = text_printable(domain->name);
    }
    line->has_latency = row->has_latency;
    memcpy(line->latency, row->latency, sizeof(line->latency));
    place_line(line, row, places);
    fill_line(rows, line, summary, row);
}

static gboolean is_stale(void *key G_GNUC_UNUSED, void *line, void *rows)
{
    return ((struct top_line *)line)->update != ((struct rows *)rows)->updates;
}

void rows_update(struct rows *rows, const struct summary *summary, const struct places *places)
{
    choose_columns(rows, summary);
    rows->shows_caches = places_have_several_caches(places);
    rows->updates++;
    rows->elapsed_ns = summary->elapsed_ns;
    array_foreach (const struct row, row, summary->domains) {
        update_line(rows, summary, row, places);
        for (unsigned j = 0; summary->by == BY_VCPU && j < row->vcpu_count; j++) {
            struct row vcpu = summary_vcpu_row(summary, row, j);

            update_line(rows, summary, &vcpu, places);
        }
    }
    g_hash_table_foreach_remove(rows->lines, is_stale, rows);
    fill_line(rows, &rows->idle, summary, &summary->idle);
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

const struct top_line *rows_domain(const struct rows *rows, uint32_t serial)
{
    return g_hash_table_lookup(rows->lines, &(gint64){key_of(serial, ALL_VCPUS)});
}

static int compare_vcpus(const void *left, const void *right)
{
    return (*(struct top_line *const *)left)->vcpu - (*(struct top_line *const *)right)->vcpu;
}

GPtrArray *rows_vcpus(const struct rows *rows, uint32_t serial)
{
    GPtrArray *lines = g_ptr_array_new();
    struct top_line *line;
    GHashTableIter iterator;

    g_hash_table_iter_init(&iterator, rows->lines);
    while (g_hash_table_iter_next(&iterator, NULL, (void **)&line))
        if (line->serial == serial && line->vcpu != ALL_VCPUS)
            g_ptr_array_add(lines, line);
    g_ptr_array_sort(lines, compare_vcpus);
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

void rows_figure_columns(const struct rows *rows, struct table *table)
{
    for (unsigned i = 0; i < rows->column_count; i++)
        table_column(table, NULL, rows->columns[i].heading, ALIGN_RIGHT);
}

void rows_figure_cells(const struct rows *rows, const struct top_line *line, struct table *table)
{
    for (unsigned i = 0; i < rows->column_count; i++)
        table_shown(table, line->values[i], rows_shown(rows, line, i).text);
}

struct table *rows_table(const struct rows *rows, enum grouping by)
{
    g_autoptr(GPtrArray) lines = rows_lines(rows, by);
    struct table *table = table_new();

    table_narrow(table);
    table_column(table, NULL, "ID", ALIGN_RIGHT);
    table_column(table, NULL, "NAME", ALIGN_LEFT);
    if (by == BY_VCPU)
        table_column(table, NULL, "VCPU", ALIGN_RIGHT);
    if (rows->shows_caches)
        table_column(table, NULL, "LLC", ALIGN_RIGHT);
    rows_figure_columns(rows, table);

    g_ptr_array_add(lines, (void *)&rows->idle);
    g_ptr_array_add(lines, (void *)&rows->host);
    for (guint row = 0; row < lines->len; row++) {
        const struct top_line *line = lines->pdata[row];

        add_number(table, line->id);
        table_text(table, line->name);
        if (by == BY_VCPU)
            add_number(table, line->vcpu);
        if (rows->shows_caches)
            table_text(table, line->id < 0 ? NULL : line->caches);
        rows_figure_cells(rows, line, table);
    }
    return table;
}
