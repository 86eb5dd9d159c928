/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/stored_run.h"

#include <math.h>
#include <string.h>

#include "base/fail.h"
#include "base/json.h"
#include "base/text.h"

#define POOL_PREFIX "(pool "

enum {
    MAX_SCORES = 10000,
    MAX_REPEATS = 100,
};

struct stored_run *stored_run_new(const char *path, const char *selection)
{
    struct stored_run *run = g_new(struct stored_run, 1);

    *run = (struct stored_run){
        .path = g_utf8_make_valid(path, -1),
        .selection = selection,
        .selected = g_ptr_array_new(),
        .pools = g_ptr_array_new(),
        .rebooted = g_ptr_array_new(),
        .rows = g_hash_table_new(NULL, NULL),
        .open_rows = g_array_new(FALSE, TRUE, sizeof(struct figures)),
        .ids = g_array_new(FALSE, TRUE, sizeof(json_int_t)),
        .has_total = true,
        .scores = g_array_new(FALSE, FALSE, sizeof(struct score)),
        .score_places = g_hash_table_new(NULL, NULL),
        .repeats = g_ptr_array_new_with_free_func((GDestroyNotify)stored_run_free),
        .experiment = {.primaries = g_ptr_array_new(), .domains = g_ptr_array_new()},
        .content = g_checksum_new(G_CHECKSUM_MD5),
    };
    g_array_set_size(run->open_rows, ROW_TOTAL + 1);
    return run;
}

void stored_run_free(struct stored_run *run)
{
    g_free(run->path);
    g_free(run->identity);
    g_ptr_array_unref(run->selected);
    g_ptr_array_unref(run->pools);
    g_ptr_array_unref(run->rebooted);
    g_hash_table_unref(run->rows);
    columns_clear(&run->columns);
    g_clear_pointer(&run->open_rows, g_array_unref);
    g_clear_pointer(&run->ids, g_array_unref);
    g_array_unref(run->scores);
    g_hash_table_unref(run->score_places);
    g_ptr_array_unref(run->repeats);
    g_ptr_array_unref(run->experiment.primaries);
    g_ptr_array_unref(run->experiment.domains);
    host_unref(run->host);
    host_unref(run->host_at_end);
    g_checksum_free(run->content);
    g_free(run);
}

void stored_run_finish(struct stored_run *run)
{
    columns_init(&run->columns, run->open_rows);
    g_clear_pointer(&run->open_rows, g_array_unref);
    g_clear_pointer(&run->ids, g_array_unref);
}

bool stored_run_ignores(const char *section, const char *key)
{
    if (strcmp(section, "domains") != 0)
        return false;
    return !strcmp(key, "metrics") || !strcmp(key, "vcpus");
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

int stored_run_row(const struct stored_run *run, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(run->rows, name)) ?: NO_ROW;
}

const char *score_key(const struct score *score)
{
    return text_keep(g_strjoin("\n", score->domain, score->workload, score->name, NULL));
}

const struct score *stored_run_score(const struct stored_run *run, const char *key)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(run->score_places, key));

    return place ? &g_array_index(run->scores, struct score, place - 1) : NULL;
}

const char *domain_label(const char *name)
{
    g_autofree char *guest = guest_name(name);

    if (g_str_has_prefix(name, HOST_LABEL) || g_str_has_prefix(name, POOL_PREFIX))
        return text_keep(g_strconcat(guest, " (domain)", NULL));
    return g_intern_string(guest);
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

static int read_figures(const struct stored_run *run, const json_t *json, const char *owner,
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

static struct figures *open_row(const struct stored_run *run, int row)
{
    return &g_array_index(run->open_rows, struct figures, row);
}

/* Percentiles and fairness cannot be had from those of the parts. */
static void add_figures(struct figures *sum, const struct figures *part)
{
    for (unsigned i = 0; i < FIGURE_COUNT; i++)
        sum->of[i] = i < QUANTITY_COUNT ? sum->of[i] + part->of[i] : NAN;
}

static void add_row(struct stored_run *run, const char *name, const struct figures *figures,
                    json_int_t id)
{
    g_hash_table_insert(run->rows, (char *)name, GINT_TO_POINTER(run->open_rows->len));
    g_array_set_size(run->ids, run->open_rows->len);
    g_array_append_val(run->ids, id);
    g_array_append_vals(run->open_rows, figures, 1);
}

static bool is_selected(const struct stored_run *run, const char *name, const json_t *json)
{
    struct domain domain = {.id = integer_at(json, "id"), .name = (char *)name};

    if (run->selection)
        parse_uuid(text_at(json, "uuid"), domain.uuid);
    return domain_matches(&domain, run->selection);
}

/* A few figures are enough to tell a run from any other. */
static void add_to_content(struct stored_run *run, const char *name, const struct figures *figures)
{
    g_checksum_update(run->content, (const guchar *)name, strlen(name) + 1);
    g_checksum_update(run->content, (const guchar *)figures->of,
                      (QUANTITY_MIGRATIONS + 1) * sizeof(double));
    g_checksum_update(run->content, (const guchar *)(figures->of + QUANTITY_FIRST_EVENT),
                      run->events.count * sizeof(double));
    g_checksum_update(run->content, (const guchar *)(figures->of + FIGURE_LATENCY + LATENCY_P99),
                      sizeof(double));
}

static int add_domain(struct stored_run *run, const json_t *json)
{
    const char *name = text_at(json, "name");
    json_int_t id = integer_at(json, "id");
    struct figures figures;

    if (!name)
        return fail("a domain has no \"name\", and domains are matched by name");
    if (read_figures(run, json, name, &figures) < 0)
        return -1;
    name = domain_label(name);

    int row = stored_run_row(run, name);

    if (row == NO_ROW) {
        add_row(run, name, &figures, id);
        if (is_selected(run, name, json))
            g_ptr_array_add(run->selected, (char *)name);
    } else {
        add_figures(open_row(run, row), &figures);
        if (g_array_index(run->ids, json_int_t, row) != id)
            g_ptr_array_add(run->rebooted, (char *)name);
        g_array_index(run->ids, json_int_t, row) = id;
    }
    add_figures(open_row(run, ROW_SUM), &figures);
    run->fine_grained |= fmod(figures.of[QUANTITY_CPU_NS], 1000) > 0;
    add_to_content(run, name, &figures);
    return 0;
}

static int add_pool(struct stored_run *run, const json_t *json)
{
    g_autofree char *number = g_strdup_printf("%lld", integer_at(json, "pool"));
    const char *name =
        text_keep(g_strconcat(POOL_PREFIX, text_at(json, "name") ?: number, ")", NULL));
    struct figures figures = no_figures();
    int row = stored_run_row(run, name);

    if (read_figure(json_object_get(json, "index"), "index", name, &figures.of[FIGURE_FAIRNESS]) <
        0)
        return -1;
    if (row == NO_ROW) {
        add_row(run, name, &figures, 0);
        g_ptr_array_add(run->pools, (char *)name);
    } else {
        add_figures(open_row(run, row), &figures);
    }
    return 0;
}

static int add_total(struct stored_run *run, const json_t *json)
{
    struct figures total = no_figures();

    run->has_total &= json_is_object(json_object_get(json, "counts"));
    if (run->has_total && read_figures(run, json, "the total", &total) < 0)
        return -1;
    if (run->intervals)
        add_figures(open_row(run, ROW_TOTAL), &total);
    else
        *open_row(run, ROW_TOTAL) = total;
    return 0;
}

static int add_rows(struct stored_run *run, const json_t *json)
{
    const json_t *domains = json_object_get(json, "domains");
    const json_t *pools = json_object_get(json, "fairness");

    if (!json_is_array(domains))
        return fail("\"domains\" must be a list");
    if (!run->intervals)
        add_figures(open_row(run, ROW_SUM), &(struct figures){0});
    for (size_t i = 0; i < json_array_size(domains); i++)
        if (add_domain(run, json_array_get(domains, i)) < 0)
            return -1;
    for (size_t i = 0; i < json_array_size(pools); i++)
        if (add_pool(run, json_array_get(pools, i)) < 0)
            return -1;
    run->filtered |= !is_absent(json_object_get(json, "filter"));
    return add_total(run, json_object_get(json, "total"));
}

/* NULL for an empty text too. */
static const char *name_at(const json_t *json, const char *key)
{
    const char *text = text_at(json, key);

    return text && *text ? g_intern_string(text) : NULL;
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
        .name = name_at(json, "name"),
        .unit = name_at(json, "unit"),
    };

    if (is_absent(value))
        return 0;
    if (!is_usable(value))
        return fail("the score of '%s' must be 0 or a number of a size from 1e-30 to 1e30",
                    score.workload);
    g_array_append_val(run->scores, score);
    if (!g_hash_table_insert(run->score_places, (char *)score_key(&score),
                             GUINT_TO_POINTER(run->scores->len)))
        return fail("the workload '%s' has two scores: give each a \"name\" of its own",
                    score.workload);
    g_checksum_update(run->content, (const guchar *)&score.value, sizeof(score.value));
    return 0;
}

static int read_texts(const json_t *json, const char *key, const char *(*keep)(const char *),
                      GPtrArray *texts)
{
    const json_t *list = json_object_get(json, key);

    for (size_t i = 0; json_is_string(json_array_get(list, i)); i++)
        g_ptr_array_add(texts, (char *)keep(json_string_value(json_array_get(list, i))));
    if (!is_absent(list) && (!json_is_array(list) || texts->len < json_array_size(list)))
        return fail("the experiment's \"%s\" must be a list of texts", key);
    return 0;
}

static int read_pair(struct stored_run *run, const json_t *json)
{
    const struct stored_experiment *experiment = &run->experiment;
    const json_t *pair = json_object_get(json, "pair");

    if (!is_absent(pair) && !json_is_number(pair))
        return fail("the experiment's \"pair\" must be a number, without quotes");
    if (!experiment->id && !is_absent(json_object_get(json, "id")))
        return fail("the experiment's \"id\" must be text, in quotes");
    run->experiment.pair = json_number_value(pair);
    if (experiment->id && json_is_number(pair)) {
        run->pair = text_keep(
            g_strdup_printf("pair %.17g of experiment %s", experiment->pair, experiment->id));
        g_checksum_update(run->content, (const guchar *)run->pair, -1);
        g_checksum_update(run->content, (const guchar *)(experiment->variant ?: ""), -1);
    }
    return 0;
}

static int read_seconds(const json_t *json, double *seconds)
{
    const json_t *length = json_object_get(json, "seconds");

    *seconds = json_number_value(length);
    return is_usable(length) && *seconds > 0 ? 0 : fail("\"seconds\" must be a number above 0");
}

static int add_repeat(struct stored_run *run, const json_t *json)
{
    struct stored_run *repeat = stored_run_new(run->path, run->selection);

    g_ptr_array_add(run->repeats, repeat);
    if (read_seconds(json, &repeat->seconds) < 0)
        return -1;
    if (read_events(repeat, json) < 0)
        return -1;
    if (add_rows(repeat, json) < 0)
        return -1;
    stored_run_finish(repeat);
    return 0;
}

static int read_experiment(struct stored_run *run, const json_t *json)
{
    struct stored_experiment *experiment = &run->experiment;
    const json_t *scores = json_object_get(json, "scores");
    const json_t *repeats = json_object_get(json, "repeats");

    run->in_experiment = json;
    experiment->id = g_intern_string(text_at(json, "id"));
    experiment->variant = g_intern_string(text_at(json, "variant"));
    experiment->setup = g_intern_string(text_at(json, "setup"));
    experiment->sweep = name_at(json_object_get(json, "sweep"), "name");
    experiment->value = name_at(json_object_get(json, "sweep"), "value");
    experiment->recording = name_at(json, "recording");
    if (experiment->sweep && !experiment->value)
        return fail("the \"value\" of the experiment's sweep must be text, in quotes");
    if (read_pair(run, json) < 0)
        return -1;
    if (read_texts(json, "primary", g_intern_string, experiment->primaries) < 0)
        return -1;
    if (read_texts(json, "domains", domain_label, experiment->domains) < 0)
        return -1;
    if (json_array_size(scores) > MAX_SCORES || json_array_size(repeats) > MAX_REPEATS)
        return fail("it has more than %d scores or %d repeats", MAX_SCORES, MAX_REPEATS);
    for (size_t i = 0; i < json_array_size(scores); i++)
        if (add_score(run, json_array_get(scores, i)) < 0)
            return -1;
    for (size_t i = 0; i < json_array_size(repeats); i++)
        if (add_repeat(run, json_array_get(repeats, i)) < 0)
            return fail("repeat %zu: %s", i + 1, failure_message());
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
    json_t *at_end = json_object_get(json, "host_at_end");
    const char *started = text_at(json, "started");

    run->host = host_from_json(json_object_get(json, "host"));
    run->first_interval = interval_number(json);
    run->incomplete = json_is_false(json_object_get(recording, "complete"));
    if (json_is_object(at_end)) {
        run->host_at_end = host_updated(run->host, at_end);
        run->pools_changed = !hosts_agree(run->host, run->host_at_end, HOST_POOLS);
    }
    if (recording && started)
        run->recording = text_keep(g_strdup_printf(
            "%s %f", started, json_number_value(json_object_get(recording, "seconds"))));
}

int stored_run_add(struct stored_run *run, json_t *json)
{
    const json_t *schema = json_object_get(json, "schema");
    double seconds;

    if (json_object_get(json, "comparisons"))
        return fail("it is a comparison, not a run: keep it apart from the runs");
    if (json_object_get(json, "definition") && json_object_get(json, "seed"))
        return fail("it belongs to a whole experiment: give its folder alone, or the folders of "
                    "its variants, as in DIR/base DIR/mine");
    if (json_number_value(schema) > RUN_SCHEMA)
        return fail("it has schema %g: use a newer xcmiss", json_number_value(schema));
    if (json_number_value(schema) != RUN_SCHEMA)
        return fail("it is not a run, as 'xcmiss stat --format json' writes: it lacks "
                    "\"schema\": %d",
                    RUN_SCHEMA);
    if (read_seconds(json, &seconds) < 0)
        return -1;

    if (!run->intervals)
        read_origin(run, json);
    if (!run->intervals && read_experiment(run, json_object_get(json, "experiment")) < 0)
        return -1;
    if (run->intervals && check_next_interval(run, json) < 0)
        return -1;
    if (read_events(run, json) < 0)
        return -1;
    if (add_rows(run, json) < 0)
        return -1;

    /* As a float, so that a recording and its report agree in spite of printing. */
    float rounded = seconds;

    g_checksum_update(run->content, (const guchar *)&rounded, sizeof(rounded));
    run->incomplete |= !is_absent(json_object_get(json, "interrupted"));
    run->last_interval = interval_number(json);
    run->seconds += seconds;
    run->intervals++;
    return 0;
}
