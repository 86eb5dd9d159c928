/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/choice.h"

#include <string.h>

#include "base/fail.h"
#include "base/text.h"

struct measures {
    const GPtrArray *runs;
    GArray *sets;      /* struct event_set: of the first run and its repeats, what every run has. */
    GHashTable *owned; /* From a key to its struct measure. */
};

static bool same_name(const char *typed, const char *name)
{
    return name && !g_ascii_strcasecmp(typed, name);
}

static const char *join(const char *first, const char *second)
{
    return text_keep(g_strconcat(first, second, NULL));
}

static const struct stored_run *first_having(const struct measures *measures, const char *event)
{
    for (guint i = 0; i < measures->runs->len; i++)
        if (run_part_with(measures->runs->pdata[i], event, NULL))
            return measures->runs->pdata[i];
    return NULL;
}

static const struct stored_run *first_lacking(const struct measures *measures, const char *event,
                                              const char *together_with)
{
    for (guint i = 0; i < measures->runs->len; i++)
        if (!run_part_with(measures->runs->pdata[i], event, together_with))
            return measures->runs->pdata[i];
    return NULL;
}

static void add_set(struct measures *measures, const struct event_set *events)
{
    struct event_set common = {0};

    for (unsigned i = 0; i < events->count; i++)
        if (!first_lacking(measures, events->events[i].name, NULL))
            common.events[common.count++] = events->events[i];
    g_array_append_val(measures->sets, common);
}

struct measures *measures_new(const GPtrArray *runs)
{
    struct measures *measures = g_new(struct measures, 1);
    const struct stored_run *first = runs->pdata[0];

    measures->runs = runs;
    measures->sets = g_array_new(FALSE, FALSE, sizeof(struct event_set));
    measures->owned = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)measure_free);
    add_set(measures, &first->events);
    for (guint i = 0; i < first->repeats->len; i++)
        add_set(measures, &((struct stored_run *)first->repeats->pdata[i])->events);
    return measures;
}

void measures_free(struct measures *measures)
{
    g_array_unref(measures->sets);
    g_hash_table_unref(measures->owned);
    g_free(measures);
}

/* So that a measure is one pointer, however it was spelled. */
static const struct measure *keep(struct measures *measures, struct measure measure)
{
    const char *key = join(measure.name, measure.score_key);

    measure.name = g_intern_string(measure.name);
    measure.label = g_intern_string(measure.label ?: measure.name);
    if (!g_hash_table_contains(measures->owned, key))
        g_hash_table_insert(measures->owned, (char *)key, measure_new(measure, measures->runs));
    return g_hash_table_lookup(measures->owned, key);
}

/* "wakeup-p999" reads "p99.9 wake-up latency". */
static const char *latency_label(const struct metric_info *info)
{
    const char *figure = strchr(info->name, '-') + 1;
    bool after_wakeups = info->numerator.quantity >= FIGURE_WAKEUP_LATENCY;

    return join(strcmp(figure, "p999") ? figure : "p99.9",
                after_wakeups ? " wake-up latency" : " latency");
}

static const struct measure *of_figure(struct measures *measures, const struct metric_info *info)
{
    struct measure measure = {info->name, NULL, MEASURE_FAIRNESS,
                              quantity_keys[info->numerator.quantity], .better = 1};

    if (info->decimals == NANOSECONDS) {
        measure.kind = MEASURE_LATENCY;
        measure.label = latency_label(info);
        measure.better = -1;
        measure.unit = "ns";
    }
    return keep(measures, measure);
}

static const char *term_name(const struct event_set *set, const struct term *term, int event)
{
    return term->event ? set->events[event].name : quantity_keys[term->quantity];
}

static const struct measure *of_metric(struct measures *measures, enum metric metric)
{
    const struct metric_info *info = &metric_info[metric];

    if (info->denominator.quantity == PER_NOTHING)
        return of_figure(measures, info);
    array_foreach (const struct event_set, set, measures->sets) {
        struct measure measure = {info->name, NULL, MEASURE_QUOTIENT, .scale = info->scale};
        struct metrics metrics;

        metrics_init(&metrics, set);
        if (!metric_measured(&metrics, metric))
            continue;
        measure.label = metric_heading(&metrics, metric);
        measure.numerator = term_name(set, &info->numerator, metrics.sources[metric].numerator);
        if (info->denominator.quantity == PER_NANOSECOND) {
            measure.kind = MEASURE_RATE;
            measure.scale /= NS_PER_SECOND;
        } else {
            measure.denominator =
                term_name(set, &info->denominator, metrics.sources[metric].denominator);
        }
        if (!first_lacking(measures, measure.numerator, measure.denominator))
            return keep(measures, measure);
    }
    fail("%s needs %s and %s in every run, counted together and with the same :u or :k", info->name,
         info->numerator.event, info->denominator.event);
    return NULL;
}

char *measure_names(void)
{
    GString *names = g_string_new(NULL);

    for (enum metric metric = 0; metric < metric_count; metric++)
        if (metric_info[metric].name)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", metric_info[metric].name);
    return g_string_free(names, FALSE);
}

/* Something that a run counts: an event, or what the scheduler did. */
struct countable {
    const char *name, *quantity;
    const char *filter; /* As event_filter gives it. */
};

static struct countable countable_event(const struct event *event)
{
    return (struct countable){event->name, event->name, event_filter(event)};
}

/* The name is NULL if it is none of these. */
static struct countable scheduler_countable(const char *name)
{
    for (int i = QUANTITY_SWITCHES; i <= QUANTITY_MIGRATIONS; i++)
        if (same_name(name, quantity_keys[i]))
            return (struct countable){quantity_keys[i], quantity_keys[i], ""};
    for (enum metric metric = 0; metric < metric_count; metric++) {
        const struct metric_info *info = &metric_info[metric];
        int quantity = info->numerator.quantity;
        g_autofree char *spelled = g_strdelimit(g_strdup(info->key), "_", '-');

        if (quantity >= QUANTITY_FIRST_DISTANCE && quantity < QUANTITY_FIRST_EVENT &&
            (same_name(name, spelled) || same_name(name, info->key)))
            return (struct countable){g_intern_string(spelled), quantity_keys[quantity], ""};
    }
    return (struct countable){0};
}

enum divisor {
    DIVISOR_NONE,
    DIVISOR_SECONDS,
    DIVISOR_INSTRUCTIONS,
    DIVISORS
};

static const char *const divisor_suffixes[DIVISORS] = {"", "/s", "/ki"};

/* Cuts the suffix off the name. */
static enum divisor take_divisor(char *name)
{
    char *slash = strrchr(name, '/');

    for (enum divisor divisor = DIVISOR_SECONDS; slash && divisor < DIVISORS; divisor++)
        if (same_name(slash, divisor_suffixes[divisor])) {
            *slash = '\0';
            return divisor;
        }
    return DIVISOR_NONE;
}

static const struct measure *of_count(struct measures *measures, struct countable counted,
                                      enum divisor divisor)
{
    struct measure measure = {join(counted.name, divisor_suffixes[divisor]), NULL, MEASURE_TOTAL,
                              counted.quantity, .scale = 1};

    if (divisor == DIVISOR_SECONDS)
        measure.kind = MEASURE_RATE;
    if (divisor == DIVISOR_INSTRUCTIONS) {
        measure.kind = MEASURE_QUOTIENT;
        measure.denominator = join("instructions", counted.filter);
        measure.scale = 1000;
    }
    if (!first_lacking(measures, measure.numerator, measure.denominator))
        return keep(measures, measure);
    fail("%s needs %s in every run", measure.name, measure.denominator);
    return NULL;
}

static void reject(const struct measures *measures, const char *name, const char *event)
{
    const struct stored_run *having = first_having(measures, event);
    const struct stored_run *lacking = first_lacking(measures, event, NULL);
    g_autoptr(GString) events = g_string_new(NULL);
    g_autofree char *metrics = measure_names();

    if (having && lacking) {
        fail("%s counted %s but %s did not: measure every side with the same events", having->path,
             event, lacking->path);
        return;
    }
    array_foreach (const struct event_set, set, measures->sets)
        for (unsigned i = 0; i < set->count; i++)
            g_string_append_printf(events, "%s, ", set->events[i].name);
    fail_usage("there is no metric '%s': use %sswitches or migrations (each also with /s or /ki), "
               "%s, seconds or score",
               name, events->str, metrics);
}

/* -1 if there is none. */
static int metric_named(const char *name)
{
    for (enum metric metric = 0; metric < metric_count; metric++) {
        const struct metric_info *info = &metric_info[metric];
        /* A column's heading such as P99 or MAX is more likely to mean a score. */
        bool by_heading = info->decimals != NANOSECONDS && same_name(name, info->heading);

        if (info->name && (same_name(name, info->name) || same_name(name, info->key) || by_heading))
            return metric;
    }
    return -1;
}

/* "score", or that followed by :WORKLOAD, .NAME or both. */
static bool is_score_selector(const char *name)
{
    return !g_ascii_strncasecmp(name, "score", strlen("score")) &&
           strchr(":.", name[strlen("score")]);
}

static const char *score_name(const char *workload, const char *name)
{
    return text_keep(g_strconcat("score", workload ? ":" : "", workload ?: "", name ? "." : "",
                                 name ?: "", NULL));
}

bool measure_selects(const struct measure *selector, const struct score *score)
{
    return same_name(selector->name, "score") ||
           same_name(selector->name, score_name(NULL, score->name)) ||
           same_name(selector->name, score_name(score->workload, NULL)) ||
           same_name(selector->name, score_name(score->workload, score->name));
}

const struct measure *measure_of_score(struct measures *measures, const struct score *score,
                                       bool qualified)
{
    struct measure measure = {
        .name = score_name(qualified ? score->workload : NULL, score->name),
        .kind = MEASURE_SCORE,
        .better = score->better,
        .unit = score->unit,
        .workload = score->workload,
        .score_key = score_key(score),
    };
    bool with_workload = qualified || !strcmp(score->domain, HOST_LABEL);

    if (score->name)
        measure.label = with_workload ? join(join(score->workload, " "), score->name) : score->name;
    else if (with_workload)
        measure.label = score_name(score->workload, NULL);
    return keep(measures, measure);
}

static bool has_score_named(const struct measures *measures, const char *name)
{
    for (guint i = 0; i < measures->runs->len; i++)
        array_foreach (const struct score, score,
                       ((struct stored_run *)measures->runs->pdata[i])->scores)
            if (same_name(name, score->name))
                return true;
    return false;
}

static struct countable countable_named(const struct measures *measures, const char *name)
{
    array_foreach (const struct event_set, set, measures->sets)
        for (unsigned i = 0; i < set->count; i++)
            if (same_name(name, set->events[i].name))
                return countable_event(&set->events[i]);
    return scheduler_countable(name);
}

const struct measure *measure_named(struct measures *measures, const char *name)
{
    g_autofree char *bare = g_strdup(name);
    enum divisor divisor = take_divisor(bare);
    struct countable counted = countable_named(measures, bare);

    if (metric_named(name) >= 0)
        return of_metric(measures, metric_named(name));
    if (counted.name)
        return of_count(measures, counted, divisor);
    if (same_name(name, "seconds"))
        return keep(measures, (struct measure){"seconds", .kind = MEASURE_SECONDS});
    if (is_score_selector(name))
        return keep(measures,
                    (struct measure){join("score", name + strlen("score")), .kind = MEASURE_SCORE});
    if (has_score_named(measures, name))
        return keep(measures, (struct measure){score_name(NULL, name), .kind = MEASURE_SCORE});
    reject(measures, name, bare);
    return NULL;
}

bool is_measure_name(const char *name, const char *const *events_and_scores)
{
    g_autofree char *bare = g_strdup(name);

    take_divisor(bare);
    for (; *events_and_scores; events_and_scores++)
        if (same_name(bare, *events_and_scores))
            return true;
    return metric_named(name) >= 0 || scheduler_countable(bare).name ||
           same_name(name, "seconds") || is_score_selector(name);
}

/* Ignores a measure that could not be had. */
static void choose(GArray *choices, const struct measure *measure, const struct measure *rate)
{
    struct choice choice = {measure, rate};

    array_foreach (const struct choice, earlier, choices)
        if (earlier->measure == measure)
            return;
    if (measure)
        g_array_append_val(choices, choice);
}

/* These events are counted to divide by. */
static bool is_denominator(const struct event *event)
{
    static const char *const names[] = {"cycles", "instructions", "llc-references", NULL};

    return event->portable && g_strv_contains(names, event->portable);
}

static const struct measure *per_instructions(struct measures *measures, const struct event *event)
{
    for (enum metric metric = 0; metric < metric_count; metric++) {
        bool divides = !g_strcmp0(metric_info[metric].denominator.event, "instructions");
        const struct measure *measure = divides ? of_metric(measures, metric) : NULL;

        if (measure && measure->numerator == event->name)
            return measure;
    }
    if (is_denominator(event))
        return NULL;
    return of_count(measures, countable_event(event), DIVISOR_INSTRUCTIONS);
}

static bool is_llc_misses(const struct event *event)
{
    return !g_strcmp0(event->portable, "llc-misses");
}

static bool is_miss_event(const struct event *event)
{
    return !is_denominator(event);
}

/* The figure per instruction leads: it compares whatever the runs' lengths and CPU shares were. */
static void choose_events(struct measures *measures, GArray *choices,
                          bool (*is_wanted)(const struct event *))
{
    array_foreach (const struct event_set, set, measures->sets)
        for (const struct event *event = set->events; event < set->events + set->count; event++) {
            if (!is_wanted(event))
                continue;
            choose(choices, per_instructions(measures, event), NULL);
            choose(choices, of_count(measures, countable_event(event), DIVISOR_NONE),
                   of_count(measures, countable_event(event), DIVISOR_SECONDS));
        }
}

/* With no misses in common, either no run counted any or the runs counted different ones. */
static int check_no_misses(const struct measures *measures)
{
    bool any_common = g_array_index(measures->sets, struct event_set, 0).count;

    for (guint i = 0; i < measures->runs->len; i++) {
        const struct event_set *set = &((struct stored_run *)measures->runs->pdata[i])->events;

        for (unsigned j = 0; j < set->count; j++)
            if (!is_denominator(&set->events[j]) || !any_common) {
                reject(measures, set->events[j].name, set->events[j].name);
                return -1;
            }
    }
    return 0;
}

/* Runs of 0.1.0 have no latency and no fairness, and a row of one side says nothing. */
static void choose_if_stored(struct measures *measures, GArray *choices, const char *name)
{
    const struct measure *measure = measure_named(measures, name);
    g_autoptr(GHashTable) sides = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < measures->runs->len; i++) {
        const struct stored_run *run = measures->runs->pdata[i];

        if (!columns_have(&run->columns, stored_run_quantity(run, measure->numerator)))
            continue;
        if (run->side && !g_hash_table_size(sides))
            return;
        g_hash_table_add(sides, GUINT_TO_POINTER(run->side));
    }
    if (g_hash_table_size(sides) > 1)
        choose(choices, measure, NULL);
}

static int choose_defaults(struct measures *measures, GArray *choices)
{
    choose_events(measures, choices, is_llc_misses);
    choose_events(measures, choices, is_miss_event);
    if (!choices->len && check_no_misses(measures) < 0)
        return -1;
    if (!choices->len)
        choose_events(measures, choices, is_denominator);
    choose_if_stored(measures, choices, "latency-p99");
    choose(choices, measure_named(measures, "score"), NULL);
    choose(choices, measure_named(measures, "cpu"), NULL);
    choose(choices, measure_named(measures, "wait"), NULL);
    choose_if_stored(measures, choices, "fairness");
    return 0;
}

char **measure_list_split(const char *list)
{
    /* An item may hold an event in perf's form, such as cpu/event=0x2e,umask=0x41/. */
    g_autoptr(GRegex) item = g_regex_new("(?:/[^/,]*=[^/]*/|[^,])+", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();

    for (g_regex_match(item, list, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *text = g_strstrip(g_match_info_fetch(match, 0));

        if (*text)
            g_strv_builder_add(items, text);
    }
    return g_strv_builder_end(items);
}

GArray *measures_choose(struct measures *measures, const char *names)
{
    g_autoptr(GArray) choices = g_array_new(FALSE, FALSE, sizeof(struct choice));
    g_auto(GStrv) list = measure_list_split(names ?: "");

    for (char **name = list; *name; name++) {
        const struct measure *measure = measure_named(measures, *name);

        if (!measure)
            return NULL;
        choose(choices, measure, NULL);
    }
    if (!choices->len && choose_defaults(measures, choices) < 0)
        return NULL;
    return g_steal_pointer(&choices);
}
