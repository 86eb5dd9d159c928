/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/tables.h"

#include <math.h>

#include "comparison/wording.h"

static void text_or_null(struct table *table, const char *text)
{
    table_text(table, text && *text ? text : NULL);
}

static void value_cell(struct table *table, double value)
{
    table_shown(table, value, show_value(value).text);
}

static void schedulers_cell(struct table *table, const struct side *side)
{
    g_autoptr(GString) text = g_string_new(NULL);

    array_foreach (const struct host_pool, pool, side_run(side, 0)->host->pools)
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", pool->scheduler ?: "?");
    text_or_null(table, text->str);
}

struct table *sides_table(const struct comparison *comparison)
{
    struct table *table = table_new();

    table_column(table, "name", "SIDE", ALIGN_LEFT);
    table_column(table, "path", NULL, ALIGN_LEFT);
    table_column(table, "runs", "RUNS", ALIGN_RIGHT);
    table_column(table, "mean_seconds", "SECONDS", ALIGN_RIGHT);
    table_column(table, "xen_version", "XEN", ALIGN_LEFT);
    table_column(table, "build_id", NULL, ALIGN_LEFT);
    table_column(table, NULL, "BUILD", ALIGN_LEFT);
    table_column(table, "scheduler", "SCHEDULER", ALIGN_LEFT);
    table_column(table, "cpu_brand", NULL, ALIGN_LEFT);
    for (guint i = 0; i < comparison->sides->len; i++) {
        const struct side *side = comparison_side(comparison, i);
        const char *build = side->build_id;
        g_autofree char *short_build = build ? g_utf8_make_valid(build, strnlen(build, 12)) : NULL;
        double seconds = 0;

        for (guint j = 0; j < side->runs->len; j++)
            seconds += side_run(side, j)->seconds;
        table_text(table, side->name);
        table_text(table, side->path);
        table_id(table, side->runs->len);
        value_cell(table, seconds / side->runs->len);
        text_or_null(table, side->xen_version);
        text_or_null(table, build);
        text_or_null(table, short_build);
        schedulers_cell(table, side);
        text_or_null(table, side->cpu_brand);
    }
    return table;
}

struct table *differences_table(const struct comparison *comparison)
{
    struct table *table = table_new();

    table_column(table, NULL, "DIFFERS", ALIGN_LEFT);
    for (guint i = 0; i < comparison->sides->len; i++)
        table_column(table, NULL, comparison_side(comparison, i)->name, ALIGN_LEFT);
    array_foreach (const struct difference, row, comparison->differences) {
        table_text(table, row->setting);
        for (char **value = row->values; *value; value++)
            table_text(table, *value);
    }
    return table;
}

struct table *findings_table(const struct comparison *comparison, unsigned first, unsigned end)
{
    unsigned side = comparison_finding(comparison, first)->side;
    struct table *table = table_new();

    table_column(table, NULL, "DOMAIN", ALIGN_LEFT);
    table_column(table, NULL, "METRIC", ALIGN_LEFT);
    table_column(table, NULL, comparison_side(comparison, 0)->name, ALIGN_RIGHT);
    table_column(table, NULL, comparison_side(comparison, side)->name, ALIGN_RIGHT);
    table_column(table, NULL, "RATIO", ALIGN_RIGHT);
    table_column(table, NULL, "95% CI", ALIGN_RIGHT);
    table_column(table, NULL, "n", ALIGN_RIGHT);
    table_column(table, NULL, "HOLM p", ALIGN_RIGHT);
    table_column(table, NULL, "VERDICT", ALIGN_LEFT);
    for (unsigned i = first; i < end; i++) {
        const struct finding *finding = comparison_finding(comparison, i);
        const struct ratio *estimate = &finding->estimate;
        g_autofree char *verdict = verdict_text(comparison, finding);

        table_text(table, finding->domain);
        table_text(table, finding->measure.label);
        value_cell(table, estimate->mean[0]);
        value_cell(table, estimate->mean[1]);
        table_text(table, show_ratio(estimate->ratio).text);
        table_text(table, show_interval(estimate).text);
        if (estimate->paired)
            table_id(table, finding->used[0]);
        else
            table_textf(table, "%u+%u", finding->used[0], finding->used[1]);
        table_text(table, show_p(finding->p_adjusted).text);
        table_text(table, verdict);
    }
    return table;
}

static void add_keys(struct table *table, const char *keys)
{
    g_auto(GStrv) list = g_strsplit(keys, " ", -1);

    for (char **key = list; *key; key++)
        table_column(table, *key, *key, ALIGN_LEFT);
}

struct table *findings_data(const struct comparison *comparison)
{
    struct table *table = table_new();
    g_autofree char *cpu = cpu_text(comparison);

    add_keys(table, "baseline side domain metric a b ratio ci_low ci_high p p_adjusted "
                    "p_equivalent_adjusted verdict n_a n_b test mean runs_needed within_margin "
                    "cpu_moved workload cpu_brand");
    for (guint i = 0; i < comparison->findings->len; i++) {
        const struct finding *finding = comparison_finding(comparison, i);
        const struct ratio *estimate = &finding->estimate;
        const double figures[] = {
            estimate->mean[0],   estimate->mean[1],
            estimate->ratio,     estimate->low,
            estimate->high,      estimate->p,
            finding->p_adjusted, finding->p_equivalent_adjusted,
        };

        table_text(table, comparison_side(comparison, 0)->name);
        table_text(table, comparison_side(comparison, finding->side)->name);
        table_text(table, finding->domain);
        table_text(table, finding->measure.name);
        for (unsigned j = 0; j < G_N_ELEMENTS(figures); j++)
            value_cell(table, figures[j]);
        text_or_null(table, verdict_name(finding->verdict));
        table_id(table, finding->used[0]);
        table_id(table, finding->used[1]);
        text_or_null(table, test_name(finding));
        table_text(table, estimate->logarithmic ? "geometric" : "arithmetic");
        if (finding->runs_needed)
            table_id(table, finding->runs_needed);
        else
            table_null(table);
        table_id(table, finding->within_margin);
        table_id(table, finding->cpu_moved);
        text_or_null(table, finding->measure.workload);
        table_text(table, cpu);
    }
    return table;
}

/* Fills `names` with each metric's, and maps a domain to a table from those names to measures. */
static GHashTable *index_measures(const struct comparison *comparison, GPtrArray *names)
{
    GHashTable *index = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);

    for (guint i = 0; i < comparison->findings->len; i++) {
        struct finding *finding = comparison_finding(comparison, i);
        char *name = (char *)finding->measure.name, *domain = (char *)finding->domain;

        if (!g_ptr_array_find(names, name, NULL))
            g_ptr_array_add(names, name);
        if (!g_hash_table_contains(index, domain))
            g_hash_table_insert(index, domain, g_hash_table_new(NULL, NULL));
        g_hash_table_insert(g_hash_table_lookup(index, domain), name, &finding->measure);
    }
    return index;
}

static void add_run_row(struct table *table, const struct comparison *comparison,
                        const struct side *side, const struct stored_run *run, const char *domain,
                        GPtrArray *names, GHashTable *measures)
{
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    bool any = false;

    for (guint i = 0; i < names->len; i++) {
        const struct measure *measure = g_hash_table_lookup(measures, names->pdata[i]);
        double value = measure ? comparison_observe(comparison, run, domain, measure).value : NAN;

        g_array_append_val(values, value);
        any |= !isnan(value);
    }
    if (!any)
        return;
    table_text(table, side->name);
    table_text(table, run->path);
    text_or_null(table, run->experiment.id);
    table_real(table, run->pair ? run->experiment.pair : NAN, 0);
    value_cell(table, run->seconds);
    table_text(table, domain);
    for (guint i = 0; i < names->len; i++)
        value_cell(table, g_array_index(values, double, i));
    text_or_null(table, side->cpu_brand);
}

struct table *runs_table(const struct comparison *comparison)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) index = index_measures(comparison, names);
    struct table *table = table_new();

    add_keys(table, "side file experiment pair run_seconds domain");
    for (guint i = 0; i < names->len; i++)
        table_column(table, names->pdata[i], names->pdata[i], ALIGN_RIGHT);
    add_keys(table, "cpu_brand");
    for (guint s = 0; s < comparison->sides->len; s++) {
        const struct side *side = comparison_side(comparison, s);

        for (guint r = 0; r < side->runs->len; r++)
            for (guint d = 0; d < comparison->domains->len; d++) {
                const char *domain = comparison->domains->pdata[d];
                GHashTable *measures = g_hash_table_lookup(index, domain);

                if (measures)
                    add_run_row(table, comparison, side, side_run(side, r), domain, names,
                                measures);
            }
    }
    return table;
}
