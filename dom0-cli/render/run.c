/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/run.h"

#include <inttypes.h>

#include "base/units.h"
#include "render/escape.h"

/* {name: {"portable": NAME or null, "select": ["0x3412e", "0x0"]}}, a select per type of core. */
static json_t *encodings_json(const struct event_set *events)
{
    json_t *encodings = json_object();

    for (unsigned i = 0; i < events->count; i++) {
        const struct event *event = &events->events[i];
        json_t *selects = json_array();

        for (unsigned type = 0; type < XEN_XCMISS_CORE_TYPES; type++)
            json_array_append_new(selects, json_sprintf("0x%" PRIx64, event->select[type]));
        json_object_set_new(encodings, event->name,
                            json_pack("{ss?so}", "portable", event->portable, "select", selects));
    }
    return encodings;
}

/* Adds a tally's keys to `object`, and returns it. */
static json_t *tally_json(json_t *object, const struct summary *summary, const struct tally *tally)
{
    json_t *counts = json_object(), *metrics = json_object();

    for (unsigned i = 0; i < summary->events->count; i++)
        json_object_set_new(counts, summary->events->events[i].name,
                            json_integer(tally->counts[i]));
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        json_object_set_new(metrics, metric_info[metric].key,
                            json_measure(summary_metric(summary, metric, tally)));
    json_object_set_new(object, "cpu_ns", json_integer(tally->cpu_ns));
    json_object_set_new(object, "wait_ns",
                        summary->lacks_wait ? json_null() : json_integer(tally->wait_ns));
    json_object_set_new(object, "switches", json_integer(tally->switches));
    json_object_set_new(object, "migrations", json_integer(tally->migrations));
    json_object_set_new(object, "counts", counts);
    json_object_set_new(object, "metrics", metrics);
    return object;
}

static json_t *row_json(const struct summary *summary, const struct row *row)
{
    const struct domain *domain = row->domain;
    json_t *object = domain ? json_pack("{sissso}", "id", domain->id, "name", domain->name, "uuid",
                                        uuid_json(domain->uuid))
                            : json_object();

    tally_json(object, summary, &row->tally);
    if (summary->by == BY_VCPU) {
        json_t *vcpus = json_array();

        for (unsigned i = 0; i < row->vcpu_count; i++)
            json_array_append_new(vcpus, tally_json(json_pack("{si}", "vcpu", row->vcpus[i].vcpu),
                                                    summary, &row->vcpus[i].tally));
        json_object_set_new(object, "vcpus", vcpus);
    }
    return object;
}

json_t *run_json(const struct summary *summary, json_t *host)
{
    json_t *events = json_array(), *domains = json_array();
    g_autofree char *glob = summary->glob ? g_utf8_make_valid(summary->glob, -1) : NULL;
    json_t *filter = glob ? json_pack("[s]", glob) : NULL;

    for (unsigned i = 0; i < summary->events->count; i++)
        json_array_append_new(events, json_string(summary->events->events[i].name));
    for (guint i = 0; i < summary->domains->len; i++)
        json_array_append_new(domains,
                              row_json(summary, &g_array_index(summary->domains, struct row, i)));
    return json_pack("{si sf so so so so so so* sO*}", "schema", RUN_SCHEMA, "seconds",
                     summary->elapsed_ns / 1e9, "events", events, "domains", domains, "idle",
                     row_json(summary, &summary->idle), "total",
                     tally_json(json_object(), summary, &summary->host), "encodings",
                     encodings_json(summary->events), "filter", filter, "host", host);
}

/* People have the counts themselves in place of these. */
static bool is_rate(enum metric metric)
{
    return metric_info[metric].decimals < 0;
}

void tally_columns(struct table *table, const struct summary *summary)
{
    table_column(table, "seconds", NULL, ALIGN_RIGHT);
    table_column(table, "cpu_ns", NULL, ALIGN_RIGHT);
    table_column(table, "wait_ns", NULL, ALIGN_RIGHT);
    for (unsigned i = 0; i < summary->events->count; i++)
        table_column(table, summary->events->events[i].name, summary->events->events[i].name,
                     ALIGN_RIGHT);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        bool shown = !is_rate(metric) && metric_measured(&summary->metrics, metric) &&
                     !(metric == METRIC_WAIT && summary->lacks_wait);

        table_column(table, metric_info[metric].key,
                     shown ? metric_heading(&summary->metrics, metric) : NULL, ALIGN_RIGHT);
    }
    table_column(table, "switches", "SWITCHES", ALIGN_RIGHT);
    table_column(table, "migrations", "MIGR", ALIGN_RIGHT);
}

static void metric_cell(struct table *table, enum metric metric, double value)
{
    table_shown(table, value, metric_shown(metric, value).text);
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
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        metric_cell(table, metric, summary_metric(summary, metric, tally));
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
}

static struct table *build_table(const struct summary *summary, const double *time)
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
    for (guint i = 0; i < rows->len; i++)
        add_row(table, summary, &g_array_index(rows, struct row, i), NULL, time);
    add_row(table, summary, &summary->idle, IDLE_LABEL, time);
    add_row(table, summary, &(struct row){.tally = summary->host}, HOST_LABEL, time);
    return table;
}

struct table *run_table(const struct summary *summary)
{
    return build_table(summary, NULL);
}

struct table *run_table_at(const struct summary *summary, double time)
{
    return build_table(summary, &time);
}

void run_write(const struct summary *summary, json_t *host, enum format format, FILE *out)
{
    if (format == FORMAT_JSON) {
        write_json(out, run_json(summary, host));
        return;
    }

    g_autoptr(Table) table = run_table(summary);

    if (format == FORMAT_TEXT) {
        g_autofree char *heading = host_heading(host);

        fprintf(out, "%s\nTotals over %.3f s\n\n", heading, summary->elapsed_ns / 1e9);
    }
    table_write(table, format, out);
}

json_t *run_started(json_t *run, gint64 real_time)
{
    time_t seconds = real_time / G_USEC_PER_SEC;
    struct tm utc;
    char text[32];

    strftime(text, sizeof(text), "%FT%T", gmtime_r(&seconds, &utc));
    json_object_set_new(run, "started",
                        json_sprintf("%s.%03dZ", text, (int)(real_time % G_USEC_PER_SEC / 1000)));
    return run;
}
