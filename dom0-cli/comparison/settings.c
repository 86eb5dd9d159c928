/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "base/units.h"

enum rule {
    OPTIONAL = 1,     /* Being absent from a side is no difference. */
    ONE_PER_SIDE = 2, /* A side's runs must agree. */
    ONE_OVERALL = 4,  /* All runs must agree. */
    UNLISTED = 8,     /* It differs as a matter of course. */
    MAY_VARY = 0,
};

struct setting_values {
    char *name;
    unsigned rules;
    GHashTable *by_side[]; /* From each value to the first file that had it; NULL for no values. */
};

struct survey {
    GPtrArray *settings; /* struct setting_values, in the order of their arrival. */
    GHashTable *by_name;
    unsigned side, side_count;
    const struct stored_run *run;
    int status;
};

static void check_agreement(struct survey *survey, const struct setting_values *setting,
                            unsigned side, const char *value, const char *cure)
{
    GHashTableIter iterator;
    char *other, *path;

    if (survey->status || !setting->by_side[side])
        return;
    g_hash_table_iter_init(&iterator, setting->by_side[side]);
    if (g_hash_table_iter_next(&iterator, (void **)&other, (void **)&path) &&
        strcmp(other, value) != 0)
        survey->status = fail("%s is '%s' in %s but '%s' in %s: %s", setting->name, other, path,
                              value, survey->run->path, cure);
}

/* The setting's name is `owner` followed by `what`. A value of NULL is unknown. */
static void note(struct survey *survey, unsigned rules, const char *owner, const char *what,
                 const char *value)
{
    if (!value)
        return;

    g_autofree char *name = g_strconcat(owner, what, NULL);
    struct setting_values *setting = g_hash_table_lookup(survey->by_name, name);

    if (!setting) {
        setting = g_malloc0(sizeof(*setting) + survey->side_count * sizeof(*setting->by_side));
        setting->name = g_steal_pointer(&name);
        setting->rules = rules;
        g_ptr_array_add(survey->settings, setting);
        g_hash_table_insert(survey->by_name, setting->name, setting);
    }
    if (rules & ONE_PER_SIDE)
        check_agreement(
            survey, setting, survey->side, value,
            "these runs are no samples of one thing, so give each kind a side of its own");
    for (unsigned side = 0; rules & ONE_OVERALL && side <= survey->side; side++)
        check_agreement(survey, setting, side, value,
                        "the counts mean different things, so measure every side with the same "
                        "events on the same kind of CPU");

    GHashTable **values = &setting->by_side[survey->side];

    if (!*values)
        *values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!g_hash_table_contains(*values, value))
        g_hash_table_insert(*values, g_strdup(value), survey->run->path);
}

static void note_integer(struct survey *survey, unsigned rules, const char *owner, const char *what,
                         int64_t value)
{
    if (value != UNKNOWN)
        note(survey, rules, owner, what, show_integer(value).text);
}

static void note_settings(struct survey *survey, unsigned rules, const char *owner,
                          const double *settings)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    for (enum setting i = 0; i < SETTING_COUNT; i++)
        if (!isnan(settings[i]))
            note(survey, rules, owner, setting_names[i],
                 g_ascii_formatd(text, sizeof(text), "%.15g", settings[i]));
}

/* Takes a value for each CPU or vCPU and empties the array. Repeats read "0-3 (4 times)". */
static void note_list(struct survey *survey, const char *owner, const char *what, GPtrArray *values)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool known = values->len && !g_ptr_array_find(values, NULL, NULL);

    for (guint first = 0, end = 0; known && first < values->len; first = end) {
        while (end < values->len && !strcmp(values->pdata[end], values->pdata[first]))
            end++;
        g_string_append_printf(text, "%s%s", first ? "; " : "", (char *)values->pdata[first]);
        if (end - first > 1)
            g_string_append_printf(text, " (%u times)", end - first);
    }
    note(survey, OPTIONAL, owner, what, known ? text->str : NULL);
    g_ptr_array_set_size(values, 0);
}

static const char *number_or(int64_t value, const char *unknown)
{
    return value == UNKNOWN ? unknown : g_intern_string(show_integer(value).text);
}

static void note_machine(struct survey *survey, const struct host *host)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    bool pooled = false;

    note(survey, ONE_PER_SIDE, "Xen ", "version", host->xen.version);
    note(survey, ONE_PER_SIDE, "Xen ", "build id", host->xen.build_id);
    note(survey, MAY_VARY, "Xen ", "boot line", host->xen.boot_line);
    note(survey, ONE_OVERALL | OPTIONAL, "CPU ", "vendor", host->cpu.vendor);
    note(survey, ONE_PER_SIDE, "CPU", "", host->cpu.brand);
    note_integer(survey, ONE_PER_SIDE, "CPU ", "family", host->cpu.family);
    note_integer(survey, ONE_PER_SIDE, "CPU ", "model", host->cpu.model);
    note_integer(survey, MAY_VARY, "CPU ", "stepping", host->cpu.stepping);
    if (!host->cpus)
        return;
    note_integer(survey, MAY_VARY, "CPUs ", "online", host->cpus->len);
    array_foreach (const struct host_cpu, cpu, host->cpus)
        g_ptr_array_add(values, (char *)number_or(cpu->llc, NULL));
    note_list(survey, "CPUs: ", "last-level cache", values);
    array_foreach (const struct host_cpu, cpu, host->cpus)
        g_ptr_array_add(values, (char *)number_or(cpu->llc_kib, NULL));
    note_list(survey, "CPUs: ", "last-level KiB", values);
    array_foreach (const struct host_cpu, cpu, host->cpus) {
        g_ptr_array_add(values, (char *)number_or(cpu->pool, "none"));
        pooled |= cpu->pool != UNKNOWN;
    }
    if (pooled)
        note_list(survey, "CPUs: ", "pool", values);
}

static void note_pool(struct survey *survey, const struct host_pool *pool)
{
    g_autofree char *owner = g_strconcat("pool ", pool->name ?: "?", ": ", NULL);

    note(survey, ONE_PER_SIDE, owner, "scheduler", pool->scheduler);
    note_settings(survey, ONE_PER_SIDE, owner, pool->settings);
}

static void note_domain(struct survey *survey, const struct host_domain *domain)
{
    g_autofree char *owner = g_strconcat("domain ", domain->name ?: "?", ": ", NULL);
    g_autoptr(GPtrArray) values = g_ptr_array_new();

    note_integer(survey, OPTIONAL, owner, "pool", domain->pool);
    note_settings(survey, OPTIONAL, owner, domain->settings);
    array_foreach (const struct host_vcpu, vcpu, domain->vcpus)
        g_ptr_array_add(values, (char *)vcpu->hard);
    note_list(survey, owner, "hard affinity", values);
    array_foreach (const struct host_vcpu, vcpu, domain->vcpus)
        g_ptr_array_add(values, (char *)vcpu->soft);
    note_list(survey, owner, "soft affinity", values);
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
        names[i] = g_ascii_strdown(set->events[i].name, -1);
        note(survey, ONE_OVERALL | OPTIONAL, "the encoding of ", names[i],
             survey->run->encodings[i]);
    }
    qsort(names, set->count, sizeof(*names), by_text);

    g_autofree char *list = g_strjoinv(",", names);

    note(survey, MAY_VARY, "events", "", list);
}

static void note_run(struct survey *survey)
{
    const struct run_experiment *experiment = &survey->run->experiment;
    const struct host *host = survey->run->host;

    note_machine(survey, host);
    array_foreach (const struct host_pool, pool, host->pools)
        note_pool(survey, pool);
    array_foreach (const struct host_domain, domain, host->domains)
        note_domain(survey, domain);
    note_events(survey);
    note(survey, MAY_VARY, "setup command", "", experiment->setup);
    if (experiment->id)
        note(survey, ONE_PER_SIDE | UNLISTED, "the variant of experiment ", experiment->id,
             experiment->variant);
}

/* NULL for no values. */
static char *values_text(GHashTable *values)
{
    guint count;
    g_autofree char **texts =
        values ? (char **)g_hash_table_get_keys_as_array(values, &count) : NULL;

    if (!texts)
        return NULL;
    qsort(texts, count, sizeof(*texts), by_text);
    return g_strjoinv(" or ", texts);
}

static void clear_difference(void *element)
{
    struct difference *difference = element;

    g_free(difference->setting);
    g_strfreev(difference->values);
}

/* Frees the setting. */
static void add_if_different(GArray *differences, struct setting_values *setting,
                             unsigned side_count)
{
    struct difference difference = {setting->name, g_new0(char *, side_count + 1)};
    const char *seen = NULL;
    bool differs = false;

    for (unsigned side = 0; side < side_count; side++) {
        g_autoptr(GHashTable) values = setting->by_side[side];
        char *text = values_text(values);

        if (text) {
            differs |= g_hash_table_size(values) > 1 || (seen && strcmp(seen, text) != 0);
            seen = text;
        } else {
            differs |= !(setting->rules & OPTIONAL);
        }
        difference.values[side] = text ?: g_strdup("-");
    }
    if (differs && !(setting->rules & UNLISTED))
        g_array_append_val(differences, difference);
    else
        clear_difference(&difference);
    g_free(setting);
}

GArray *settings_compare(GPtrArray *sides)
{
    g_autoptr(GPtrArray) settings = g_ptr_array_new();
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) differences = g_array_new(FALSE, FALSE, sizeof(struct difference));
    struct survey survey = {settings, by_name, .side_count = sides->len};

    for (; survey.side < sides->len; survey.side++) {
        const struct side *side = sides->pdata[survey.side];

        for (guint i = 0; i < side->runs->len; i++) {
            survey.run = side_run(side, i);
            note_run(&survey);
        }
    }
    g_array_set_clear_func(differences, clear_difference);
    for (guint i = 0; i < settings->len; i++)
        add_if_different(differences, settings->pdata[i], sides->len);
    return survey.status < 0 ? NULL : g_steal_pointer(&differences);
}
