/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison in each format. Text, Markdown and HTML have the same parts in the same order. */
#include "base/fail.h"
#include "base/text.h"
#include "comparison/answers.h"
#include "comparison/data.h"
#include "comparison/figure.h"
#include "comparison/latex.h"
#include "comparison/tables.h"
#include "comparison/why_text.h"
#include "comparison/wording.h"
#include "render/convert.h"
#include "render/escape.h"
#include "render/page.h"
#include "render/wrap.h"

static const char page_style[] =
    ".answers p{color:var(--text);font-size:1.1rem;margin:.5rem 0;max-width:52rem}\n"
    ".figures{display:flex;flex-wrap:wrap;gap:1rem 3rem;align-items:flex-start}\n"
    ".figures svg{width:27rem}.table{margin-bottom:1.5rem}td{white-space:pre-wrap}\n";

struct document {
    const struct comparison *comparison;
    enum format format;
    FILE *out;
};

static void write_paragraph(const struct document *document, const char *label, const char *text)
{
    g_autofree char *whole = g_strconcat(label, text, NULL);

    if (document->format == FORMAT_HTML) {
        page_paragraph(document->out, whole);
    } else if (document->format == FORMAT_MARKDOWN) {
        write_markdown_text(document->out, whole);
        fputs("\n\n", document->out);
    } else if (document->format == FORMAT_LATEX) {
        write_latex_text(document->out, whole);
        putc('\n', document->out);
    } else {
        /* Each on one line, for grep: the terminal wraps it. */
        g_autofree char *safe = text_printable(whole);

        fprintf(document->out, "%s\n", safe);
    }
}

/* In the other formats, each paragraph brings its own space. */
static void end_paragraphs(const struct document *document)
{
    if (document->format == FORMAT_TEXT)
        putc('\n', document->out);
}

static void write_heading(const struct document *document, const char *text)
{
    if (document->format == FORMAT_HTML)
        page_heading(document->out, text);
    else if (document->format == FORMAT_MARKDOWN)
        fprintf(document->out, "### %s\n\n", text);
    else
        fprintf(document->out, "%s:\n", text);
}

/* Releases the table. */
static void write_table(const struct document *document, struct table *table)
{
    table_write(table, document->format, document->out);
    table_free(table);
    putc('\n', document->out);
}

static void write_answers(const struct document *document)
{
    g_autoptr(GPtrArray) answers = answers_collect(document->comparison);

    if (document->format == FORMAT_HTML)
        fputs("<div class=\"answers\">\n", document->out);
    for (guint i = 0; i < answers->len; i++)
        write_paragraph(document, "", answers->pdata[i]);
    if (document->format == FORMAT_HTML)
        fputs("</div>\n", document->out);
    end_paragraphs(document);
}

static void write_notes(const struct document *document)
{
    const GPtrArray *notes = document->comparison->notes;

    for (guint i = 0; i < notes->len; i++)
        write_paragraph(document, "Note: ", notes->pdata[i]);
    if (notes->len)
        end_paragraphs(document);
}

static void write_figures(const struct document *document)
{
    static const enum plot_kind order[] = {PLOT_SWEEP, PLOT_TRADEOFF, PLOT_RATIOS, PLOT_VALUES};

    fputs("<div class=\"figures\">\n", document->out);
    for (unsigned i = 0; i < G_N_ELEMENTS(order); i++)
        figure_write(document->comparison, order[i], true, document->out); /* Or there is none. */
    fputs("</div>\n", document->out);
}

static void write_why(const struct document *document)
{
    g_autoptr(GPtrArray) explanations = explanations_to_show(document->comparison);

    if (!explanations->len)
        return;
    write_heading(document, "Why it changed");
    for (guint i = 0; i < explanations->len; i++) {
        g_autofree char *text = explanation_text(document->comparison, explanations->pdata[i]);

        write_paragraph(document, "", text);
    }
    end_paragraphs(document);
    write_table(document, explanations_table(document->comparison, explanations));
}

static void write_sides(const struct document *document)
{
    const struct comparison *comparison = document->comparison;
    g_autofree char *cpu = cpu_text(comparison);

    if (document->format != FORMAT_TEXT)
        write_heading(document, "What was compared");
    write_paragraph(document, "CPU: ", cpu);
    write_table(document, sides_table(comparison));
    if (comparison->differences->len) {
        write_table(document, differences_table(comparison));
    } else if (comparison_side(comparison, 0)->build_id) {
        write_paragraph(document, "", "The sides do not differ in build or recorded settings.");
        end_paragraphs(document);
    }
}

void compare_write_method(const struct comparison *comparison, enum format format, FILE *out)
{
    g_autofree char *method = method_text(comparison);

    if (format == FORMAT_TEXT)
        write_wrapped(out, "", 0, method);
    else
        write_paragraph(&(struct document){comparison, format, out}, "", method);
}

static void write_document(const struct document *document)
{
    const struct comparison *comparison = document->comparison;
    unsigned count = comparison->questions->len, leading = comparison->primaries ?: count;
    g_autofree char *marks = marks_text(comparison);

    write_answers(document);
    if (leading < count)
        write_heading(document, "Primary rows");
    write_table(document, questions_table(comparison, 0, leading));
    write_notes(document);
    if (document->format == FORMAT_HTML)
        write_figures(document);
    write_why(document);
    if (leading < count) {
        write_heading(document, "Other rows");
        if (marks)
            write_paragraph(document, "", marks);
        write_table(document, questions_table(comparison, leading, count));
    }
    write_sides(document);
    if (document->format != FORMAT_TEXT)
        write_heading(document, "Method");
    compare_write_method(comparison, document->format, document->out);
}

static void write_page(const struct document *document)
{
    g_autofree char *title = title_text(document->comparison);

    page_begin(document->out, title, page_style);
    write_document(document);
    page_end(document->out);
}

static void announce_notes(const struct comparison *comparison)
{
    for (guint i = 0; i < comparison->notes->len; i++)
        notice("%s", (char *)comparison->notes->pdata[i]);
}

int compare_write_figure(const struct comparison *comparison, enum plot_kind kind,
                         enum format format, FILE *out)
{
    g_autofree char *svg = NULL;
    size_t size;
    FILE *drawing = open_memstream(&svg, &size);
    int status = figure_write(comparison, kind, false, drawing);

    fclose(drawing);
    if (status < 0)
        return -1;
    announce_notes(comparison);
    return write_svg_as(svg, format, out);
}

void compare_write(const struct comparison *comparison, enum format format, FILE *out)
{
    const struct document document = {comparison, format, out};

    switch (format) {
    case FORMAT_JSON:
        write_comparison_json(comparison, out);
        break;
    case FORMAT_CSV:
        write_comparison_csv(comparison, out);
        announce_notes(comparison);
        break;
    case FORMAT_LATEX:
        write_latex_floats(comparison, out);
        announce_notes(comparison);
        break;
    case FORMAT_SVG:
        compare_write_figure(comparison, PLOT_USUAL, format, out); /* There always is one. */
        break;
    case FORMAT_HTML:
        write_page(&document);
        break;
    default:
        write_document(&document);
    }
}

void compare_write_tabular(const struct comparison *comparison, FILE *out)
{
    write_latex_tabular(comparison, out);
    announce_notes(comparison);
}

void compare_write_runs(const struct comparison *comparison, enum format format, FILE *out)
{
    write_runs(comparison, format, out);
    announce_notes(comparison);
}
