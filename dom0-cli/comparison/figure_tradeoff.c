/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Misses against latency: a panel for each domain, with a point for each side. */
#include <math.h>

#include "base/fail.h"
#include "comparison/figure.h"

enum {
    MOST_PANELS = 3,
    MOST_CANDIDATES = 24,
    PANEL_HEIGHT = 140,
    LEFT = 50,
    RIGHT = CHART_WIDTH - 12,
    LONGEST_LABEL = 110,
    LABEL_ROOM = 34, /* Beyond the last point. */
};

struct point {
    struct level latency, misses;
    double x, y;
    const char *sweep, *name;
};

struct box {
    double left, right, y;
};

static bool overlaps(const GArray *boxes, struct box box)
{
    array_foreach (const struct box, other, boxes)
        if (box.left < other->right && other->left < box.right && fabs(box.y - other->y) < 9)
            return true;
    return false;
}

/* Beside its point if there is room, and else further off, with a line to it. */
static void draw_label(struct chart *chart, GArray *boxes, const struct point *point, double top)
{
    static const int rises[] = {-9, 9, -20, 20, -31, 31, -42, 42, -53, 53};
    double width = fmin(chart_text_width(point->name), LONGEST_LABEL);

    for (unsigned i = 0; i < 2 * G_N_ELEMENTS(rises); i++) {
        double left = i % 2 ? point->x - 6 - width : point->x + 6;
        struct box box = {left, left + width, point->y + (i % 2 ? -rises[i / 2] : rises[i / 2])};

        if (box.left < LEFT + 2 || box.right > CHART_WIDTH || box.y < top ||
            box.y > top + PANEL_HEIGHT - 6 || overlaps(boxes, box))
            continue;
        if (i >= 4)
            chart_line(chart, STROKE_INK, point->x, point->y, i % 2 ? box.right + 1 : left - 1,
                       box.y);
        chart_text(chart, i % 2 ? box.right : left, box.y, TEXT_SMALL | (i % 2 ? TEXT_END : 0),
                   LONGEST_LABEL, point->name);
        g_array_append_val(boxes, box);
        return;
    }
}

static void draw_points(struct chart *chart, GArray *points, const struct axis *x,
                        const struct axis *y)
{
    g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(struct box));
    const struct point *last = NULL;

    array_foreach (struct point, point, points) {
        point->x = axis_at(x, point->latency.mean);
        point->y = axis_at(y, point->misses.mean);
        if (last && last->sweep && last->sweep == point->sweep)
            chart_line(chart, 2, last->x, last->y, point->x, point->y);
        last = point;
    }
    array_foreach (const struct point, point, points) {
        bool bounded = !isnan(point->latency.low) && !isnan(point->misses.low);
        struct box box = {point->x - 4, point->x + 4, point->y};

        if (bounded) {
            chart_interval(chart, 0, x, false, point->y, point->latency.low, point->latency.high);
            chart_interval(chart, 0, y, true, point->x, point->misses.low, point->misses.high);
        }
        chart_marker(chart, 0, bounded, point->x, point->y);
        g_array_append_val(boxes, box);
    }
    array_foreach (const struct point, point, points)
        draw_label(chart, boxes, point, y->to);
}

static void draw_panel(struct drawing *drawing, const struct question *misses,
                       const struct question *latency)
{
    const struct comparison *comparison = drawing->comparison;
    struct chart *chart = &drawing->chart;
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(struct point));
    struct extent across = NO_EXTENT, up = NO_EXTENT;

    for (guint i = 0; i < comparison->sides->len; i++) {
        const struct side *side = comparison_side(comparison, i);
        struct point point = {comparison_level(comparison, latency, i),
                              comparison_level(comparison, misses, i),
                              .sweep = side_experiment(side)->sweep, .name = side->name};

        if (isnan(point.latency.mean) || isnan(point.misses.mean))
            continue;
        extent_add_level(&across, point.latency);
        extent_add_level(&up, point.misses);
        g_array_append_val(points, point);
    }
    chart_heading(chart, misses->subject->name);

    double top = chart->y + CHART_EDGE, bottom = top + PANEL_HEIGHT;
    struct axis x = axis_from_zero(across, LEFT, RIGHT - LABEL_ROOM),
                y = axis_from_zero(up, bottom, top);

    axis_lengthen(&x, RIGHT);

    chart_text(chart, CHART_EDGE + 5, (top + bottom) / 2, TEXT_MIDDLE | TEXT_UPWARD, PANEL_HEIGHT,
               measure_title(misses->measure));
    chart_x_axis(chart, &x, top, bottom);
    chart_y_axis(chart, &y, LEFT, RIGHT);
    chart_text(chart, (LEFT + RIGHT) / 2.0, bottom + 23, TEXT_MIDDLE, RIGHT - LEFT,
               measure_title(latency->measure));
    draw_points(chart, points, &x, &y);
    chart->y = bottom + 2 * CHART_LINE + CHART_EDGE;
}

/* The subject's first, so a primary one if there is one. */
static const struct question *first_question(const struct comparison *comparison,
                                             const struct row_subject *subject, bool of_latency)
{
    for (guint i = 0; i < comparison->questions->len; i++) {
        const struct question *question = comparison_question(comparison, i);
        const struct measure *measure = question->measure;

        if (question->subject == subject &&
            (of_latency ? measure->kind == MEASURE_LATENCY : measure_is_of_misses(measure)))
            return question;
    }
    return NULL;
}

int draw_tradeoff(struct drawing *drawing)
{
    const struct comparison *comparison = drawing->comparison;
    g_autoptr(GPtrArray) printed = drawing_questions(drawing, MOST_CANDIDATES);
    g_autoptr(GHashTable) drawn = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < printed->len; i++) {
        const struct row_subject *subject = ((struct question *)printed->pdata[i])->subject;
        const struct question *misses = first_question(comparison, subject, false);
        const struct question *latency = first_question(comparison, subject, true);

        if (!misses || !latency || g_hash_table_contains(drawn, subject))
            continue;
        if (g_hash_table_size(drawn) == MOST_PANELS) {
            drawing->left_out = true;
            break;
        }
        g_hash_table_add(drawn, (void *)subject);
        draw_panel(drawing, misses, latency);
    }
    if (!g_hash_table_size(drawn))
        return fail("the trade-off needs both the misses and the latency of a domain: if you give "
                    "--metric, include both. Runs from xcmiss 0.1.0 have no latency");
    caption_means(drawing);
    return 0;
}
