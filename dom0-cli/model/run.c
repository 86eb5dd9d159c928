/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/run.h"

#include <inttypes.h>

#include "base/json.h"

const char *const quantity_keys[] = {"cpu_ns", "wait_ns", "switches", "migrations"};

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
    for (enum metric metric = 0; metric < metric_count; metric++)
        if (metric < STANDARD_METRICS || summary_measures(summary, metric))
            json_object_set_new(metrics, metric_info[metric].key,
                                json_measure(summary_metric(summary, metric, tally)));
    for (enum quantity i = 0; i < QUANTITY_FIRST_EVENT; i++)
        json_object_set_new(object, quantity_keys[i], json_integer(TALLY_AT(tally, i)));
    json_object_set_new(object, "counts", counts);
    json_object_set_new(object, "metrics", metrics);
    return object;
}

static json_t *row_json(const struct summary *summary, const struct row *row)
{
    const struct domain *domain = row->domain;
    json_t *object = domain ? json_pack("{sissss}", "id", domain->id, "name", domain->name, "uuid",
                                        show_uuid(domain->uuid).text)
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

static json_t *recording_json(const struct run_recording *recording)
{
    json_t *losses = json_array();

    for (guint cpu = 0; cpu < recording->lost_by_cpu->len; cpu++) {
        json_int_t records = g_array_index(recording->lost_by_cpu, uint64_t, cpu);

        if (records)
            json_array_append_new(losses, json_pack("{sisI}", "cpu", cpu, "records", records));
    }
    return json_pack("{sb sf sf sf sI sI so sb s[s*s*]}", "complete", recording->complete,
                     "seconds", recording->duration_ns / 1e9, "from", recording->from_ns / 1e9,
                     "to", recording->to_ns / 1e9, "records", (json_int_t)recording->records,
                     "lost_records", (json_int_t)recording->lost, "lost_by_cpu", losses,
                     "topology_changed", recording->topology_changed, "notes", recording->notes[0],
                     recording->notes[1]);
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
        row_json(summary, &summary->idle), "total",
        tally_json(json_object(), summary, &summary->host), "encodings",
        encodings_json(summary->events), "filter", glob ? json_pack("[s]", glob) : NULL, "host",
        host_to_json(run->host, HOST_WHOLE), "host_at_end",
        host_to_json(host_changed ? run->host_at_end : NULL, HOST_WHOLE), "started", run->started);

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
    json_t *list = json_array();

    array_foreach (const struct score, score, scores)
        json_array_append_new(list, json_pack("{ss ss* sf ss*}", "workload", score->workload,
                                              "domain", score->domain, "value", score->value,
                                              "better", better[score->better + 1]));
    json_object_set_new(run, "experiment",
                        json_pack("{ss ss ss* si so}", "id", experiment->id, "variant",
                                  experiment->variant, "setup", experiment->setup, "pair",
                                  (int)experiment->pair, "scores", list));
}
