/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison in each format. */
#include <math.h>

#include "base/fail.h"
#include "base/json.h"
#include "base/text.h"
#include "comparison/figure.h"
#include "comparison/tables.h"
#include "comparison/wording.h"
#include "render/escape.h"
#include "render/page.h"

enum {
    COMPARISON_SCHEMA = 1,
    LATEX_FLOATS = 10, /* LaTeX holds back only so many. */
    LATEX_ROWS = 45,   /* A float cannot break across pages. */
};

static void write_terminal_text(FILE *out, const char *text)
{
    g_autofree char *safe = text_printable(text);

    fputs(safe, out);
}

static void write_paragraph(enum format format, const char *label, const char *text, FILE *out)
{
    g_autofree char *whole = g_strconcat(label, text, NULL);

    if (format == FORMAT_HTML) {
        page_paragraph(out, whole);
    } else if (format == FORMAT_TEXT) {
        write_terminal_text(out, whole);
        putc('\n', out);
    } else {
        (format == FORMAT_LATEX ? write_latex_text : write_markdown_text)(out, whole);
        fputs(format == FORMAT_LATEX ? "\\par\n" : "\n\n", out);
    }
}

/* Releases the table. */
static void write_block(struct table *table, enum format format, FILE *out)
{
    table_write(table, format, out);
    table_free(table);
    putc('\n', out);
}

static void write_sides(const struct comparison *comparison, enum format format, FILE *out)
{
    g_autofree char *cpu = cpu_text(comparison);

    write_paragraph(format, "CPU: ", cpu, out);
    write_block(sides_table(comparison), format, out);
    if (comparison->differences->len) {
        write_block(differences_table(comparison), format, out);
    } else if (comparison_side(comparison, 0)->build_id) {
        write_paragraph(format, "", "The sides do not differ in build or recorded settings.", out);
        if (format == FORMAT_TEXT)
            putc('\n', out);
    }
}

static void write_findings(const struct comparison *comparison, enum format format, FILE *out)
{
    for (unsigned first = 0, end; first < comparison->findings->len; first = end) {
        end = comparison_side_end(comparison, first);
        write_block(findings_table(comparison, first, end), format, out);
    }
}

static void write_notes(const struct comparison *comparison, enum format format, FILE *out)
{
    for (guint i = 0; i < comparison->notes->len; i++)
        write_paragraph(format, "Note: ", comparison->notes->pdata[i], out);
}

static void write_method(const struct comparison *comparison, enum format format, FILE *out)
{
    g_autofree char *method = method_text(comparison);

    write_paragraph(format, "", method, out);
}

static void write_page(const struct comparison *comparison, FILE *out)
{
    g_autoptr(GString) title = g_string_new(NULL);

    for (guint i = 1; i < comparison->sides->len; i++)
        g_string_append_printf(title, "%s%s", i > 1 ? ", " : "",
                               comparison_side(comparison, i)->name);
    g_string_append_printf(title, " against %s", comparison_side(comparison, 0)->name);
    page_begin(out, title->str, ".table{margin-bottom:1.5rem}");
    write_sides(comparison, FORMAT_HTML, out);
    write_notes(comparison, FORMAT_HTML, out);
    page_heading(out, "Ratios");
    figure_write(comparison, out);
    page_heading(out, "Values");
    write_findings(comparison, FORMAT_HTML, out);
    write_method(comparison, FORMAT_HTML, out);
    page_end(out);
}

static void write_latex_differences(const struct comparison *comparison, FILE *out)
{
    array_foreach (const struct difference, row, comparison->differences) {
        g_autoptr(GString) text = g_string_new(row->setting);

        for (guint side = 0; side < comparison->sides->len; side++)
            g_string_append_printf(text, "%s%s in %s", side ? ", " : " is ", row->values[side],
                                   comparison_side(comparison, side)->name);
        write_paragraph(FORMAT_LATEX, "Differs: ", g_string_append_c(text, '.')->str, out);
    }
}

static void write_latex_float(const struct comparison *comparison, unsigned first, unsigned end,
                              FILE *out)
{
    g_autoptr(Table) table = findings_table(comparison, first, end);
    g_autofree char *title = pairing_text(comparison, comparison_finding(comparison, first)->side);
    g_autofree char *method = method_text(comparison), *cpu = cpu_text(comparison);
    g_autofree char *caption = g_strdup_printf("Ratios %s. %s CPU: %s.", title, method, cpu);

    fputs("\\begin{table}[htbp]\n\\caption{", out);
    write_latex_text(out, caption);
    fputs("}\n\\medskip\\scriptsize\\setlength{\\tabcolsep}{3pt}\n\\sbox0{%\n", out);
    table_write(table, FORMAT_LATEX, out);
    fputs("}\\ifdim\\wd0>\\linewidth\\ifdefined\\resizebox\n"
          "\\sbox0{\\resizebox{\\linewidth}{!}{\\usebox0}}\\fi\\fi\n"
          "\\makebox[\\linewidth]{\\usebox0}\\par\n",
          out);
    if (end == comparison->findings->len) {
        fputs("\\medskip\\raggedright\n", out);
        write_latex_differences(comparison, out);
        write_notes(comparison, FORMAT_LATEX, out);
    }
    fputs("\\end{table}\n", out);
}

static void write_latex(const struct comparison *comparison, FILE *out)
{
    unsigned floats = 0;

    fputs("% For \\input in a document. It needs no package; with graphicx it shrinks to fit.\n",
          out);
    for (unsigned first = 0, end; first < comparison->findings->len; first = end) {
        end = MIN(comparison_side_end(comparison, first), first + LATEX_ROWS);
        if (++floats % LATEX_FLOATS == 0)
            fputs("\\clearpage\n", out);
        write_latex_float(comparison, first, end, out);
    }
}

/* The rows of the CSV, with the types that JSON has and CSV lacks. */
static json_t *findings_json(const struct comparison *comparison)
{
    g_autoptr(Table) table = findings_data(comparison);
    json_t *rows = table_json(table);

    for (guint i = 0; i < comparison->findings->len; i++) {
        const struct finding *finding = comparison_finding(comparison, i);
        json_t *row = json_array_get(rows, i);

        json_object_del(row, "ci_low");
        json_object_del(row, "ci_high");
        json_object_del(row, "cpu_brand");
        json_object_set_new(row, "within_margin", json_boolean(finding->within_margin));
        json_object_set_new(row, "cpu_moved", json_boolean(finding->cpu_moved));
        json_object_set_new(row, "ci",
                            isnan(finding->estimate.low)
                                ? json_null()
                                : json_pack("[ff]", finding->estimate.low, finding->estimate.high));
    }
    return rows;
}

static json_t *comparison_json(const struct comparison *comparison)
{
    g_autoptr(Table) sides = sides_table(comparison);
    json_t *differences = json_array(), *notes = json_array();

    array_foreach (const struct difference, row, comparison->differences) {
        json_t *values = json_array();

        for (char **value = row->values; *value; value++)
            json_array_append_new(values, json_string(*value));
        json_array_append_new(differences,
                              json_pack("{ssso}", "setting", row->setting, "values", values));
    }
    for (guint i = 0; i < comparison->notes->len; i++)
        json_array_append_new(notes, json_string(comparison->notes->pdata[i]));
    return json_pack("{si sf si so so so so}", "schema", COMPARISON_SCHEMA, "margin",
                     comparison->margin, "tests", (int)comparison->tests, "sides",
                     table_json(sides), "differences", differences, "notes", notes, "comparisons",
                     findings_json(comparison));
}

static void announce_notes(const struct comparison *comparison)
{
    for (guint i = 0; i < comparison->notes->len; i++)
        notice("%s", (char *)comparison->notes->pdata[i]);
}

void compare_write(const struct comparison *comparison, enum format format, FILE *out)
{
    g_autoptr(Table) data = NULL;

    switch (format) {
    case FORMAT_JSON:
        write_json(out, comparison_json(comparison));
        break;
    case FORMAT_CSV:
        data = findings_data(comparison);
        table_write(data, format, out);
        announce_notes(comparison);
        break;
    case FORMAT_SVG:
        figure_write(comparison, out);
        announce_notes(comparison);
        break;
    case FORMAT_HTML:
        write_page(comparison, out);
        break;
    case FORMAT_LATEX:
        write_latex(comparison, out);
        break;
    default:
        write_sides(comparison, format, out);
        write_findings(comparison, format, out);
        write_notes(comparison, format, out);
        write_method(comparison, format, out);
    }
}

void compare_write_runs(const struct comparison *comparison, enum format format, FILE *out)
{
    g_autoptr(Table) table = runs_table(comparison);

    table_write(table, format, out);
    announce_notes(comparison);
}
