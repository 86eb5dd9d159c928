/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/data.h"

#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "comparison/answers.h"
#include "comparison/tables.h"
#include "comparison/why_text.h"
#include "comparison/wording.h"

enum {
    COMPARISON_SCHEMA = 1,
    ROWS_AT_ONCE = 256, /* So that memory does not grow with the output. */
};

static void add_keys(struct table *table, const char *keys)
{
    g_auto(GStrv) list = g_strsplit(keys, " ", -1);

    for (char **key = list; *key; key++)
        table_column(table, *key, *key, ALIGN_LEFT);
}

static void value_cell(struct table *table, double value)
{
    table_shown(table, value, show_value(value).text);
}

/* The findings in the order of the output: the primary ones first, and within that by side. */
static GPtrArray *listed_findings(const struct comparison *comparison)
{
    const unsigned bounds[] = {0, comparison->primaries, comparison->questions->len};
    GPtrArray *findings = g_ptr_array_new();

    for (int group = 0; group < 2; group++)
        for (guint side = 1; side < comparison->sides->len; side++)
            for (guint i = bounds[group]; i < bounds[group + 1]; i++)
                g_ptr_array_add(findings, &comparison_question(comparison, i)->findings[side - 1]);
    return findings;
}

static void add_finding(struct table *table, const struct comparison *comparison,
                        const struct finding *finding, const char *cpu)
{
    const struct question *question = finding->question;
    const struct ratio *estimate = &finding->estimate;
    const char *workload = question->measure->workload;
    const double figures[] = {
        estimate->mean[0], estimate->mean[1], estimate->ratio,     estimate->low,
        estimate->high,    estimate->p,       finding->p_adjusted, finding->p_equivalent_adjusted,
    };

    table_text(table, comparison_side(comparison, 0)->name);
    table_text(table, comparison_side(comparison, finding->side)->name);
    table_text(table, question->subject->name);
    table_text(table, question->measure->name);
    for (unsigned i = 0; i < G_N_ELEMENTS(figures); i++)
        table_shown(table, figures[i], "");
    table_text(table, verdict_name(finding->verdict));
    table_id(table, finding->used[0]);
    table_id(table, finding->used[1]);
    table_text(table, test_name(finding));
    table_text(table, estimate->logarithmic ? "geometric" : "arithmetic");
    if (finding->runs_needed)
        table_id(table, finding->runs_needed);
    else
        table_null(table);
    table_id(table, finding->within_margin);
    table_id(table, finding->cpu_moved);
    table_text(table, workload && *workload ? workload : NULL);
    table_text(table, cpu);
    table_text(table, question->measure->unit);
    table_id(table, finding->length_moved);
    table_id(table, question->primary);
}

static struct table *findings_table(const struct comparison *comparison, const GPtrArray *findings,
                                    guint first)
{
    struct table *table = table_new();
    g_autofree char *cpu = cpu_text(comparison);

    add_keys(table, "baseline side domain metric a b ratio ci_low ci_high p p_adjusted "
                    "p_equivalent_adjusted verdict n_a n_b test mean runs_needed within_margin "
                    "cpu_moved workload cpu_brand unit length_moved primary");
    for (guint i = first; i < MIN(first + ROWS_AT_ONCE, findings->len); i++)
        add_finding(table, comparison, findings->pdata[i], cpu);
    return table;
}

void write_comparison_csv(const struct comparison *comparison, FILE *out)
{
    g_autoptr(GPtrArray) findings = listed_findings(comparison);

    for (guint first = 0; first < findings->len; first += ROWS_AT_ONCE) {
        g_autoptr(Table) table = findings_table(comparison, findings, first);

        if (first)
            table_write_csv_rows(table, out);
        else
            table_write(table, FORMAT_CSV, out);
    }
}

/* Gives a row of the CSV the types that JSON has and CSV lacks. */
static void retype(json_t *row)
{
    static const char *const flags[] = {"within_margin", "cpu_moved", "length_moved", "primary"};
    json_t *low = json_object_get(row, "ci_low"), *high = json_object_get(row, "ci_high");

    json_object_set_new(row, "ci", json_is_null(low) ? json_null() : json_pack("[OO]", low, high));
    json_object_del(row, "ci_low");
    json_object_del(row, "ci_high");
    json_object_del(row, "cpu_brand");
    for (unsigned i = 0; i < G_N_ELEMENTS(flags); i++)
        json_object_set_new(row, flags[i], json_boolean(integer_at(row, flags[i])));
}

/* Releases the value. */
static void write_part(FILE *out, json_t *value, size_t layout)
{
    char *text = json_dumps(value, layout | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));

    fputs(g_strchomp(text), out);
    free(text);
    json_decref(value);
}

static json_t *texts_json(char *const *texts, guint count)
{
    json_t *list = json_array();

    for (guint i = 0; i < count; i++)
        json_array_append_new(list, json_string(texts[i]));
    return list;
}

static json_t *summary_json(const struct comparison *comparison)
{
    g_autoptr(Table) sides = sides_table(comparison);
    g_autoptr(Table) why = explanations_table(comparison, NULL);
    g_autoptr(GPtrArray) answers = answers_collect(comparison);
    g_autofree char *method = method_text(comparison);
    json_t *differences = json_array();

    array_foreach (const struct difference, row, comparison->differences)
        json_array_append_new(differences,
                              json_pack("{ssso}", "setting", row->setting, "values",
                                        texts_json(row->values, comparison->sides->len)));
    return json_pack("{si so sf si so so so so ss}", "schema", COMPARISON_SCHEMA, "answers",
                     texts_json((char **)answers->pdata, answers->len), "margin",
                     comparison->margin, "tests",
                     (int)(comparison->tests[false] + comparison->tests[true]), "sides",
                     table_json(sides), "differences", differences, "notes",
                     texts_json((char **)comparison->notes->pdata, comparison->notes->len), "why",
                     table_json(why), "method", method);
}

void write_comparison_json(const struct comparison *comparison, FILE *out)
{
    g_autoptr(GPtrArray) findings = listed_findings(comparison);

    putc('{', out);
    write_part(out, summary_json(comparison), JSON_INDENT(2) | JSON_EMBED);
    fputs(",\n  \"comparisons\": [", out);
    for (guint first = 0; first < findings->len; first += ROWS_AT_ONCE) {
        g_autoptr(Table) table = findings_table(comparison, findings, first);
        json_auto_t *rows = table_json(table);

        for (size_t i = 0; i < json_array_size(rows); i++) {
            retype(json_array_get(rows, i));
            fputs(first + i ? ",\n    " : "\n    ", out);
            write_part(out, json_incref(json_array_get(rows, i)), 0);
        }
    }
    fputs("\n  ]\n}\n", out);
}

/* The table of runs has a column for each metric's name. */
struct runs_layout {
    GPtrArray *names;
    GHashTable *measures; /* From a subject to a table from those names to its measures. */
    double *values;       /* Room for one row. */
    GPtrArray **subjects; /* By a run's number: those that it has. */
};

static void lay_out_runs(struct runs_layout *layout, const struct comparison *comparison)
{
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);

    layout->names = g_ptr_array_new();
    layout->measures = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    layout->subjects = g_new(GPtrArray *, comparison->runs->len);
    for (guint i = 0; i < comparison->runs->len; i++)
        layout->subjects[i] = g_ptr_array_new();
    for (guint i = 0; i < comparison->subjects->len; i++) {
        struct row_subject *subject = comparison->subjects->pdata[i];

        g_hash_table_insert(layout->measures, subject, g_hash_table_new(NULL, NULL));
        for (guint j = 0; j < subject->runs->len; j++)
            g_ptr_array_add(
                layout->subjects[((struct stored_run *)subject->runs->pdata[j])->number], subject);
    }
    for (guint i = 0; i < comparison->questions->len; i++) {
        const struct question *question = comparison_question(comparison, i);
        char *name = (char *)question->measure->name;

        if (g_hash_table_add(named, name))
            g_ptr_array_add(layout->names, name);
        g_hash_table_insert(g_hash_table_lookup(layout->measures, question->subject), name,
                            (void *)question->measure);
    }
    layout->values = g_new(double, layout->names->len);
}

static void add_run_row(struct table *table, const struct comparison *comparison,
                        const struct runs_layout *layout, const struct stored_run *run,
                        const struct row_subject *subject)
{
    const struct side *side = comparison_side(comparison, run->side);
    GHashTable *measures = g_hash_table_lookup(layout->measures, subject);
    double *values = layout->values;
    bool any = false;

    for (guint i = 0; i < layout->names->len; i++) {
        const struct measure *measure = g_hash_table_lookup(measures, layout->names->pdata[i]);

        values[i] = measure ? comparison_observe(comparison, run, subject, measure).value : NAN;
        any |= !isnan(values[i]);
    }
    if (!any)
        return;
    table_text(table, side->name);
    table_text(table, run->path);
    table_text(table, run->experiment.id);
    table_real(table, run->pair ? run->experiment.pair : NAN, 0);
    value_cell(table, run->seconds);
    table_text(table, subject->name);
    for (guint i = 0; i < layout->names->len; i++)
        value_cell(table, values[i]);
    table_text(table, side->cpu_brand);
}

static struct table *new_runs_table(const GPtrArray *names)
{
    struct table *table = table_new();

    add_keys(table, "side file experiment pair run_seconds domain");
    for (guint i = 0; i < names->len; i++)
        table_column(table, names->pdata[i], names->pdata[i], ALIGN_RIGHT);
    add_keys(table, "cpu_brand");
    return table;
}

/* Text must be aligned as a whole. CSV goes out run by run. */
void write_runs(const struct comparison *comparison, enum format format, FILE *out)
{
    struct runs_layout layout;

    lay_out_runs(&layout, comparison);

    g_autoptr(Table) whole = new_runs_table(layout.names);

    if (format == FORMAT_CSV)
        table_write(whole, format, out);
    for (guint i = 0; i < comparison->runs->len; i++) {
        g_autoptr(GPtrArray) subjects = layout.subjects[i];
        g_autoptr(Table) part = format == FORMAT_CSV ? new_runs_table(layout.names) : NULL;

        for (guint j = 0; j < subjects->len; j++)
            add_run_row(part ?: whole, comparison, &layout, comparison->runs->pdata[i],
                        subjects->pdata[j]);
        if (part)
            table_write_csv_rows(part, out);
    }
    if (format != FORMAT_CSV)
        table_write(whole, format, out);
    g_ptr_array_unref(layout.names);
    g_hash_table_unref(layout.measures);
    g_free(layout.subjects);
    g_free(layout.values);
}
