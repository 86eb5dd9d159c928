/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/settings.h"

#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "base/json.h"

enum rule {
    MAY_VARY,
    MAY_BE_ABSENT, /* The same, and being absent from a side is no difference. */
    ONE_PER_SIDE,
    ONE_OVERALL,
};

/*
 * `found` maps each setting to an array with an object per side, which maps each value to the
 * first file that had it. jansson keeps keys in the order of their arrival.
 */
struct survey {
    json_t *found, *optional;
    unsigned side, side_count;
    const struct stored_run *run;
    int status;
};

static char *value_text(const json_t *value)
{
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    if (json_is_number(value))
        return g_strdup_printf("%.15g", json_number_value(value));

    char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_SORT_KEYS);
    char *text = g_strdup(dumped);

    free(dumped);
    return text;
}

static void check_agreement(struct survey *survey, json_t *values, const char *setting,
                            const char *text, const char *cure)
{
    void *first = json_object_iter(values);

    if (first && !survey->status && strcmp(json_object_iter_key(first), text) != 0)
        survey->status =
            fail("%s is '%s' in %s but '%s' in %s: %s", setting, json_object_iter_key(first),
                 json_string_value(json_object_iter_value(first)), text, survey->run->path, cure);
}

G_GNUC_PRINTF(4, 5)
static void note(struct survey *survey, enum rule rule, const json_t *value, const char *format,
                 ...)
{
    if (!value || json_is_null(value))
        return;

    va_list arguments;

    va_start(arguments, format);
    g_autofree char *setting = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *text = value_text(value);
    json_t *sides = json_object_get(survey->found, setting);

    if (!sides) {
        json_object_set_new(survey->found, setting, json_array());
        sides = json_object_get(survey->found, setting);
        for (unsigned i = 0; i < survey->side_count; i++)
            json_array_append_new(sides, json_object());
        if (rule == MAY_BE_ABSENT || rule == ONE_OVERALL)
            json_object_set_new(survey->optional, setting, json_true());
    }

    json_t *values = json_array_get(sides, survey->side);

    if (rule == ONE_PER_SIDE)
        check_agreement(survey, values, setting, text,
                        "these runs are no samples of one thing, so give each kind a side of its "
                        "own");
    for (unsigned i = 0; rule == ONE_OVERALL && i <= survey->side; i++)
        check_agreement(survey, json_array_get(sides, i), setting, text,
                        "the counts mean different things, so measure every side with the same "
                        "events on the same kind of CPU");
    if (!json_object_get(values, text))
        json_object_set_new(values, text, json_string(survey->run->path));
}

static const char *name_of(const json_t *object)
{
    return text_at(object, "name") ?: "?";
}

/* The values of one key in a list of objects, with repeats as "0-3 (4 times)". */
static json_t *column_of(const json_t *list, const char *key)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0, end; i < json_array_size(list); i = end) {
        const json_t *value = json_object_get(json_array_get(list, i), key);

        if (!value)
            return NULL;
        for (end = i + 1; json_equal(json_object_get(json_array_get(list, end), key), value);)
            end++;

        g_autofree char *shown = json_is_null(value) ? g_strdup("none") : value_text(value);

        g_string_append_printf(text, "%s%s", i ? "; " : "", shown);
        if (end - i > 1)
            g_string_append_printf(text, " (%zu times)", end - i);
    }
    return text->len ? json_string(text->str) : NULL;
}

static void note_column(struct survey *survey, const json_t *list, const char *key,
                        const char *owner, const char *what)
{
    json_auto_t *column = column_of(list, key);

    note(survey, MAY_BE_ABSENT, column, "%s: %s", owner, what);
}

static void note_machine(struct survey *survey, const json_t *host)
{
    const json_t *xen = json_object_get(host, "xen"), *cpu = json_object_get(host, "cpu");
    const json_t *cpus = json_object_get(host, "cpus");
    json_auto_t *online = cpus ? json_integer(json_array_size(cpus)) : NULL;

    note(survey, ONE_PER_SIDE, json_object_get(xen, "version"), "Xen version");
    note(survey, ONE_PER_SIDE, json_object_get(xen, "build_id"), "Xen build id");
    note(survey, MAY_VARY, json_object_get(xen, "boot_line"), "Xen boot line");
    note(survey, ONE_OVERALL, json_object_get(cpu, "vendor"), "CPU vendor");
    note(survey, ONE_PER_SIDE, json_object_get(cpu, "brand"), "CPU");
    note(survey, ONE_PER_SIDE, json_object_get(cpu, "family"), "CPU family");
    note(survey, ONE_PER_SIDE, json_object_get(cpu, "model"), "CPU model");
    note(survey, MAY_VARY, json_object_get(cpu, "stepping"), "CPU stepping");
    note(survey, MAY_VARY, online, "CPUs online");
    note_column(survey, cpus, "llc", "CPUs", "last-level cache");
    note_column(survey, cpus, "llc_kib", "CPUs", "last-level KiB");
    note_column(survey, cpus, "pool", "CPUs", "pool");
}

static void note_pool(struct survey *survey, const json_t *pool)
{
    const char *key;
    json_t *value;

    note(survey, ONE_PER_SIDE, json_object_get(pool, "scheduler"), "pool %s: scheduler",
         name_of(pool));
    json_object_foreach (json_object_get(pool, "settings"), key, value)
        note(survey, ONE_PER_SIDE, value, "pool %s: %s", name_of(pool), key);
}

static void note_domain(struct survey *survey, const json_t *domain)
{
    g_autofree char *owner = g_strconcat("domain ", name_of(domain), NULL);
    const char *key;
    json_t *value;

    note(survey, MAY_BE_ABSENT, json_object_get(domain, "pool"), "%s: pool", owner);
    json_object_foreach (json_object_get(domain, "settings"), key, value)
        note(survey, MAY_BE_ABSENT, value, "%s: %s", owner, key);
    note_column(survey, json_object_get(domain, "vcpus"), "hard", owner, "hard affinity");
    note_column(survey, json_object_get(domain, "vcpus"), "soft", owner, "soft affinity");
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void note_events(struct survey *survey)
{
    const struct event_set *set = &survey->run->events;
    g_auto(GStrv) names = g_new0(char *, set->count + 1);

    for (unsigned i = 0; i < set->count; i++) {
        const json_t *encoding = json_object_get(survey->run->encodings, set->events[i].name);

        names[i] = g_ascii_strdown(set->events[i].name, -1);
        note(survey, ONE_OVERALL, json_object_get(encoding, "select") ?: encoding,
             "the encoding of %s", names[i]);
    }
    qsort(names, set->count, sizeof(*names), by_text);

    g_autofree char *joined = g_strjoinv(",", names);
    json_auto_t *list = json_string(joined);

    note(survey, MAY_VARY, list, "events");
}

static void note_run(struct survey *survey)
{
    const struct stored_run *run = survey->run;
    const json_t *pools = json_object_get(run->host, "pools");
    const json_t *domains = json_object_get(run->host, "domains");
    const char *experiment = text_at(run->experiment, "id");

    note_machine(survey, run->host);
    for (size_t i = 0; i < json_array_size(pools); i++)
        note_pool(survey, json_array_get(pools, i));
    for (size_t i = 0; i < json_array_size(domains); i++)
        note_domain(survey, json_array_get(domains, i));
    note_events(survey);
    note(survey, MAY_VARY, json_object_get(run->experiment, "setup"), "setup command");
    if (experiment)
        note(survey, ONE_PER_SIDE, json_object_get(run->experiment, "variant"),
             "the variant of experiment %s", experiment);
}

static char *values_text(json_t *values)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    const char *text;
    json_t *path;

    json_object_foreach (values, text, path)
        g_ptr_array_add(texts, (char *)text);
    if (!texts->len)
        return g_strdup("-");
    g_ptr_array_sort(texts, by_text);
    g_ptr_array_add(texts, NULL);
    return g_strjoinv(" or ", (char **)texts->pdata);
}

static bool differs(json_t *sides, bool optional)
{
    const char *seen = NULL;

    for (size_t i = 0; i < json_array_size(sides); i++) {
        json_t *values = json_array_get(sides, i);
        const char *text = json_object_iter_key(json_object_iter(values));

        if (json_object_size(values) > 1 || (text ? seen && strcmp(seen, text) != 0 : !optional))
            return true;
        seen = text ?: seen;
    }
    return false;
}

static void clear_difference(void *element)
{
    struct difference *difference = element;

    g_free(difference->setting);
    g_strfreev(difference->values);
}

static GArray *list_differences(const struct survey *survey)
{
    GArray *differences = g_array_new(FALSE, FALSE, sizeof(struct difference));
    const char *setting;
    json_t *sides;

    g_array_set_clear_func(differences, clear_difference);
    json_object_foreach (survey->found, setting, sides) {
        /* The variants are the sides themselves. */
        if (g_str_has_prefix(setting, "the variant") ||
            !differs(sides, json_object_get(survey->optional, setting)))
            continue;

        struct difference difference = {g_strdup(setting), g_new0(char *, survey->side_count + 1)};

        for (unsigned i = 0; i < survey->side_count; i++)
            difference.values[i] = values_text(json_array_get(sides, i));
        g_array_append_val(differences, difference);
    }
    return differences;
}

GArray *settings_compare(GPtrArray *sides)
{
    json_auto_t *found = json_object(), *optional = json_object();
    struct survey survey = {.found = found, .optional = optional, .side_count = sides->len};

    for (; survey.side < sides->len; survey.side++) {
        const struct side *side = sides->pdata[survey.side];

        for (guint i = 0; i < side->runs->len; i++) {
            survey.run = side_run(side, i);
            note_run(&survey);
        }
    }
    return survey.status < 0 ? NULL : list_differences(&survey);
}

const char *side_host_text(const struct side *side, const char *group, const char *key)
{
    for (guint i = 0; i < side->runs->len; i++) {
        const json_t *host = side_run(side, i)->host;
        const char *text = text_at(json_object_get(host, group), key);

        if (text && *text)
            return text;
    }
    return NULL;
}
