/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/run.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/fail.h"
#include "base/json.h"
#include "base/process.h"
#include "base/text.h"
#include "events/stored.h"

enum {
    RUN_SCHEMA = 1,
    MAX_SCORES = 10000,
    MAX_REPEATS = 100,
};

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

/* Writing. */

/* {name: {"portable": NAME or null, "select": ["0x3412e", "0x0"]}} */
static json_t *encodings_json(const struct event_set *events)
{
    json_t *encodings = json_object();

    for (unsigned i = 0; i < events->count; i++) {
        const struct event *event = &events->events[i];

        json_object_set_new(
            encodings, event->name,
            json_pack("{ss?so}", "portable", event->portable, "select", event_selects_json(event)));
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
    json_t *list = json_array();

    array_foreach (const struct score, score, scores)
        json_array_append_new(list, json_pack("{ss ss* sf ss* ss* ss*}", "workload",
                                              score->workload, "domain", score->domain, "value",
                                              score->value, "better", better[score->better + 1],
                                              "name", score->name, "unit", score->unit));

    json_t *json =
        json_pack("{ss ss ss* si so}", "id", experiment->id, "variant", experiment->variant,
                  "setup", experiment->setup, "pair", (int)experiment->pair, "scores", list);

    json_object_set_new(json, "primary", json_texts(experiment->primary));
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

/* Reading. */

bool run_read_ignores(const char *section, const char *key)
{
    if (strcmp(section, "domains") != 0)
        return false;
    return !strcmp(key, "metrics") || !strcmp(key, "vcpus");
}

static bool is_absent(const json_t *value)
{
    return !value || json_is_null(value);
}

/* The limits keep squares and quotients within the range of a double. */
static bool is_usable(const json_t *number)
{
    double size = fabs(json_number_value(number));

    return json_is_number(number) && (size == 0 || (size >= 1e-30 && size <= 1e30));
}

static struct event read_event(const char *name, const json_t *encoding)
{
    struct event event = {.name = g_intern_string(name)};
    const json_t *selects = json_object_get(encoding, "select");
    g_autofree char *plain = g_ascii_strdown(name, -1);

    if (g_str_has_suffix(plain, ":u") || g_str_has_suffix(plain, ":k"))
        *strrchr(plain, ':') = '\0';
    event.portable = g_intern_string(selects ? text_at(encoding, "portable") : plain);
    event_read_selects(&event, selects);
    return event;
}

static const char *encoding_text(const json_t *encoding)
{
    const json_t *select = json_object_get(encoding, "select") ?: encoding;
    g_autofree char *text = json_dumps(select, JSON_ENCODE_ANY | JSON_SORT_KEYS);

    return is_absent(select) ? NULL : g_intern_string(text);
}

static int read_events(struct read_run *run, const json_t *json)
{
    const json_t *names = json_object_get(json, "events");

    if (!json_is_array(names))
        return fail("\"events\" must be a list of event names");
    if (json_array_size(names) > MAX_EVENTS)
        return fail("it has more than %d events", MAX_EVENTS);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));

        if (!name)
            return fail("\"events\" must be a list of event names");

        const json_t *encoding = json_object_get(json_object_get(json, "encodings"), name);

        run->events.events[run->events.count++] = read_event(name, encoding);
        run->encodings[i] = encoding_text(encoding);
    }
    return 0;
}

static const json_t *get_figure(const json_t *object, const char *key)
{
    const char *dot = strchr(key, '.');

    return dot ? json_object_get(json_object_getn(object, key, dot - key), dot + 1)
               : json_object_get(object, key);
}

static struct figures no_figures(void)
{
    struct figures figures;

    for (unsigned i = 0; i < FIGURE_COUNT; i++)
        figures.of[i] = NAN;
    return figures;
}

static int read_figure(const json_t *value, const char *key, const char *owner, double *figure)
{
    if (is_absent(value))
        return 0;
    if (!is_usable(value) || json_number_value(value) < 0)
        return fail("\"%s\" of %s must be a number from 0 to 1e30, without quotes, or null", key,
                    owner);
    *figure = json_number_value(value);
    return 0;
}

static int read_figures(const struct read_run *run, const json_t *json, const char *owner,
                        struct figures *figures)
{
    const json_t *counts = json_object_get(json, "counts");

    *figures = no_figures();
    if (!json_is_object(counts))
        return fail("%s has no \"counts\"", owner);
    for (unsigned i = 0; i < FIGURE_COUNT; i++) {
        const char *key = quantity_keys[i];

        if (key && read_figure(get_figure(json, key), key, owner, &figures->of[i]) < 0)
            return -1;
    }
    for (unsigned i = 0; i < run->events.count; i++) {
        const char *key = run->events.events[i].name;
        double *count = &figures->of[QUANTITY_FIRST_EVENT + i];

        if (read_figure(json_object_get(counts, key), key, owner, count) < 0)
            return -1;
    }
    return 0;
}

static int read_domain(struct read_run *run, const json_t *json)
{
    struct read_row row = {text_at(json, "name"), text_at(json, "uuid"),
                           .id = integer_at(json, "id")};

    if (!row.name)
        return fail("a domain has no \"name\", and domains are matched by name");
    if (read_figures(run, json, row.name, &row.figures) < 0)
        return -1;
    g_array_append_val(run->domains, row);
    return 0;
}

static int read_pool(struct read_run *run, const json_t *json)
{
    struct read_row row = {text_at(json, "name"), NULL, integer_at(json, "pool"), no_figures()};

    if (read_figure(json_object_get(json, "index"), "index", "a pool",
                    &row.figures.of[FIGURE_FAIRNESS]) < 0)
        return -1;
    g_array_append_val(run->pools, row);
    return 0;
}

/* What a repeat has too. */
static int read_counts(struct read_run *run, const json_t *json)
{
    const json_t *seconds = json_object_get(json, "seconds"),
                 *total = json_object_get(json, "total");
    const json_t *domains = json_object_get(json, "domains"),
                 *pools = json_object_get(json, "fairness");

    run->seconds = json_number_value(seconds);
    if (!is_usable(seconds) || run->seconds <= 0)
        return fail("\"seconds\" must be a number above 0");
    if (read_events(run, json) < 0)
        return -1;
    if (!json_is_array(domains))
        return fail("\"domains\" must be a list");
    for (size_t i = 0; i < json_array_size(domains); i++)
        if (read_domain(run, json_array_get(domains, i)) < 0)
            return -1;
    for (size_t i = 0; i < json_array_size(pools); i++)
        if (read_pool(run, json_array_get(pools, i)) < 0)
            return -1;
    run->filtered = !is_absent(json_object_get(json, "filter"));
    run->has_total = json_is_object(json_object_get(total, "counts"));
    return run->has_total ? read_figures(run, total, "the total", &run->total) : 0;
}

static struct read_run *read_run_new(void)
{
    struct read_run *run = g_new0(struct read_run, 1);

    run->domains = g_array_new(FALSE, FALSE, sizeof(struct read_row));
    run->pools = g_array_new(FALSE, FALSE, sizeof(struct read_row));
    run->total = no_figures();
    run->experiment.primaries = g_ptr_array_new();
    run->experiment.domains = g_ptr_array_new();
    run->scores = g_array_new(FALSE, FALSE, sizeof(struct score));
    run->repeats = g_ptr_array_new_with_free_func((GDestroyNotify)read_run_free);
    return run;
}

void read_run_free(struct read_run *run)
{
    g_array_unref(run->domains);
    g_array_unref(run->pools);
    host_unref(run->host);
    host_unref(run->host_at_end);
    g_ptr_array_unref(run->experiment.primaries);
    g_ptr_array_unref(run->experiment.domains);
    g_array_unref(run->scores);
    g_ptr_array_unref(run->repeats);
    g_free(run);
}

/* NULL for an empty text too. */
static const char *name_at(const json_t *json, const char *key)
{
    const char *text = text_at(json, key);

    return text && *text ? g_intern_string(text) : NULL;
}

static int read_score(struct read_run *run, const json_t *json)
{
    const char *better = text_at(json, "better") ?: "";
    const json_t *value = json_object_get(json, "value");
    struct score score = {
        .domain = g_intern_string(text_at(json, "domain")),
        .workload = g_intern_string(text_at(json, "workload") ?: ""),
        .value = json_number_value(value),
        .better = !g_ascii_strcasecmp(better, "higher") - !g_ascii_strcasecmp(better, "lower"),
        .name = name_at(json, "name"),
        .unit = name_at(json, "unit"),
    };

    if (is_absent(value))
        return 0;
    if (!is_usable(value))
        return fail(
            "the score of '%s' must be 0, or a number whose magnitude is from 1e-30 to 1e30",
            score.workload);
    g_array_append_val(run->scores, score);
    return 0;
}

static int read_texts(const json_t *json, const char *key, GPtrArray *texts)
{
    const json_t *list = json_object_get(json, key);

    for (size_t i = 0; json_is_string(json_array_get(list, i)); i++)
        g_ptr_array_add(texts, (char *)g_intern_string(json_string_value(json_array_get(list, i))));
    if (!is_absent(list) && (!json_is_array(list) || texts->len < json_array_size(list)))
        return fail("the experiment's \"%s\" must be a list of texts", key);
    return 0;
}

static int read_experiment(struct read_experiment *experiment, const json_t *json)
{
    const json_t *pair = json_object_get(json, "pair");

    experiment->id = g_intern_string(text_at(json, "id"));
    experiment->variant = g_intern_string(text_at(json, "variant"));
    experiment->setup = g_intern_string(text_at(json, "setup"));
    experiment->pair = json_is_number(pair) ? json_number_value(pair) : NAN;
    experiment->sweep = name_at(json_object_get(json, "sweep"), "name");
    experiment->value = name_at(json_object_get(json, "sweep"), "value");
    experiment->recording = name_at(json, "recording");
    experiment->dom0_kernel = name_at(json, "dom0_kernel");
    if (!is_absent(pair) && !json_is_number(pair))
        return fail("the experiment's \"pair\" must be a number, without quotes");
    if (!experiment->id && !is_absent(json_object_get(json, "id")))
        return fail("the experiment's \"id\" must be text, in quotes");
    if (experiment->sweep && !experiment->value)
        return fail("the \"value\" of the experiment's sweep must be text, in quotes");
    if (read_texts(json, "primary", experiment->primaries) < 0)
        return -1;
    return read_texts(json, "domains", experiment->domains);
}

static int read_results(struct read_run *run, const json_t *experiment)
{
    const json_t *scores = json_object_get(experiment, "scores");
    const json_t *repeats = json_object_get(experiment, "repeats");

    if (json_array_size(scores) > MAX_SCORES || json_array_size(repeats) > MAX_REPEATS)
        return fail("it has more than %d scores or %d repeats", MAX_SCORES, MAX_REPEATS);
    for (size_t i = 0; i < json_array_size(scores); i++)
        if (read_score(run, json_array_get(scores, i)) < 0)
            return -1;
    for (size_t i = 0; i < json_array_size(repeats); i++) {
        g_ptr_array_add(run->repeats, read_run_new());
        if (read_counts(run->repeats->pdata[i], json_array_get(repeats, i)) < 0)
            return fail("repeat %zu: %s", i + 1, failure_message());
    }
    return 0;
}

static void read_origin(struct read_run *run, json_t *json)
{
    const json_t *recording = json_object_get(json, "recording");
    json_t *at_end = json_object_get(json, "host_at_end");
    const char *started = text_at(json, "started");

    run->host = host_from_json(json_object_get(json, "host"));
    if (json_is_object(at_end))
        run->host_at_end = host_updated(run->host, at_end);
    run->interval = integer_at(json, "interval");
    run->has_start = json_object_get(json, "started");
    run->in_experiment = json_object_get(json, "experiment");
    run->incomplete = json_is_false(json_object_get(recording, "complete")) ||
                      !is_absent(json_object_get(json, "interrupted"));
    if (recording && started)
        run->recording = text_keep(g_strdup_printf(
            "%s %f", started, json_number_value(json_object_get(recording, "seconds"))));
}

static int check_kind(const json_t *json)
{
    double schema = json_number_value(json_object_get(json, "schema"));

    if (json_object_get(json, "comparisons"))
        return fail("it is a comparison, not a run: keep it apart from the runs");
    if (json_object_get(json, "definition") && json_object_get(json, "seed"))
        return fail("it belongs to a whole experiment: give its folder alone, or the folders of "
                    "its variants, as in DIR/base DIR/mine");
    if (schema > RUN_SCHEMA)
        return fail("it has schema %g: use a newer xcmiss", schema);
    if (schema != RUN_SCHEMA)
        return fail("it is not a run, as 'xcmiss stat --format json' writes: it lacks "
                    "\"schema\": %d",
                    RUN_SCHEMA);
    return 0;
}

static int read_whole(struct read_run *run, json_t *json)
{
    const json_t *experiment = json_object_get(json, "experiment");

    if (check_kind(json) < 0)
        return -1;
    if (read_counts(run, json) < 0)
        return -1;
    read_origin(run, json);
    if (read_experiment(&run->experiment, experiment) < 0)
        return -1;
    return read_results(run, experiment);
}

struct read_run *run_read(json_t *json)
{
    struct read_run *run = read_run_new();

    if (read_whole(run, json) == 0)
        return run;
    read_run_free(run);
    return NULL;
}
