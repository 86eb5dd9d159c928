/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/primary.h"

#include <fnmatch.h>
#include <string.h>

#include "base/fail.h"
#include "base/text.h"

/* Domains and metrics may both hold colons, so each colon in turn is tried as the one between. */
static const char *domain_before(const char *typed, const char *colon)
{
    return text_keep(g_strstrip(g_strndup(typed, colon - typed)));
}

static const char *metric_after(const char *colon)
{
    return text_keep(g_strstrip(g_strdup(colon + 1)));
}

int primary_check(const char *typed, const char *const *names)
{
    g_autofree char *metrics = measure_names();

    for (const char *colon = typed; (colon = strchr(colon, ':')); colon++)
        if (is_measure_name(metric_after(colon), names))
            return 0;
    if (is_measure_name(typed, names))
        return 0;
    return fail("'%s' names no metric: write DOMAIN:METRIC, as in web1:mpki. METRIC is a counted "
                "event, 'score', the name of a score, or one of %s",
                typed, metrics);
}

bool primary_is_about(const struct primary *primary, const struct row_subject *subject)
{
    enum measure_kind kind = primary->measure ? primary->measure->kind : MEASURE_TOTAL;

    if (primary->domain)
        return primary->domain == subject->name || !fnmatch(primary->domain, subject->name, 0);
    if (kind == MEASURE_SECONDS || kind == MEASURE_FAIRNESS)
        return subject->kind == ABOUT_HOST;
    return subject->kind == ABOUT_GUEST || kind == MEASURE_SCORE;
}

static bool is_about_any(const struct comparison *comparison, const struct primary *primary)
{
    for (guint i = 0; i < comparison->subjects->len; i++)
        if (primary_is_about(primary, comparison->subjects->pdata[i]))
            return true;
    return false;
}

static int parse_primary(const struct comparison *comparison, const char *typed,
                         struct primary *primary)
{
    struct failure failure = {0};

    for (const char *colon = typed; (colon = strchr(colon, ':')); colon++) {
        *primary = (struct primary){.typed = typed, .domain = domain_before(typed, colon)};
        /* Brackets need quotes in a shell. */
        if (!strcmp(primary->domain, "host") && !is_about_any(comparison, primary))
            primary->domain = g_intern_string(HOST_LABEL);
        if (!is_about_any(comparison, primary))
            continue;
        primary->measure = measure_named(comparison->measures, metric_after(colon));
        if (primary->measure)
            return 0;
        failure = failure_keep();
    }
    *primary = (struct primary){.typed = typed};
    primary->measure = measure_named(comparison->measures, typed);
    if (primary->measure)
        return 0;
    if (failure.message)
        return fail_again(failure);
    if (strchr(typed, ':'))
        return fail("no domain in the comparison matches '%s'",
                    domain_before(typed, strchr(typed, ':')));
    return -1;
}

static int read_option(const struct comparison *comparison, const char *list, GArray *primaries)
{
    g_auto(GStrv) texts = measure_list_split(list);

    for (char **text = texts; *text; text++) {
        struct primary primary;

        if (parse_primary(comparison, g_intern_string(*text), &primary) < 0)
            return fail_with(failure_status(), "--primary %s: %s", *text, failure_message());
        g_array_append_val(primaries, primary);
    }
    return primaries->len ? 0 : fail_usage("--primary: write DOMAIN:METRIC, as in web1:mpki");
}

static bool is_chosen(const GArray *choices, const struct measure *measure)
{
    array_foreach (const struct choice, choice, choices)
        if (choice->measure == measure ||
            (choice->measure->kind == MEASURE_SCORE && measure->kind == MEASURE_SCORE &&
             !strcmp(choice->measure->name, "score")))
            return true;
    return false;
}

/* --metric and --domain may leave out what the file asks for. */
static void read_declared(struct comparison *comparison, const GPtrArray *texts,
                          const GArray *choices, const struct compare_options *options,
                          GArray *primaries)
{
    for (guint i = 0; i < texts->len; i++) {
        const char *typed = text_keep(g_strstrip(g_strdup(texts->pdata[i])));
        struct primary primary;

        if (parse_primary(comparison, typed, &primary) < 0) {
            if (!options->domain)
                comparison_note(comparison, "The experiment's primary %s has no answer: %s.", typed,
                                failure_message());
        } else if (!options->metrics || is_chosen(choices, primary.measure)) {
            g_array_append_val(primaries, primary);
        }
    }
}

GArray *primaries_read(struct comparison *comparison, const GArray *choices,
                       const struct compare_options *options)
{
    g_autoptr(GArray) primaries = g_array_new(FALSE, FALSE, sizeof(struct primary));
    const GPtrArray *declared = side_experiment(comparison_side(comparison, 0))->primaries;

    comparison->declared = options->primaries || declared->len;
    if (!options->primaries)
        read_declared(comparison, declared, choices, options, primaries);
    else if (read_option(comparison, options->primaries, primaries) < 0)
        return NULL;
    return g_steal_pointer(&primaries);
}

int primaries_check_found(struct comparison *comparison, const GArray *primaries,
                          const struct compare_options *options)
{
    array_foreach (const struct primary, primary, primaries) {
        if (primary->found)
            continue;
        if (options->primaries)
            return fail("--primary %s: no run has a value for it", primary->typed);
        comparison_note(comparison,
                        "The experiment's primary %s has no answer: no run has a value for it.",
                        primary->typed);
    }
    return 0;
}
