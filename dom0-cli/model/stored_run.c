/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/stored_run.h"

#include <math.h>
#include <string.h>

#include "base/fail.h"
#include "base/json.h"

struct stored_run *stored_run_new(const char *path)
{
    struct stored_run *run = g_new(struct stored_run, 1);

    *run = (struct stored_run){
        .path = g_utf8_make_valid(path, -1),
        .names = g_ptr_array_new(),
        .domains = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .has_total = true,
        .scores = g_array_new(FALSE, FALSE, sizeof(struct score)),
        .content = g_checksum_new(G_CHECKSUM_SHA256),
    };
    return run;
}

void stored_run_free(struct stored_run *run)
{
    g_free(run->path);
    g_free(run->identity);
    g_ptr_array_unref(run->names);
    g_hash_table_unref(run->domains);
    g_array_unref(run->scores);
    host_unref(run->host);

    g_checksum_free(run->content);
    g_free(run);
}

int stored_run_event(const struct stored_run *run, const char *name)
{
    for (unsigned i = 0; i < run->events.count; i++)
        if (!g_ascii_strcasecmp(run->events.events[i].name, name))
            return i;
    return -1;
}

int stored_run_quantity(const struct stored_run *run, const char *name)
{
    for (int i = 0; i < FIGURE_COUNT; i++)
        if (!g_strcmp0(quantity_keys[i], name))
            return i;

    int event = stored_run_event(run, name);

    return event < 0 ? -1 : QUANTITY_FIRST_EVENT + event;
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

/* Keeps a domain apart from the host's row, and from every other domain. */
static const char *domain_label(const char *name)
{
    g_autofree char *guest = guest_name(name);
    g_autofree char *label =
        g_strconcat(guest, g_str_has_prefix(name, HOST_LABEL) ? " (domain)" : "", NULL);

    return g_intern_string(label);
}

static struct event read_event(const char *name, const json_t *encoding)
{
    struct event event = {.name = g_intern_string(name)};
    const json_t *selects = json_object_get(encoding, "select");
    g_autofree char *plain = g_ascii_strdown(name, -1);

    if (g_str_has_suffix(plain, ":u") || g_str_has_suffix(plain, ":k"))
        *strrchr(plain, ':') = '\0';
    event.portable = g_intern_string(selects ? text_at(encoding, "portable") : plain);
    for (unsigned type = 0; type < XEN_XCMISS_CORE_TYPES; type++)
        event.select[type] =
            g_ascii_strtoull(json_string_value(json_array_get(selects, type)) ?: "", NULL, 16);
    return event;
}

static const char *encoding_text(const json_t *encoding)
{
    const json_t *select = json_object_get(encoding, "select") ?: encoding;
    g_autofree char *text = json_dumps(select, JSON_ENCODE_ANY | JSON_SORT_KEYS);

    return is_absent(select) ? NULL : g_intern_string(text);
}

static int fail_as_interval(void)
{
    return fail("it does not continue the run before it: keep each run in a file of its own");
}

static int read_events(struct stored_run *run, const json_t *json)
{
    const json_t *names = json_object_get(json, "events");

    if (!json_is_array(names))
        return fail("\"events\" must be a list of event names");
    if (json_array_size(names) > MAX_EVENTS)
        return fail("it has more than %d events", MAX_EVENTS);
    if (run->intervals && json_array_size(names) != run->events.count)
        return fail_as_interval();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));

        if (!name)
            return fail("\"events\" must be a list of event names");

        const json_t *encoding = json_object_get(json_object_get(json, "encodings"), name);

        if (!run->intervals) {
            run->events.events[run->events.count++] = read_event(name, encoding);
            run->encodings[i] = encoding_text(encoding);
        }
        if (strcmp(name, run->events.events[i].name) != 0 ||
            (encoding && encoding_text(encoding) != run->encodings[i]))
            return fail_as_interval();
    }
    return 0;
}

static const json_t *get_figure(const json_t *object, const char *key)
{
    const char *dot = strchr(key, '.');

    return dot ? json_object_get(json_object_getn(object, key, dot - key), dot + 1)
               : json_object_get(object, key);
}

static int read_figures(const struct stored_run *run, const json_t *json, const char *owner,
                        struct figures *figures)
{
    const json_t *counts = json_object_get(json, "counts");

    if (!json_is_object(counts))
        return fail("%s has no \"counts\"", owner);
    for (unsigned i = 0; i < FIGURE_COUNT; i++) {
        unsigned event = i - QUANTITY_FIRST_EVENT;
        const char *key = quantity_keys[i];

        if (event < run->events.count)
            key = run->events.events[event].name;
        if (!key)
            continue;

        const json_t *value =
            quantity_keys[i] ? get_figure(json, key) : json_object_get(counts, key);

        if (!is_absent(value) && (!is_usable(value) || json_number_value(value) < 0))
            return fail("\"%s\" of %s must be a number from 0 to 1e30, without quotes, or null",
                        key, owner);
        figures->of[i] = is_absent(value) ? NAN : json_number_value(value);
    }
    return 0;
}

/* Percentiles and fairness cannot be had from those of the parts. */
static void add_figures(struct figures *sum, const struct figures *part)
{
    for (unsigned i = 0; i < FIGURE_COUNT; i++)
        sum->of[i] = i < QUANTITY_COUNT || !sum->parts ? sum->of[i] + part->of[i] : NAN;
    sum->parts += MAX(part->parts, 1);
}

static int add_domain(struct stored_run *run, const json_t *json, struct figures *sum)
{
    const char *name = text_at(json, "name");
    struct figures figures = {.id = integer_at(json, "id"), .parts = 1};

    if (!name)
        return fail("a domain has no \"name\", and domains are matched by name");
    if (read_figures(run, json, name, &figures) < 0)
        return -1;
    parse_uuid(text_at(json, "uuid"), figures.uuid);
    name = domain_label(name);

    struct figures *known = g_hash_table_lookup(run->domains, name);

    if (known) {
        add_figures(known, &figures);
        known->several_ids |= known->id != figures.id;
    } else {
        g_hash_table_insert(run->domains, (char *)name, g_memdup2(&figures, sizeof(figures)));
        g_ptr_array_add(run->names, (char *)name);
    }
    add_figures(sum, &figures);
    run->fine_grained |= fmod(figures.of[QUANTITY_CPU_NS], 1000) > 0;
    g_checksum_update(run->content, (const guchar *)name, strlen(name) + 1);
    g_checksum_update(run->content, (const guchar *)figures.of, sizeof(figures.of));
    return 0;
}

static int add_domains(struct stored_run *run, const json_t *json)
{
    const json_t *domains = json_object_get(json, "domains");
    const json_t *total = json_object_get(json, "total");
    struct figures sum = {0}, host = {0};

    if (!json_is_array(domains))
        return fail("\"domains\" must be a list");
    for (size_t i = 0; i < json_array_size(domains); i++)
        if (add_domain(run, json_array_get(domains, i), &sum) < 0)
            return -1;
    run->has_total &= json_is_object(json_object_get(total, "counts"));
    if (run->has_total && read_figures(run, total, "the total", &host) < 0)
        return -1;
    add_figures(&run->sum, &sum);
    add_figures(&run->total, &host);
    run->filtered |= !is_absent(json_object_get(json, "filter"));
    return 0;
}

static int add_score(struct stored_run *run, const json_t *json)
{
    const char *domain = text_at(json, "domain");
    const char *better = text_at(json, "better") ?: "";
    const json_t *value = json_object_get(json, "value");
    struct score score = {
        .domain = domain ? domain_label(domain) : g_intern_string(HOST_LABEL),
        .workload = g_intern_string(text_at(json, "workload") ?: ""),
        .value = json_number_value(value),
        .better = !g_ascii_strcasecmp(better, "higher") - !g_ascii_strcasecmp(better, "lower"),
    };

    if (is_absent(value))
        return 0;
    if (!is_usable(value))
        return fail("the score of '%s' must be 0 or a number of a size from 1e-30 to 1e30",
                    score.workload);
    array_foreach (const struct score, earlier, run->scores)
        if (earlier->domain == score.domain && earlier->workload == score.workload)
            return fail("the workload '%s' has two scores", score.workload);
    g_array_append_val(run->scores, score);
    g_checksum_update(run->content, (const guchar *)&score.value, sizeof(score.value));
    return 0;
}

static int read_experiment(struct stored_run *run, const json_t *json)
{
    const char *id = text_at(json, "id");
    const char *variant = text_at(json, "variant");
    const json_t *pair = json_object_get(json, "pair");
    const json_t *scores = json_object_get(json, "scores");

    run->in_experiment = json;
    run->experiment =
        (struct run_experiment){g_intern_string(id), g_intern_string(variant),
                                g_intern_string(text_at(json, "setup")), json_number_value(pair)};
    if (!is_absent(pair) && !json_is_number(pair))
        return fail("the experiment's \"pair\" must be a number, without quotes");
    if (!id && !is_absent(json_object_get(json, "id")))
        return fail("the experiment's \"id\" must be text, in quotes");
    if (id && json_is_number(pair)) {
        g_autofree char *name =
            g_strdup_printf("pair %.17g of experiment %s", json_number_value(pair), id);

        run->pair = g_intern_string(name);
        g_checksum_update(run->content, (const guchar *)name, -1);
        g_checksum_update(run->content, (const guchar *)(variant ?: ""), -1);
    }
    if (json_array_size(scores) > 1000)
        return fail("it has more than 1000 scores");
    for (size_t i = 0; i < json_array_size(scores); i++)
        if (add_score(run, json_array_get(scores, i)) < 0)
            return -1;
    return 0;
}

static int check_next_interval(const struct stored_run *run, const json_t *json)
{
    g_autoptr(Host) host = host_updated(run->host, json_object_get(json, "host"));

    if (run->in_experiment || json_object_get(json, "experiment") ||
        !hosts_agree(host, run->host, HOST_XEN))
        return fail_as_interval();
    return 0;
}

static json_int_t interval_number(const json_t *json)
{
    return integer_at(json, "interval");
}

bool stored_run_ends_before(const struct stored_run *run, const json_t *json)
{
    return run->intervals && json_object_get(json, "started") &&
           interval_number(json) <= run->last_interval;
}

static void read_origin(struct stored_run *run, json_t *json)
{
    const json_t *recording = json_object_get(json, "recording");
    const char *started = text_at(json, "started");

    run->host = host_from_json(json_object_get(json, "host"));

    run->first_interval = interval_number(json);
    run->incomplete = json_is_false(json_object_get(recording, "complete")) ||
                      json_object_get(json, "interrupted");

    g_autoptr(Host) at_end = host_updated(run->host, json_object_get(json, "host_at_end"));

    run->pools_changed = !hosts_agree(run->host, at_end, HOST_POOLS);
    if (recording && started) {
        g_autofree char *name = g_strdup_printf(
            "%s %f", started, json_number_value(json_object_get(recording, "seconds")));

        run->recording = g_intern_string(name);
    }
}

int stored_run_add(struct stored_run *run, json_t *json)
{
    const json_t *schema = json_object_get(json, "schema");
    const json_t *length = json_object_get(json, "seconds");
    double seconds = json_number_value(length);

    if (json_object_get(json, "comparisons"))
        return fail("it is a comparison, not a run: keep it apart from the runs");
    if (json_object_get(json, "definition") && json_object_get(json, "seed"))
        return fail("it belongs to a whole experiment: each side is one of its folders, "
                    "as in DIR/base DIR/mine");
    if (json_number_value(schema) > RUN_SCHEMA)
        return fail("it has schema %g: use a newer xcmiss", json_number_value(schema));
    if (json_number_value(schema) != RUN_SCHEMA)
        return fail("it is not a run, as 'xcmiss stat --format json' writes: it lacks "
                    "\"schema\": %d",
                    RUN_SCHEMA);
    if (!is_usable(length) || seconds <= 0)
        return fail("\"seconds\" must be a number above 0");

    if (!run->intervals)
        read_origin(run, json);
    if (!run->intervals && read_experiment(run, json_object_get(json, "experiment")) < 0)
        return -1;
    if (run->intervals && check_next_interval(run, json) < 0)
        return -1;
    if (read_events(run, json) < 0)
        return -1;
    if (add_domains(run, json) < 0)
        return -1;

    /* As a float, so that a recording and its report agree in spite of printing. */
    float rounded = seconds;

    g_checksum_update(run->content, (const guchar *)&rounded, sizeof(rounded));
    run->last_interval = interval_number(json);
    run->seconds += seconds;
    run->intervals++;
    return 0;
}
