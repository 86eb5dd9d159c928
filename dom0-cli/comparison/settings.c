/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "base/text.h"
#include "base/units.h"
#include "comparison/phrases.h"

#define MIXED_SIDE                                                                                 \
    "the runs of one side must be made under the same conditions, so put each kind in a folder "   \
    "of its own"
#define MIXED_COUNTS                                                                               \
    "the counts mean different things, so measure every side with the same events on the same "    \
    "kind of CPU"

enum rule {
    OPTIONAL = 1,     /* Being absent from a side is no difference. */
    ONE_PER_SIDE = 2, /* A side's runs must agree. */
    ONE_OVERALL = 4,  /* All runs must agree. */
    UNLISTED = 8,     /* It differs as a matter of course. */
    MAY_VARY = 0,
};

/* All texts in this file are interned. */
struct host_setting {
    const char *name;
    unsigned rules;
    const char *first, *first_path;
    GHashTable *values;
};

/* A domain's settings in some run. There are too many domains for a host_setting of each. */
enum {
    DOMAIN_SCHEDULER,
    DOMAIN_POOL,
    DOMAIN_FIRST_SETTING,
    DOMAIN_HARD = DOMAIN_FIRST_SETTING + SETTING_COUNT,
    DOMAIN_SOFT,
    DOMAIN_VALUES
};

struct domain_values {
    const char *of[DOMAIN_VALUES]; /* NULL if unknown. */
    bool ran;
    struct domain_values *earlier; /* Those that it had before they changed. */
};

/* A hash table that remembers the order of its keys. */
struct ordered {
    GPtrArray *keys;
    GHashTable *values;
};

struct settings {
    struct ordered host;    /* struct host_setting */
    struct ordered domains; /* struct domain_values */
    const char *pool_schedulers;
};

struct survey {
    struct settings *settings;
    const struct stored_run *run;
    int status;
};

static void ordered_put(struct ordered *table, const char *key, void *value)
{
    if (g_hash_table_insert(table->values, (char *)key, value))
        g_ptr_array_add(table->keys, (char *)key);
}

struct settings *settings_new(void)
{
    struct settings *settings = g_new0(struct settings, 1);

    settings->host = (struct ordered){g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
    settings->domains = (struct ordered){g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
    return settings;
}

static void free_host_setting(void *data)
{
    struct host_setting *setting = data;

    g_hash_table_unref(setting->values);
    g_free(setting);
}

static void free_domain_values(void *data)
{
    for (struct domain_values *values = data, *earlier; values; values = earlier) {
        earlier = values->earlier;
        g_free(values);
    }
}

static void ordered_clear(struct ordered *table, GDestroyNotify free_value)
{
    for (guint i = 0; i < table->keys->len; i++)
        free_value(g_hash_table_lookup(table->values, table->keys->pdata[i]));
    g_ptr_array_unref(table->keys);
    g_hash_table_unref(table->values);
}

void settings_free(struct settings *settings)
{
    ordered_clear(&settings->host, free_host_setting);
    ordered_clear(&settings->domains, free_domain_values);
    g_free(settings);
}

static int check_agreement(const struct host_setting *setting, const char *value, const char *path,
                           const char *cure)
{
    if (setting->first == value)
        return 0;
    return fail("%s is '%s' in %s but '%s' in %s: %s", setting->name, setting->first,
                setting->first_path, value, path, cure);
}

/* The setting's name is `owner` followed by `what`. A value of NULL is unknown. */
static void note(struct survey *survey, unsigned rules, const char *owner, const char *what,
                 const char *text)
{
    if (!text)
        return;

    const char *name = text_keep(g_strconcat(owner, what, NULL)), *value = g_intern_string(text);
    const char *path = g_intern_string(survey->run->path);
    struct host_setting *setting = g_hash_table_lookup(survey->settings->host.values, name);

    if (!setting) {
        setting = g_new(struct host_setting, 1);
        *setting = (struct host_setting){name, rules, value, path, g_hash_table_new(NULL, NULL)};
        ordered_put(&survey->settings->host, name, setting);
    }
    g_hash_table_add(setting->values, (char *)value);
    if (!survey->status && rules & (ONE_PER_SIDE | ONE_OVERALL))
        survey->status =
            check_agreement(setting, value, path, rules & ONE_OVERALL ? MIXED_COUNTS : MIXED_SIDE);
}

static const char *number_or(int64_t value, const char *unknown)
{
    return value == UNKNOWN ? unknown : g_intern_string(show_integer(value).text);
}

static const char *setting_text(double value)
{
    if (isnan(value))
        return NULL;
    if (value >= 0 && value < 1e15 && value == floor(value))
        return number_or(value, NULL);
    return text_keep(g_strdup_printf("%.15g", value));
}

/* Takes a value for each CPU or vCPU and empties the array. Repeats read "0-3 (4 times)". */
static const char *list_text(GPtrArray *values)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool known = values->len && !g_ptr_array_find(values, NULL, NULL);

    for (guint first = 0, end = 0; known && first < values->len; first = end) {
        while (end < values->len && !strcmp(values->pdata[end], values->pdata[first]))
            end++;
        g_string_append(text, first ? "; " : "");
        g_string_append(text, values->pdata[first]);
        if (end - first > 1)
            g_string_append_printf(text, " (%u times)", end - first);
    }
    g_ptr_array_set_size(values, 0);
    return known ? g_intern_string(text->str) : NULL;
}

/*
 * An experiment that began with 0.1.0, whose runs have no kernel, can only be resumed on a new
 * build. So its earlier runs and its later ones must each agree among themselves.
 */
static void note_build(struct survey *survey, const char *what, const char *text)
{
    const struct read_experiment *experiment = &survey->run->experiment;

    if (!experiment->id) {
        note(survey, ONE_PER_SIDE, "Xen ", what, text);
        return;
    }
    note(survey, MAY_VARY, "Xen ", what, text);
    note(survey, ONE_PER_SIDE | UNLISTED, experiment->dom0_kernel ? "the Xen " : "the first Xen ",
         what, text);
}

static void note_machine(struct survey *survey, const struct host *host)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    bool pooled = false;

    note_build(survey, "version", host->xen.version);
    note_build(survey, "build id", host->xen.build_id);
    note(survey, OPTIONAL, "dom0 ", "kernel", survey->run->experiment.dom0_kernel);
    note(survey, MAY_VARY, "Xen ", "boot line", host->xen.boot_line);
    note(survey, ONE_OVERALL | OPTIONAL, "CPU ", "vendor", host->cpu.vendor);
    note(survey, ONE_PER_SIDE, "CPU", "", host->cpu.brand);
    note(survey, ONE_PER_SIDE, "CPU ", "family", number_or(host->cpu.family, NULL));
    note(survey, ONE_PER_SIDE, "CPU ", "model", number_or(host->cpu.model, NULL));
    note(survey, MAY_VARY, "CPU ", "stepping", number_or(host->cpu.stepping, NULL));
    if (!host->cpus)
        return;
    note(survey, MAY_VARY, "CPUs ", "online", number_or(host->cpus->len, NULL));
    array_foreach (const struct host_cpu, cpu, host->cpus)
        g_ptr_array_add(values, (char *)number_or(cpu->llc, NULL));
    note(survey, OPTIONAL, "CPUs: ", "last-level cache", list_text(values));
    array_foreach (const struct host_cpu, cpu, host->cpus)
        g_ptr_array_add(values, (char *)number_or(cpu->llc_kib, NULL));
    note(survey, OPTIONAL, "CPUs: ", "last-level KiB", list_text(values));
    array_foreach (const struct host_cpu, cpu, host->cpus) {
        g_ptr_array_add(values, (char *)number_or(cpu->pool, "none"));
        pooled |= cpu->pool != UNKNOWN;
    }
    if (pooled)
        note(survey, OPTIONAL, "CPUs: ", "pool", list_text(values));
}

static void note_pools(struct survey *survey, const struct host *host)
{
    g_autoptr(GString) schedulers = g_string_new(NULL);

    array_foreach (const struct host_pool, pool, host->pools) {
        g_autofree char *owner = g_strconcat("pool ", pool->name ?: "?", ": ", NULL);

        note(survey, ONE_PER_SIDE, owner, "scheduler", pool->scheduler);
        for (enum setting i = 0; i < SETTING_COUNT; i++)
            note(survey, ONE_PER_SIDE, owner, setting_names[i], setting_text(pool->settings[i]));
        g_string_append_printf(schedulers, "%s%s", schedulers->len ? ", " : "",
                               pool->scheduler ?: "?");
    }
    if (schedulers->len)
        survey->settings->pool_schedulers = g_intern_string(schedulers->str);
}

static void note_domain(struct survey *survey, const struct host *host,
                        const struct host_domain *domain)
{
    const char *name = domain_label(domain->name ?: "?");
    const struct host_pool *pool = host_pool(host, domain->pool);
    struct domain_values *latest = g_hash_table_lookup(survey->settings->domains.values, name);
    struct domain_values now = {.earlier = latest};
    int row = stored_run_row(survey->run, name);
    g_autoptr(GPtrArray) values = g_ptr_array_new();

    now.ran = row != NO_ROW && columns_at(&survey->run->columns, row, QUANTITY_CPU_NS) != 0;
    now.of[DOMAIN_SCHEDULER] = pool ? g_intern_string(pool->scheduler) : NULL;
    now.of[DOMAIN_POOL] =
        pool && pool->name ? g_intern_string(pool->name) : number_or(domain->pool, NULL);
    for (enum setting i = 0; i < SETTING_COUNT; i++)
        now.of[DOMAIN_FIRST_SETTING + i] = setting_text(domain->settings[i]);
    array_foreach (const struct host_vcpu, vcpu, domain->vcpus)
        g_ptr_array_add(values, (char *)vcpu->hard);
    now.of[DOMAIN_HARD] = list_text(values);
    array_foreach (const struct host_vcpu, vcpu, domain->vcpus)
        g_ptr_array_add(values, (char *)vcpu->soft);
    now.of[DOMAIN_SOFT] = list_text(values);

    if (latest && !memcmp(latest->of, now.of, sizeof(now.of)))
        latest->ran |= now.ran;
    else
        ordered_put(&survey->settings->domains, name, g_memdup2(&now, sizeof(now)));
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Empties the set. NULL for no texts. */
static char *take_sorted(GHashTable *set, const char *separator)
{
    guint count;
    g_autofree char **texts = (char **)g_hash_table_get_keys_as_array(set, &count);

    g_hash_table_remove_all(set);
    qsort(texts, count, sizeof(*texts), by_text);
    return count ? g_strjoinv(separator, texts) : NULL;
}

static void note_encodings(struct survey *survey, const struct stored_run *run, GHashTable *names)
{
    for (unsigned i = 0; i < run->events.count; i++) {
        const char *name = text_keep(g_ascii_strdown(run->events.events[i].name, -1));

        note(survey, ONE_OVERALL | OPTIONAL, "the encoding of ", name, run->encodings[i]);
        g_hash_table_add(names, (char *)name);
    }
}

static void note_events(struct survey *survey)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);

    note_encodings(survey, survey->run, names);
    for (guint i = 0; i < survey->run->repeats->len; i++)
        note_encodings(survey, survey->run->repeats->pdata[i], names);

    g_autofree char *list = take_sorted(names, ",");

    note(survey, MAY_VARY, "events", "", list ?: "");
}

int settings_add(struct settings *settings, const struct stored_run *run)
{
    struct survey survey = {settings, run, .status = 0};

    note_machine(&survey, run->host);
    note_pools(&survey, run->host);
    array_foreach (const struct host_domain, domain, run->host->domains)
        note_domain(&survey, run->host, domain);
    if (run->host_at_end)
        array_foreach (const struct host_domain, domain, run->host_at_end->domains)
            note_domain(&survey, run->host_at_end, domain);
    note_events(&survey);
    note(&survey, MAY_VARY, "setup command", "", run->experiment.setup);
    if (run->experiment.id)
        note(&survey, ONE_PER_SIDE | UNLISTED, "the variant of experiment ", run->experiment.id,
             run->experiment.variant);
    array_foreach (const struct score, score, run->scores)
        if (score->unit)
            note(&survey, ONE_OVERALL | OPTIONAL, "the unit of ",
                 text_keep(g_strjoin(" ", score->workload, score->name ?: "score", NULL)),
                 score->unit);
    return survey.status;
}

static void find_schedulers(const struct settings *settings, struct ordered *schedulers)
{
    for (guint i = 0; i < settings->domains.keys->len; i++) {
        const char *name = settings->domains.keys->pdata[i];
        const struct domain_values *values = g_hash_table_lookup(settings->domains.values, name);

        for (; values && strcmp(name, DOM0_NAME) != 0; values = values->earlier) {
            const char *scheduler = values->of[DOMAIN_SCHEDULER];

            if (!scheduler || !values->ran)
                continue;
            if (!g_hash_table_contains(schedulers->values, scheduler))
                ordered_put(schedulers, scheduler, g_ptr_array_new());

            GPtrArray *guests = g_hash_table_lookup(schedulers->values, scheduler);

            if (!guests->len || guests->pdata[guests->len - 1] != name)
                g_ptr_array_add(guests, (char *)name);
        }
    }
}

char *settings_schedulers(const struct settings *settings)
{
    struct ordered schedulers = {g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
    GString *text = g_string_new(NULL);

    find_schedulers(settings, &schedulers);
    g_ptr_array_sort(schedulers.keys, by_text);
    for (guint i = 0; i < schedulers.keys->len; i++) {
        const char *scheduler = schedulers.keys->pdata[i];
        g_autofree char *guests = names_text(g_hash_table_lookup(schedulers.values, scheduler), 3);

        g_string_append_printf(text, "%s%s", i ? ", " : "", scheduler);
        if (schedulers.keys->len > 1)
            g_string_append_printf(text, " (%s)", guests);
    }
    if (!text->len && settings->pool_schedulers)
        g_string_assign(text, settings->pool_schedulers);
    ordered_clear(&schedulers, (GDestroyNotify)g_ptr_array_unref);
    return g_string_free(text, FALSE);
}

static void clear_difference(void *element)
{
    struct difference *difference = element;

    g_free(difference->setting);
    g_strfreev(difference->values);
}

/* A setting's values, side by side. */
struct collation {
    GArray *differences;
    GHashTable *values; /* Of the side at hand. */
    GPtrArray *texts;
    const char *seen;
    bool differs;
};

static void end_side(struct collation *collation, unsigned rules)
{
    bool several = g_hash_table_size(collation->values) > 1;
    char *text = take_sorted(collation->values, " or ");

    if (text) {
        collation->differs |= several || (collation->seen && strcmp(collation->seen, text) != 0);
        collation->seen = text;
    } else {
        collation->differs |= !(rules & OPTIONAL);
    }
    g_ptr_array_add(collation->texts, text ?: g_strdup("-"));
}

/* Takes over the name. */
static void end_setting(struct collation *collation, char *name, unsigned rules)
{
    g_ptr_array_add(collation->texts, NULL);

    struct difference difference = {name, (char **)g_ptr_array_steal(collation->texts, NULL)};

    if (collation->differs && !(rules & UNLISTED))
        g_array_append_val(collation->differences, difference);
    else
        clear_difference(&difference);
    collation->seen = NULL;
    collation->differs = false;
}

static int collate_host(struct collation *collation, const GPtrArray *sides,
                        const struct host_setting *first)
{
    for (guint i = 0; i < sides->len; i++) {
        const struct settings *side = sides->pdata[i];
        const struct host_setting *setting = g_hash_table_lookup(side->host.values, first->name);
        g_autoptr(GList) values = setting ? g_hash_table_get_keys(setting->values) : NULL;

        if (setting && first->rules & ONE_OVERALL &&
            check_agreement(first, setting->first, setting->first_path, MIXED_COUNTS) < 0)
            return -1;
        for (const GList *value = values; value; value = value->next)
            g_hash_table_add(collation->values, value->data);
        end_side(collation, first->rules);
    }
    end_setting(collation, g_strdup(first->name), first->rules);
    return 0;
}

static const struct domain_values *values_in(const GPtrArray *sides, guint side, const char *name)
{
    const struct settings *settings = sides->pdata[side];

    return g_hash_table_lookup(settings->domains.values, name);
}

static bool is_constant(const GPtrArray *sides, const char *name, unsigned which)
{
    const char *seen = NULL;

    for (guint i = 0; i < sides->len; i++)
        for (const struct domain_values *at = values_in(sides, i, name); at; at = at->earlier) {
            if (seen && at->of[which] && at->of[which] != seen)
                return false;
            seen = at->of[which] ?: seen;
        }
    return true;
}

static void collate_domain(struct collation *collation, const GPtrArray *sides, const char *name)
{
    static const char *const names[DOMAIN_VALUES] = {
        "scheduler", "pool", [DOMAIN_HARD] = "hard affinity", "soft affinity"};

    for (unsigned which = 0; which < DOMAIN_VALUES; which++) {
        if (is_constant(sides, name, which))
            continue;
        for (guint i = 0; i < sides->len; i++) {
            for (const struct domain_values *at = values_in(sides, i, name); at; at = at->earlier)
                if (at->of[which])
                    g_hash_table_add(collation->values, (char *)at->of[which]);
            end_side(collation, OPTIONAL);
        }

        const char *what = names[which] ?: setting_names[which - DOMAIN_FIRST_SETTING];

        end_setting(collation, g_strdup_printf("domain %s: %s", name, what), OPTIONAL);
    }
}

GArray *settings_compare(const GPtrArray *sides)
{
    g_autoptr(GArray) differences = g_array_new(FALSE, FALSE, sizeof(struct difference));
    g_autoptr(GHashTable) values = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    struct collation collation = {differences, values, texts, .differs = false};

    g_array_set_clear_func(differences, clear_difference);
    for (guint i = 0; i < sides->len; i++) {
        const struct ordered *host = &((struct settings *)sides->pdata[i])->host;

        for (guint j = 0; j < host->keys->len; j++) {
            char *name = host->keys->pdata[j];

            if (g_hash_table_add(done, name) &&
                collate_host(&collation, sides, g_hash_table_lookup(host->values, name)) < 0)
                return NULL;
        }
    }
    g_hash_table_remove_all(done);
    for (guint i = 0; i < sides->len; i++) {
        const GPtrArray *names = ((struct settings *)sides->pdata[i])->domains.keys;

        for (guint j = 0; j < names->len; j++)
            if (g_hash_table_add(done, names->pdata[j]))
                collate_domain(&collation, sides, names->pdata[j]);
    }
    return g_steal_pointer(&differences);
}
