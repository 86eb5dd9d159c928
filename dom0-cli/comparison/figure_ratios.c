/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ratios with their intervals, a line each, on one logarithmic axis. */
#include <math.h>

#include "base/text.h"
#include "comparison/figure.h"
#include "comparison/wording.h"
#include "render/svg.h"

#define WIDEST_RATIO 100.0

enum {
    MOST_LINES = 48,
    INDENT = 12,
    RATIO_WIDTH = 38,
};

struct forest {
    const struct comparison *comparison;
    struct chart *chart;
    GPtrArray *questions;
    enum {
        LINES_OF_SIDES,   /* Under each question. */
        LINES_OF_METRICS, /* Under each domain. */
        LINES_OF_DOMAINS, /* Under the one metric. */
    } lines;
    struct axis axis;
};

static const char *line_label(const struct forest *forest, const struct finding *finding)
{
    if (forest->lines == LINES_OF_SIDES)
        return comparison_side(forest->comparison, finding->side)->name;
    if (forest->lines == LINES_OF_DOMAINS)
        return finding->question->subject->name;
    return finding->question->measure->label;
}

static const char *heading_of(const struct forest *forest, guint index)
{
    const struct question *question = forest->questions->pdata[index];

    if (forest->lines == LINES_OF_SIDES)
        return text_keep(g_strjoin(": ", question->subject->name, question->measure->label, NULL));
    return forest->lines == LINES_OF_DOMAINS ? question->measure->label : question->subject->name;
}

static bool has_heading(const struct forest *forest, guint index)
{
    return !index || heading_of(forest, index) != heading_of(forest, index - 1);
}

/* The axis holds the margin and the ratios. One wide interval must not squeeze all the others. */
static void lay_out(struct forest *forest)
{
    double margin = log1p(forest->comparison->margin), labels = 0;
    struct extent ratios = {-2 * margin, 2 * margin}, ends = ratios;

    for (guint i = 0; i < forest->questions->len; i++)
        for (guint side = 1; side < forest->comparison->sides->len; side++) {
            const struct finding *finding = question_finding(forest->questions->pdata[i], side);

            labels = fmax(labels, chart_text_width(line_label(forest, finding)));
            if (finding->estimate.ratio > 0) {
                extent_add(&ratios, log(finding->estimate.ratio));
                extent_add(&ends, log(finding->estimate.low));
                extent_add(&ends, log(finding->estimate.high));
            }
        }

    double low = fmax(ratios.least, -log(WIDEST_RATIO)),
           high = fmin(ratios.most, log(WIDEST_RATIO));
    double width = high - low;

    forest->axis = (struct axis){
        .low = exp(CLAMP(ends.least, low - width / 2, low) - width / 20),
        .high = exp(CLAMP(ends.most, high, high + width / 2) + width / 20),
        .logarithmic = true,
        .from = INDENT + fmin(labels, CHART_WIDTH * 0.4) + CHART_EDGE,
        .to = CHART_WIDTH - CHART_EDGE - RATIO_WIDTH,
    };
}

static void draw_background(const struct forest *forest, double top, double bottom)
{
    const struct axis *axis = &forest->axis;
    double margin = 1 + forest->comparison->margin;

    fprintf(forest->chart->out, "<path d=\"M%.1f %.1fH%.1fV%.1fH%.1fz\" fill=\"#e6e6e6\"/>\n",
            axis_at(axis, 1 / margin), top, axis_at(axis, margin), bottom,
            axis_at(axis, 1 / margin));
    chart_x_axis(forest->chart, axis, top, bottom);
    chart_line(forest->chart, STROKE_INK, axis_at(axis, 1), top, axis_at(axis, 1), bottom);
}

/* With no interval the ratio could be anywhere, so a dotted line runs across the whole axis. */
static void draw_estimate(const struct forest *forest, const struct finding *finding, double y)
{
    const struct ratio *estimate = &finding->estimate;
    const struct axis *axis = &forest->axis;
    bool settled = finding->verdict != VERDICT_NONE && finding->verdict != VERDICT_INCONCLUSIVE;

    if (isnan(estimate->low))
        fprintf(forest->chart->out,
                "<path d=\"M%.1f %.1fH%.1f\" stroke=\"#555\" stroke-dasharray=\"1 2\"/>\n",
                axis->from, y, axis->to);
    else
        chart_interval(forest->chart, 0, axis, false, y, estimate->low, estimate->high);
    if (axis_holds(axis, estimate->ratio))
        chart_marker(forest->chart, 0, settled, axis_at(axis, estimate->ratio), y);
}

static void draw_line(const struct forest *forest, const struct finding *finding)
{
    struct chart *chart = forest->chart;
    double y = chart->y + CHART_LINE / 2.0;
    g_autofree char *verdict = verdict_text(forest->comparison, finding);

    fputs("<g>", chart->out);
    svg_element(chart->out, "title", verdict, "%s", "");
    chart_text(chart, INDENT, y, 0, forest->axis.from - INDENT, line_label(forest, finding));
    draw_estimate(forest, finding, y);
    chart_text(chart, CHART_WIDTH - CHART_EDGE, y, TEXT_END, CHART_WIDTH,
               show_ratio(finding->estimate.ratio).text);
    fputs("</g>\n", chart->out);
    chart->y += CHART_LINE;
}

static void draw_key(const struct forest *forest, bool any_unbounded)
{
    const struct comparison *comparison = forest->comparison;
    struct chart *chart = forest->chart;
    g_autofree char *title = title_text(comparison);
    g_autofree char *ratio = g_strconcat("Ratio to ", comparison_side(comparison, 0)->name, NULL);
    g_autofree char *key =
        g_strdup_printf("Bars: 95%% intervals. Band: within %g%%. Hollow: no verdict.%s",
                        100 * comparison->margin, any_unbounded ? " Dotted: no interval." : "");

    chart->y += CHART_LINE + CHART_EDGE;
    chart_text(chart, CHART_WIDTH / 2.0, chart->y + CHART_LINE / 2.0, TEXT_MIDDLE,
               CHART_WIDTH - 2 * CHART_EDGE, forest->lines == LINES_OF_SIDES ? ratio : title);
    chart->y += CHART_LINE + CHART_EDGE;
    chart_caption(chart, key);
}

int draw_ratios(struct drawing *drawing)
{
    unsigned sides = drawing->comparison->sides->len;
    g_autoptr(GPtrArray) questions = drawing_questions(drawing, MOST_LINES / sides);
    struct forest forest = {drawing->comparison, &drawing->chart, questions,
                            .lines = LINES_OF_METRICS};
    bool any_unbounded = false;

    if (sides > 2)
        forest.lines = LINES_OF_SIDES;
    else if (comparison_prints_one_metric(drawing->comparison))
        forest.lines = LINES_OF_DOMAINS;
    lay_out(&forest);

    unsigned lines = questions->len * (sides - 1);

    for (guint i = 0; i < questions->len; i++)
        lines += has_heading(&forest, i);
    draw_background(&forest, forest.chart->y, forest.chart->y + lines * CHART_LINE);
    for (guint i = 0; i < questions->len; i++) {
        const struct question *question = questions->pdata[i];

        if (has_heading(&forest, i))
            chart_heading(forest.chart, heading_of(&forest, i));
        for (guint side = 1; side < sides; side++) {
            draw_line(&forest, question_finding(question, side));
            any_unbounded |= isnan(question_finding(question, side)->estimate.low);
        }
    }
    draw_key(&forest, any_unbounded);
    return 0;
}
