/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/latex.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "comparison/wording.h"
#include "render/escape.h"
#include "render/svg.h"

enum {
    FLOATS_HELD = 10, /* LaTeX holds back only so many. */
    FLOAT_LINES = 48, /* A float cannot break across pages. */

    /* What fits a column of 8 cm, in letters. A row's are those of its label and the two sides. */
    SMALL_ROW = 28,
    FOOTNOTE_ROW = 34,
    LONGEST_SIDE = 24,
    LONGEST_HEADING = 50,
    LONGEST_TITLE = 38,
    VALUE_WIDTH = 5,
};

static void write_fitted(FILE *out, const char *text, int letters)
{
    g_autofree char *fitted = svg_fit(text, letters, NULL);

    write_latex_text(out, fitted);
}

static int letters_of(const char *text)
{
    int letters = 0;

    g_free(svg_fit(text, LONGEST_HEADING, &letters));
    return letters;
}

struct layout {
    const struct comparison *comparison;
    bool wide;       /* Two sides with short names stand side by side. Else each has a line. */
    bool one_metric; /* It heads the domains of a wide table. Else each domain heads its metrics. */
    int row_letters;
};

static const char *label_of(const struct layout *layout, unsigned index)
{
    const struct question *question = comparison_question(layout->comparison, index);

    return layout->one_metric ? question->subject->name : measure_title(question->measure);
}

static const char *heading_of(const struct layout *layout, unsigned index)
{
    const struct question *question = comparison_question(layout->comparison, index);

    if (!layout->wide)
        return text_keep(
            g_strjoin(": ", question->subject->name, measure_title(question->measure), NULL));
    return layout->one_metric ? measure_title(question->measure) : question->subject->name;
}

static bool has_heading(const struct layout *layout, unsigned first, unsigned index)
{
    return index == first || heading_of(layout, index) != heading_of(layout, index - 1);
}

static struct layout lay_out(const struct comparison *comparison)
{
    struct layout layout = {comparison, .one_metric = comparison_prints_one_metric(comparison)};

    for (guint i = 0; i < comparison_printed(comparison); i++)
        layout.row_letters = MAX(layout.row_letters, letters_of(label_of(&layout, i)));
    for (guint side = 0; side < comparison->sides->len; side++)
        layout.row_letters += MAX(letters_of(comparison_side(comparison, side)->name), VALUE_WIDTH);
    layout.wide = comparison->sides->len == 2 && layout.row_letters <= FOOTNOTE_ROW;
    return layout;
}

static void write_value(FILE *out, double value)
{
    struct shown shown = show_value(value);

    if (isnan(value))
        fputs(" & --", out);
    else
        fprintf(out, " & %s%s", value < 0 ? "$-$" : "", shown.text + (value < 0));
}

static void write_ratio(FILE *out, const struct finding *finding)
{
    static const char *const marks[] = {[VERDICT_LOWER] = "\\downarrow",
                                        [VERDICT_HIGHER] = "\\uparrow",
                                        [VERDICT_EQUIVALENT] = "=",
                                        [VERDICT_INCONCLUSIVE] = NULL};
    const struct ratio *estimate = &finding->estimate;

    fprintf(out, " & %s & ", isnan(estimate->ratio) ? "--" : show_ratio(estimate->ratio).text);
    if (marks[finding->verdict])
        fprintf(out, "$%s$", marks[finding->verdict]);
    if (isnan(estimate->low))
        fputs(" & --", out);
    else
        fprintf(out, " & %s--%s", show_ratio(estimate->low).text, show_ratio(estimate->high).text);
}

static void write_heading(FILE *out, int columns, const char *text)
{
    fprintf(out, "\\multicolumn{%d}{@{}l@{}}{\\textit{", columns);
    write_fitted(out, text, LONGEST_HEADING);
    fputs("}} \\\\\n", out);
}

static void write_wide_row(const struct layout *layout, unsigned index, FILE *out)
{
    const struct question *question = comparison_question(layout->comparison, index);

    fputs("\\enspace ", out);
    write_latex_text(out, label_of(layout, index));
    for (int s = 0; s < 2; s++)
        write_value(out, measure_shown(question->measure, question->findings->estimate.mean[s]));
    write_ratio(out, question->findings);
    fputs(" \\\\\n", out);
}

static void write_long_rows(const struct comparison *comparison, const struct question *question,
                            FILE *out)
{
    for (guint side = 0; side < comparison->sides->len; side++) {
        fputs("\\enspace ", out);
        write_fitted(out, comparison_side(comparison, side)->name, LONGEST_SIDE);
        write_value(out, comparison_level(comparison, question, side).mean);
        if (side)
            write_ratio(out, question_finding(question, side));
        fputs(" \\\\\n", out);
    }
}

static void write_tabular(const struct layout *layout, unsigned first, unsigned end, FILE *out)
{
    const struct comparison *comparison = layout->comparison;

    fprintf(out,
            "\\begin{tabular}{@{}l*{%d}{@{\\hspace{0.6em}}r}@{\\,}l@{\\enspace}r@{}}\n\\hline\n",
            layout->wide ? 3 : 2);
    for (guint side = 0; layout->wide && side < 2; side++) {
        fputs(" & ", out);
        write_latex_text(out, comparison_side(comparison, side)->name);
    }
    fprintf(out, "%s & Ratio & & 95\\%% CI \\\\\n\\hline\n", layout->wide ? "" : " & Mean");
    for (unsigned i = first; i < end; i++) {
        if (has_heading(layout, first, i))
            write_heading(out, layout->wide ? 6 : 5, heading_of(layout, i));
        if (layout->wide)
            write_wide_row(layout, i, out);
        else
            write_long_rows(comparison, comparison_question(comparison, i), out);
    }
    fputs("\\hline\n\\end{tabular}%\n", out);
}

void write_latex_tabular(const struct comparison *comparison, FILE *out)
{
    struct layout layout = lay_out(comparison);

    write_tabular(&layout, 0, comparison_printed(comparison), out);
}

static void write_label(const struct comparison *comparison, unsigned number, FILE *out)
{
    const struct side *last = comparison_side(comparison, comparison->sides->len - 1);
    g_autofree char *name = g_strdup(comparison->sides->len > 2 && side_experiment(last)->sweep
                                         ? side_experiment(last)->sweep
                                         : last->name);

    fprintf(out, "\\label{tab:%s", g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '-'));
    if (number > 1)
        fprintf(out, ":%u", number);
    fputs("}\n", out);
}

static void write_key(const struct comparison *comparison, FILE *out)
{
    g_autofree char *cpu = cpu_text(comparison);

    fprintf(out,
            "\\par\\smallskip\\footnotesize\\centering\n"
            "$\\downarrow$~lower, $\\uparrow$~higher, $=$~within %g\\%%; unmarked: no verdict.",
            100 * comparison->margin);
    if (comparison_side(comparison, 0)->cpu_brand) {
        fputs("\\\\\nCPU: ", out);
        write_latex_text(out, cpu);
    }
    fputs("\n", out);
}

static void write_float(const struct layout *layout, unsigned first, unsigned end, unsigned number,
                        FILE *out)
{
    g_autofree char *title = title_text(layout->comparison);
    bool is_tight = layout->wide && layout->row_letters > SMALL_ROW;

    fputs("\\begin{table}[htbp]\n\\caption{", out);
    if (number > 1)
        fputs("Continued", out);
    else
        write_latex_text(
            out, letters_of(title) > LONGEST_TITLE ? "Means, and ratios to the baseline" : title);
    fputs(".}\n", out);
    write_label(layout->comparison, number, out);
    fprintf(out, "\\smallskip\\centering\\%s\n", is_tight ? "footnotesize" : "small");
    write_tabular(layout, first, end, out);
    write_key(layout->comparison, out);
    fputs("\\end{table}\n", out);
}

/* As many questions as fit a page, and at least one. */
static unsigned float_end(const struct layout *layout, unsigned first)
{
    unsigned lines = 0, end = first;

    for (; end < comparison_printed(layout->comparison); end++) {
        lines +=
            has_heading(layout, first, end) + (layout->wide ? 1 : layout->comparison->sides->len);
        if (lines > FLOAT_LINES && end > first)
            break;
    }
    return end;
}

void write_latex_floats(const struct comparison *comparison, FILE *out)
{
    g_autofree char *method = method_text(comparison);
    struct layout layout = lay_out(comparison);
    unsigned number = 0;

    for (unsigned first = 0, end; first < comparison_printed(comparison); first = end) {
        end = float_end(&layout, first);
        if (++number % FLOATS_HELD == 0)
            fputs("\\clearpage\n", out);
        write_float(&layout, first, end, number, out);
    }
    fputs("\n% The method, for the text of the paper:\n% ", out);
    write_latex_text(out, method);
    putc('\n', out);
}
