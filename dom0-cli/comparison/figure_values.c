/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The values themselves: a panel for each question, a line for each side, a point for each run. */
#include <math.h>

#include "comparison/figure.h"

enum {
    MOST_LINES = 36,
    PANEL_LINES = 2, /* For the heading and the axis. */
    SIDE_HEIGHT = 20,
    INDENT = 12,
};

static struct axis axis_of(const struct comparison *comparison, const struct question *question)
{
    struct extent extent = NO_EXTENT;

    for (guint side = 0; side < comparison->sides->len; side++) {
        g_autoptr(GArray) values = comparison_values(comparison, question, side);

        array_foreach (const struct observation, seen, values)
            extent_add(&extent, measure_shown(question->measure, seen->value));
        extent_add_level(&extent, comparison_level(comparison, question, side));
    }
    return axis_around(extent, INDENT + sides_width(comparison) + CHART_EDGE,
                       CHART_WIDTH - 3 * CHART_EDGE);
}

/* The runs lie above the mean, at three heights so that equal ones do not hide each other. */
static void draw_side(struct drawing *drawing, const struct question *question, unsigned side,
                      const struct axis *axis)
{
    struct chart *chart = &drawing->chart;
    g_autoptr(GArray) values = comparison_values(drawing->comparison, question, side);
    struct level level = comparison_level(drawing->comparison, question, side);

    chart_text(chart, INDENT, chart->y + SIDE_HEIGHT / 2.0, 0, axis->from - INDENT,
               comparison_side(drawing->comparison, side)->name);
    for (guint i = 0; i < values->len; i++) {
        double value =
            measure_shown(question->measure, g_array_index(values, struct observation, i).value);

        fprintf(chart->out,
                "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"1.6\" fill=\"none\" stroke=\"#333\" "
                "stroke-width=\"0.7\"/>\n",
                axis_at(axis, value), chart->y + 4 + 2 * (i % 3));
    }
    if (!isnan(level.low)) {
        chart_interval(chart, 0, axis, false, chart->y + 14, level.low, level.high);
        chart_marker(chart, 0, true, axis_at(axis, level.mean), chart->y + 14);
    }
    chart->y += SIDE_HEIGHT;
}

int draw_values(struct drawing *drawing)
{
    unsigned sides = drawing->comparison->sides->len;
    g_autoptr(GPtrArray) questions = drawing_questions(drawing, MOST_LINES / (sides + PANEL_LINES));
    struct chart *chart = &drawing->chart;

    for (guint i = 0; i < questions->len; i++) {
        struct axis axis = axis_of(drawing->comparison, questions->pdata[i]);
        g_autofree char *heading = question_heading(questions->pdata[i]);

        chart_heading(chart, heading);
        chart_x_axis(chart, &axis, chart->y, chart->y + sides * SIDE_HEIGHT);
        for (guint side = 0; side < sides; side++)
            draw_side(drawing, questions->pdata[i], side, &axis);
        chart->y += CHART_LINE + 2 * CHART_EDGE;
    }
    chart_caption(chart, "Rings: the runs. Dots: their means, with 95% intervals.");
    return 0;
}
