/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/measure.h"

#include <math.h>
#include <string.h>

#include "base/fail.h"
#include "model/metrics.h"

#define LENGTH_TOLERANCE 1.005

static const struct measure seconds_measure = {"seconds", "seconds", .kind = MEASURE_SECONDS};
static const struct measure score_measure = {"score", "score", .kind = MEASURE_SCORE};

struct chooser {
    GPtrArray *runs;
    struct event_set events; /* Those that every run has. */
    struct metrics metrics;
    GArray *chosen;
};

bool measure_is_count(const struct measure *measure)
{
    return measure->kind == MEASURE_TOTAL || (measure->kind == MEASURE_RATE && measure->scale == 1);
}

bool lengths_agree(GPtrArray *runs, double *shortest, double *longest)
{
    *shortest = INFINITY;
    *longest = 0;
    for (guint i = 0; i < runs->len; i++) {
        const struct stored_run *run = runs->pdata[i];

        *shortest = fmin(*shortest, run->seconds);
        *longest = fmax(*longest, run->seconds);
    }
    return *longest <= *shortest * LENGTH_TOLERANCE;
}

static const struct stored_run *first_run(GPtrArray *runs, const char *event, bool having)
{
    for (guint i = 0; i < runs->len; i++)
        if ((stored_run_event(runs->pdata[i], event) >= 0) == having)
            return runs->pdata[i];
    return NULL;
}

static const char *join(const char *first, const char *second)
{
    g_autofree char *both = g_strconcat(first, second, NULL);

    return g_intern_string(both);
}

static int choose(struct chooser *chooser, struct measure measure)
{
    for (guint i = 0; i < chooser->chosen->len; i++)
        if (!strcmp(g_array_index(chooser->chosen, struct measure, i).name, measure.name))
            return 0;
    g_array_append_val(chooser->chosen, measure);
    return 0;
}

static const char *term_name(const struct chooser *chooser, const struct term *term, int event)
{
    return term->event ? chooser->events.events[event].name : quantity_keys[term->quantity];
}

static int choose_metric(struct chooser *chooser, enum metric metric)
{
    const struct metric_info *info = &metric_info[metric];
    const struct metric_source *source = &chooser->metrics.sources[metric];
    bool is_rate = info->denominator.quantity == PER_NANOSECOND;

    if (!metric_measured(&chooser->metrics, metric))
        return fail("%s needs %s and %s in every run, with the same :u or :k", info->name,
                    info->numerator.event, info->denominator.event);
    if (info->denominator.quantity == PER_NOTHING)
        return choose(chooser,
                      (struct measure){info->name, info->name, MEASURE_FIGURE,
                                       quantity_keys[info->numerator.quantity], .scale = 1});
    return choose(chooser, (struct measure){
                               .name = info->name,
                               .label = metric_heading(&chooser->metrics, metric),
                               .kind = is_rate ? MEASURE_RATE : MEASURE_QUOTIENT,
                               .numerator = term_name(chooser, &info->numerator, source->numerator),
                               .denominator = is_rate ? NULL
                                                      : term_name(chooser, &info->denominator,
                                                                  source->denominator),
                               .scale = is_rate ? info->scale / NS_PER_SECOND : info->scale,
                           });
}

struct measure cpu_measure(void)
{
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(struct measure));
    struct chooser chooser = {.chosen = chosen};

    metrics_init(&chooser.metrics, &chooser.events);
    choose_metric(&chooser, METRIC_CPU);
    return g_array_index(chosen, struct measure, 0);
}

char *measure_names(void)
{
    GString *names = g_string_new(NULL);

    for (enum metric metric = 0; metric < metric_count; metric++)
        if (metric_info[metric].name)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", metric_info[metric].name);
    return g_string_free(names, FALSE);
}

static int choose_count(struct chooser *chooser, const char *quantity, bool per_second)
{
    const char *name = join(quantity, per_second ? "/s" : "");

    return choose(chooser, (struct measure){name, name, per_second ? MEASURE_RATE : MEASURE_TOTAL,
                                            g_intern_string(quantity), .scale = 1});
}

static int choose_per_instructions(struct chooser *chooser, const char *event)
{
    const struct stored_run *run = chooser->runs->pdata[0];
    int index = stored_run_event(run, event);
    const char *filter = index < 0 ? "" : event_filter(&run->events.events[index]);
    const char *instructions = join("instructions", filter), *name = join(event, "/ki");

    if (first_run(chooser->runs, instructions, false))
        return fail("%s needs %s in every run", name, instructions);
    return choose(chooser, (struct measure){name, name, MEASURE_QUOTIENT, g_intern_string(event),
                                            instructions, .scale = 1000});
}

static int reject(const struct chooser *chooser, const char *name, const char *event)
{
    const struct stored_run *having = first_run(chooser->runs, event, true);
    g_autoptr(GString) events = g_string_new(NULL);
    g_autofree char *metrics = measure_names();

    if (having)
        return fail("%s counted %s but %s did not: measure every side with the same events",
                    having->path, event, first_run(chooser->runs, event, false)->path);
    for (unsigned i = 0; i < chooser->events.count; i++)
        g_string_append_printf(events, "%s, ", chooser->events.events[i].name);
    return fail_usage("there is no metric '%s': use %sswitches or migrations (each also with /s or "
                      "/ki), %s, seconds or score",
                      name, events->str, metrics);
}

/* `name` is a quantity, alone or with /s or /ki. */
static int choose_counted(struct chooser *chooser, const char *name)
{
    const char *slash = strrchr(name, '/');
    bool per_second = slash && !g_ascii_strcasecmp(slash, "/s");
    bool per_instructions = slash && !g_ascii_strcasecmp(slash, "/ki");
    g_autofree char *typed =
        g_ascii_strdown(name, per_second || per_instructions ? slash - name : -1);
    const char *quantity = typed;

    if (!first_run(chooser->runs, typed, false)) {
        const struct stored_run *run = chooser->runs->pdata[0];

        quantity = run->events.events[stored_run_event(run, typed)].name;
    } else if (strcmp(typed, "switches") != 0 && strcmp(typed, "migrations") != 0) {
        return reject(chooser, name, typed);
    }
    return per_instructions ? choose_per_instructions(chooser, quantity)
                            : choose_count(chooser, quantity, per_second);
}

static bool is_named(const char *name, const struct metric_info *info)
{
    return info->name &&
           (!g_ascii_strcasecmp(name, info->name) || !g_ascii_strcasecmp(name, info->key) ||
            !g_ascii_strcasecmp(name, info->heading));
}

static int choose_named(struct chooser *chooser, const char *name)
{
    for (enum metric metric = 0; metric < metric_count; metric++)
        if (is_named(name, &metric_info[metric]))
            return choose_metric(chooser, metric);
    if (!g_ascii_strcasecmp(name, seconds_measure.name))
        return choose(chooser, seconds_measure);
    if (!g_ascii_strcasecmp(name, score_measure.name))
        return choose(chooser, score_measure);
    if (g_ascii_strncasecmp(name, "score:", strlen("score:")) != 0)
        return choose_counted(chooser, name);

    const char *workload = g_intern_string(strchr(name, ':') + 1), *full = join("score:", workload);

    return choose(chooser, (struct measure){full, full, MEASURE_SCORE, .workload = workload});
}

/* These events are counted to divide by. */
static bool is_denominator(const struct event *event)
{
    static const char *const names[] = {"cycles", "instructions", "llc-references", NULL};

    return event->portable && g_strv_contains(names, event->portable);
}

static void choose_event(struct chooser *chooser, int index, bool per_second)
{
    const struct event *event = &chooser->events.events[index];

    choose_count(chooser, event->name, per_second);
    for (enum metric metric = 0; metric < metric_count; metric++)
        if (chooser->metrics.sources[metric].numerator == index &&
            !g_strcmp0(metric_info[metric].denominator.event, "instructions")) {
            choose_metric(chooser, metric);
            return;
        }
    if (!is_denominator(event))
        choose_per_instructions(chooser, event->name); /* Left out if it cannot be had. */
}

static int choose_defaults(struct chooser *chooser)
{
    double shortest, longest;
    bool per_second = !lengths_agree(chooser->runs, &shortest, &longest);

    for (unsigned i = 0; i < chooser->events.count; i++)
        if (!is_denominator(&chooser->events.events[i]))
            choose_event(chooser, i, per_second);

    /* With no misses in common, either no run counted any or the runs counted different ones. */
    for (guint i = 0; !chooser->chosen->len && i < chooser->runs->len; i++) {
        const struct event_set *set = &((struct stored_run *)chooser->runs->pdata[i])->events;

        for (unsigned j = 0; j < set->count; j++)
            if (!is_denominator(&set->events[j]) || !chooser->events.count)
                return reject(chooser, set->events[j].name, set->events[j].name);
    }
    if (!chooser->chosen->len)
        for (unsigned i = 0; i < chooser->events.count; i++)
            choose_event(chooser, i, per_second);
    choose_metric(chooser, METRIC_CPU);
    choose_metric(chooser, METRIC_WAIT);
    return choose(chooser, score_measure);
}

GArray *measures_choose(GPtrArray *runs, const char *names)
{
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(struct measure));
    g_auto(GStrv) list = g_strsplit(names ?: "", ",", -1);
    struct chooser chooser = {.runs = runs, .chosen = chosen};
    const struct event_set *first = &((struct stored_run *)runs->pdata[0])->events;

    for (unsigned i = 0; i < first->count; i++)
        if (!first_run(runs, first->events[i].name, false))
            chooser.events.events[chooser.events.count++] = first->events[i];
    metrics_init(&chooser.metrics, &chooser.events);

    for (char **name = list; *name; name++)
        if (*g_strstrip(*name) && choose_named(&chooser, *name) < 0)
            return NULL;
    if (!chosen->len && choose_defaults(&chooser) < 0)
        return NULL;
    return g_steal_pointer(&chosen);
}

/* The last decimal place that a printed number shows. */
static struct observation observe_printed(double value)
{
    double step = 1;

    while (fabs(remainder(value, step)) > fabs(value) * 1e-12)
        step /= 10;
    return (struct observation){value, step};
}

static double quantity(const struct stored_run *run, const struct figures *figures,
                       const char *name)
{
    int index = stored_run_quantity(run, name);

    return figures && index >= 0 ? figures->of[index] : NAN;
}

struct observation measure_observe(const struct measure *measure, const struct stored_run *run,
                                   const char *domain, const struct figures *figures)
{
    double divisor = 1;

    switch (measure->kind) {
    case MEASURE_SCORE:
        array_foreach (const struct score, score, run->scores)
            if (score->domain == domain && score->workload == measure->workload)
                return observe_printed(score->value);
        return (struct observation){NAN, NAN};
    case MEASURE_SECONDS:
        return observe_printed(run->seconds);
    case MEASURE_RATE:
        divisor = run->seconds;
        break;
    case MEASURE_QUOTIENT:
        divisor = quantity(run, figures, measure->denominator);
        break;
    case MEASURE_TOTAL:
    case MEASURE_FIGURE:
        break;
    }

    double step = divisor > 0 ? measure->scale / divisor : NAN;

    return (struct observation){quantity(run, figures, measure->numerator) * step, step};
}
