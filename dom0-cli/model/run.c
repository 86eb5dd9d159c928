/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/run.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/json.h"
#include "base/process.h"

/* clang-format off */
const char *const quantity_keys[FIGURE_COUNT] = {
    "cpu_ns", "wait_ns", "switches", "migrations", "capped_ns", "entitled_ns",
    "migrations_by_distance.same_core", "migrations_by_distance.same_cache",
    "migrations_by_distance.other_cache", "migrations_by_distance.other_node",
    [FIGURE_LATENCY] = "latency.count", "latency.mean_ns", "latency.p50_ns", "latency.p99_ns",
    "latency.p999_ns", "latency.max_ns",
    "wakeup_latency.count", "wakeup_latency.mean_ns", "wakeup_latency.p50_ns",
    "wakeup_latency.p99_ns", "wakeup_latency.p999_ns", "wakeup_latency.max_ns",
    "fairness",
};
/* clang-format on */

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

/* A key with a dot is a member of an inner object, which is null if its first member is unknown. */
static void set_figure(json_t *object, const char *key, json_t *value)
{
    const char *dot = strchr(key, '.');

    if (!dot) {
        json_object_set_new(object, key, value);
        return;
    }
    if (!json_object_getn(object, key, dot - key))
        json_object_setn_new(object, key, dot - key,
                             json_is_null(value) ? json_null() : json_object());
    json_object_set_new(json_object_getn(object, key, dot - key), dot + 1, value);
}

static json_t *figure_json(const struct summary *summary, const struct row *row, int figure)
{
    double value = summary_figure(summary, row, figure);

    if (isnan(value))
        return json_null();
    return json_integer(figure < QUANTITY_COUNT ? (json_int_t)TALLY_AT(&row->tally, figure)
                                                : llround(value));
}

/* Adds a row's figures to `object`, and returns it. */
static json_t *figures_json(json_t *object, const struct summary *summary, const struct row *row)
{
    json_t *counts = json_object(), *metrics = json_object();

    for (unsigned i = 0; i < summary->events->count; i++)
        json_object_set_new(counts, summary->events->events[i].name,
                            json_integer(row->tally.counts[i]));
    for (enum metric metric = 0; metric < metric_count; metric++) {
        bool is_figure = metric_info[metric].denominator.quantity == PER_NOTHING;

        if (metric < STANDARD_METRICS || (!is_figure && summary_measures(summary, metric)))
            json_object_set_new(metrics, metric_info[metric].key,
                                json_measure(summary_metric(summary, metric, row)));
    }
    for (int figure = 0; figure < FIGURE_FAIRNESS; figure++)
        if (quantity_keys[figure])
            set_figure(object, quantity_keys[figure], figure_json(summary, row, figure));
    json_object_set_new(object, "counts", counts);
    json_object_set_new(object, "metrics", metrics);
    return object;
}

static json_t *total_json(const struct summary *summary)
{
    json_t *total = figures_json(json_object(), summary, &summary->host);

    json_object_set_new(total, quantity_keys[FIGURE_FAIRNESS],
                        json_measure(summary_figure(summary, &summary->host, FIGURE_FAIRNESS)));
    return total;
}

static json_t *fairness_json(const struct summary *summary, const struct host *host)
{
    json_t *pools = json_array();

    array_foreach (const struct pool_fairness, pool, summary->pools) {
        const struct host_pool *described = host ? host_pool(host, pool->pool) : NULL;

        json_array_append_new(pools,
                              json_pack("{si ss? sf}", "pool", pool->pool, "name",
                                        described ? described->name : NULL, "index", pool->index));
    }
    return pools;
}

static json_t *row_json(const struct summary *summary, const struct row *row)
{
    const struct domain *domain = row->domain;
    json_t *object = domain ? json_pack("{sissss}", "id", domain->id, "name", domain->name, "uuid",
                                        show_uuid(domain->uuid).text)
                            : json_object();

    if (domain && domain->share.weight)
        json_object_update_new(object, json_pack("{si si si}", "pool", domain->share.pool, "weight",
                                                 domain->share.weight, "cap", domain->share.cap));
    figures_json(object, summary, row);
    if (summary->by == BY_VCPU) {
        json_t *vcpus = json_array();

        for (unsigned i = 0; i < row->vcpu_count; i++) {
            struct row vcpu = summary_vcpu_row(summary, row, i);

            json_array_append_new(
                vcpus, figures_json(json_pack("{si}", "vcpu", vcpu.vcpu), summary, &vcpu));
        }
        json_object_set_new(object, "vcpus", vcpus);
    }
    return object;
}

static json_t *recording_json(const struct run_recording *recording)
{
    json_t *losses = json_array();

    for (guint cpu = 0; cpu < recording->lost_by_cpu->len; cpu++) {
        json_int_t records = g_array_index(recording->lost_by_cpu, uint64_t, cpu);

        if (records)
            json_array_append_new(losses, json_pack("{sisI}", "cpu", cpu, "records", records));
    }
    return json_pack("{sb sf sf sf sI sI so sb s[s*s*s*]}", "complete", recording->complete,
                     "seconds", recording->duration_ns / 1e9, "from", recording->from_ns / 1e9,
                     "to", recording->to_ns / 1e9, "records", (json_int_t)recording->records,
                     "lost_records", (json_int_t)recording->lost, "lost_by_cpu", losses,
                     "topology_changed", recording->topology_changed, "notes", recording->notes[0],
                     recording->notes[1], recording->notes[2]);
}

static void move_key(json_t *from, const char *key, json_t *to)
{
    json_object_set(to, key, json_object_get(from, key));
    json_object_del(from, key);
}

/* Counts and metrics are nested as they are in a domain. */
static void add_view(json_t *json, const struct run_view *view, const struct event_set *events)
{
    for (size_t i = 0; i < json_array_size(view->rows); i++) {
        json_t *row = json_array_get(view->rows, i);
        json_auto_t *counts = json_object(), *metrics = json_object();

        for (unsigned event = 0; event < events->count; event++)
            move_key(row, events->events[event].name, counts);
        if (json_object_size(counts))
            json_object_set(row, "counts", counts);
        if (!json_object_get(row, metric_info[METRIC_CPU].key))
            continue;
        for (enum metric metric = 0; metric < metric_count; metric++)
            move_key(row, metric_info[metric].key, metrics);
        json_object_set(row, "metrics", metrics);
    }
    json_object_update_new(json, json_pack("{so ss* ss*}", view->key, view->rows, "caption",
                                           view->caption, "misses_event", view->misses_event));
    json_object_set_new(json, "finding", json_string(view->finding));
    json_object_update_new(json, view->further);
}

json_t *run_json(const struct run *run)
{
    const struct summary *summary = run->summary;
    json_t *events = json_array(), *domains = json_array();
    g_autofree char *glob = summary->glob ? g_utf8_make_valid(summary->glob, -1) : NULL;
    bool host_changed = run->host_at_end && !hosts_agree(run->host, run->host_at_end, HOST_WHOLE);

    for (unsigned i = 0; i < summary->events->count; i++)
        json_array_append_new(events, json_string(summary->events->events[i].name));
    array_foreach (const struct row, row, summary->domains)
        json_array_append_new(domains, row_json(summary, row));

    json_t *json = json_pack(
        "{si sf so so so so so so* so* so* ss*}", "schema", RUN_SCHEMA, "seconds",
        summary->elapsed_ns / 1e9, "events", events, "domains", domains, "idle",
        row_json(summary, &summary->idle), "total", total_json(summary), "encodings",
        encodings_json(summary->events), "filter", glob ? json_pack("[s]", glob) : NULL, "host",
        host_to_json(run->host, HOST_WHOLE), "host_at_end",
        host_to_json(host_changed ? run->host_at_end : NULL, HOST_WHOLE), "started", run->started);

    if (summary->usage->has_entitlements)
        json_object_set_new(json, "fairness", fairness_json(summary, run->host));
    if (run->signal)
        json_object_set_new(json, "interrupted", json_string(signal_name(run->signal)));
    if (run->recording)
        json_object_set_new(json, "recording", recording_json(run->recording));
    if (run->view)
        add_view(json, run->view, summary->events);
    if (run->interval)
        json_object_set_new(json, "interval", json_integer(run->interval));
    return json;
}

void run_add_experiment(json_t *run, const struct run_experiment *experiment, const GArray *scores)
{
    static const char *const better[] = {"lower", NULL, "higher"};
    g_auto(GStrv) primary = experiment->primary
                                ? g_regex_split_simple("\\s*,[\\s,]*", experiment->primary, 0, 0)
                                : NULL;
    json_t *list = json_array();

    array_foreach (const struct score, score, scores)
        json_array_append_new(list, json_pack("{ss ss* sf ss* ss* ss*}", "workload",
                                              score->workload, "domain", score->domain, "value",
                                              score->value, "better", better[score->better + 1],
                                              "name", score->name, "unit", score->unit));

    json_t *json =
        json_pack("{ss ss ss* si so}", "id", experiment->id, "variant", experiment->variant,
                  "setup", experiment->setup, "pair", (int)experiment->pair, "scores", list);

    json_object_set_new(json, "primary", json_texts((const char **)primary));
    json_object_set_new(json, "domains", json_texts(experiment->domains));
    json_object_set_new(
        json, "sweep", json_pack("{ss ss}", "name", experiment->sweep, "value", experiment->value));
    json_object_set_new(json, "recording", json_string(experiment->recording));
    json_object_set_new(json, "dom0_kernel", json_string(experiment->dom0_kernel));
    json_object_set_new(run, "experiment", json);
}

void run_add_repeat(json_t *run, json_t *repeat)
{
    json_t *experiment = json_object_get(run, "experiment");

    if (!json_object_get(experiment, "repeats"))
        json_object_set_new(experiment, "repeats", json_array());
    json_array_append_new(json_object_get(experiment, "repeats"), repeat);
}
