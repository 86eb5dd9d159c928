/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/chart.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "render/svg.h"

#define INK "#000"
#define WIDEST_LINEAR 15 /* The largest value over the least. */

enum {
    MAX_TICKS = 12,
    X_TICK_SPACING = 32,
    Y_TICK_SPACING = 14,
    KEY_WIDTH = 26,
};

/* Markers are paths from their middle. The first, a circle, is an element of its own. */
static const struct {
    unsigned colour;
    const char *dashes, *marker;
} styles[CHART_STYLES] = {
    {0, "none", NULL},
    {1, "5 3", "m-2.7-2.7h5.4v5.4h-5.4z"},
    {2, "1.5 2.5", "m0-3.8l3.6 6.4h-7.2z"},
    {6, "7 2.5 1.5 2.5", "m0-3.9l3.9 3.9l-3.9 3.9l-3.9-3.9z"},
    {3, "10 3", "m0 3.8l3.6-6.4h-7.2z"},
    {7, "3 2", "m-1.2-3.6h2.4v2.4h2.4v2.4h-2.4v2.4h-2.4v-2.4h-2.4v-2.4h2.4z"},
};

static const char *colour_of(unsigned style)
{
    return svg_colours[styles[style].colour];
}

void chart_begin(struct chart *chart)
{
    chart->out = open_memstream(&chart->body, &chart->size);
    chart->y = CHART_EDGE;
}

void chart_end(struct chart *chart, const char *title, FILE *out)
{
    int height = ceil(chart->y) + CHART_EDGE;

    fclose(chart->out);
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" font-family=\"Helvetica, Arial, sans-serif\" font-size=\"11\" "
            "role=\"img\">\n",
            CHART_WIDTH, height, CHART_WIDTH, height);
    svg_element(out, "title", title, "%s", "");
    fprintf(out, "\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n",
            chart->body);
    free(chart->body);
}

void chart_discard(struct chart *chart)
{
    fclose(chart->out);
    free(chart->body);
}

void chart_text(struct chart *chart, double x, double y, unsigned style, double room,
                const char *text)
{
    static const char *const anchors[] = {"start", [TEXT_MIDDLE] = "middle", [TEXT_END] = "end"};
    g_autofree char *fitted = svg_fit(text, MAX(room / CHART_LETTER, 5), NULL);
    g_autofree char *turn = g_strdup_printf(" transform=\"rotate(-90 %.1f %.1f)\"", x, y);

    svg_element(chart->out, "text", fitted, " x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\"%s%s%s", x,
                y + 3.7, anchors[style & (TEXT_MIDDLE | TEXT_END)],
                style & TEXT_BOLD ? " font-weight=\"bold\"" : "",
                style & TEXT_SMALL ? " font-size=\"10\"" : "", style & TEXT_UPWARD ? turn : "");
    putc('\n', chart->out);
}

double chart_text_width(const char *text)
{
    int letters = 0;

    g_free(svg_fit(text, CHART_WIDTH / CHART_LETTER, &letters));
    return letters * CHART_LETTER;
}

void chart_heading(struct chart *chart, const char *text)
{
    chart_text(chart, CHART_EDGE, chart->y + CHART_LINE / 2.0, TEXT_BOLD,
               CHART_WIDTH - 4 * CHART_EDGE, text);
    chart->y += CHART_LINE;
}

void chart_caption(struct chart *chart, const char *text)
{
    enum {
        LETTERS = 62
    };
    g_auto(GStrv) words = g_strsplit(text, " ", -1);

    for (char **word = words; *word;) {
        g_autoptr(GString) line = g_string_new(*word++);

        while (*word && line->len + strlen(*word) < LETTERS)
            g_string_append_printf(line, " %s", *word++);
        chart_text(chart, CHART_EDGE, chart->y + CHART_LINE / 2.0, TEXT_SMALL, 2 * CHART_WIDTH,
                   line->str);
        chart->y += CHART_LINE - 2;
    }
}

void extent_add(struct extent *extent, double value)
{
    extent->least = fmin(extent->least, value);
    extent->most = fmax(extent->most, value);
}

struct axis axis_around(struct extent extent, double from, double to)
{
    if (extent.least > extent.most)
        extent = (struct extent){0, 1};
    if (extent.least > 0 && extent.most > WIDEST_LINEAR * extent.least) {
        double spare = pow(extent.most / extent.least, 0.07);

        return (struct axis){extent.least / spare, extent.most * spare, true, from, to};
    }

    /* Equal values need some width too. */
    double spare = fmax(0.07 * (extent.most - extent.least), 0.005 * fabs(extent.most)) ?: 1;

    return (struct axis){extent.least - spare, extent.most + spare, false, from, to};
}

struct axis axis_from_zero(struct extent extent, double from, double to)
{
    struct axis axis = axis_around(extent, from, to);

    if (axis.logarithmic)
        return axis;
    extent_add(&extent, 0);
    axis = axis_around(extent, from, to);
    if (extent.least == 0)
        axis.low = 0;
    return axis;
}

void axis_lengthen(struct axis *axis, double to)
{
    double factor = (to - axis->from) / (axis->to - axis->from);

    if (axis->logarithmic)
        axis->high = axis->low * pow(axis->high / axis->low, factor);
    else
        axis->high = axis->low + (axis->high - axis->low) * factor;
    axis->to = to;
}

bool axis_holds(const struct axis *axis, double value)
{
    return value >= axis->low && value <= axis->high;
}

double axis_at(const struct axis *axis, double value)
{
    double held = CLAMP(value, axis->low, axis->high);
    double share = axis->logarithmic ? log(held / axis->low) / log(axis->high / axis->low)
                                     : (held - axis->low) / (axis->high - axis->low);

    return axis->from + share * (axis->to - axis->from);
}

struct ticks {
    double values[MAX_TICKS];
    unsigned count;
};

/* Leaves it out if it is off the axis or too near another. */
static void add_tick(struct ticks *ticks, const struct axis *axis, double spacing, double value)
{
    if (!axis_holds(axis, value) || ticks->count == MAX_TICKS)
        return;
    for (unsigned i = 0; i < ticks->count; i++)
        if (fabs(axis_at(axis, value) - axis_at(axis, ticks->values[i])) < spacing)
            return;
    ticks->values[ticks->count++] = value;
}

/* In each decade, 1, 2 and 5 if there is room; else 1 and 3; else 1. */
static struct ticks decade_ticks(const struct axis *axis, double spacing)
{
    static const double patterns[][3] = {{1, 2, 5}, {1, 3}, {1}};
    double decade = fabs(axis->to - axis->from) / log10(axis->high / axis->low);
    const double *pattern = patterns[(decade * log10(2) < spacing) + (decade * log10(3) < spacing)];
    struct ticks ticks = {0};

    add_tick(&ticks, axis, spacing, 1);
    for (int power = floor(log10(axis->low)); power < log10(axis->high); power++)
        for (int i = 0; i < 3 && pattern[i]; i++)
            add_tick(&ticks, axis, spacing, pattern[i] * pow(10, power));
    return ticks;
}

static struct ticks ticks_of(const struct axis *axis, double spacing)
{
    if (axis->logarithmic && axis->high > 4 * axis->low)
        return decade_ticks(axis, spacing);

    struct ticks ticks = {0};
    double least = (axis->high - axis->low) * spacing / fabs(axis->to - axis->from);
    double step = pow(10, ceil(log10(least)));

    if (step / 5 >= least)
        step /= 5;
    else if (step / 2 >= least)
        step /= 2;
    if (axis->logarithmic)
        add_tick(&ticks, axis, spacing, 1);
    for (int i = 0; i < MAX_TICKS; i++)
        add_tick(&ticks, axis, 0.75 * spacing, (ceil(axis->low / step) + i) * step);
    return ticks;
}

static struct shown show_tick(double value)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    struct shown shown;
    unsigned prefix = 0;

    for (; fabs(value) >= (prefix ? 1000 : 10000) && prefix + 1 < G_N_ELEMENTS(prefixes); prefix++)
        value /= 1000;
    snprintf(shown.text, sizeof(shown.text), "%g%s", value + 0.0, prefixes[prefix]);
    return shown;
}

void chart_x_axis(struct chart *chart, const struct axis *axis, double top, double bottom)
{
    struct ticks ticks = ticks_of(axis, X_TICK_SPACING);

    for (unsigned i = 0; i < ticks.count; i++) {
        double x = axis_at(axis, ticks.values[i]);

        chart_line(chart, STROKE_GRID, x, top, x, bottom);
        chart_line(chart, STROKE_INK, x, bottom, x, bottom + 3);
        chart_text(chart, x, bottom + 10, TEXT_MIDDLE | TEXT_SMALL, CHART_WIDTH,
                   show_tick(ticks.values[i]).text);
    }
    chart_line(chart, STROKE_INK, axis->from, bottom, axis->to, bottom);
}

void chart_y_axis(struct chart *chart, const struct axis *axis, double left, double right)
{
    struct ticks ticks = ticks_of(axis, Y_TICK_SPACING);

    for (unsigned i = 0; i < ticks.count; i++) {
        double y = axis_at(axis, ticks.values[i]);

        if (ticks.values[i] > axis->low)
            chart_line(chart, STROKE_GRID, left, y, right, y);
        chart_line(chart, STROKE_INK, left - 3, y, left, y);
        chart_text(chart, left - 5, y, TEXT_END | TEXT_SMALL, CHART_WIDTH,
                   show_tick(ticks.values[i]).text);
    }
    chart_line(chart, STROKE_INK, left, axis->from, left, axis->to);
}

void chart_line(struct chart *chart, int stroke, double x1, double y1, double x2, double y2)
{
    fprintf(chart->out, "<path d=\"M%.1f %.1fL%.1f %.1f\" ", x1, y1, x2, y2);
    if (stroke < 0)
        fprintf(chart->out, "stroke=\"%s\" stroke-width=\"0.7\"/>\n",
                stroke == STROKE_INK ? INK : "#d4d4d4");
    else
        fprintf(chart->out, "stroke=\"%s\" stroke-width=\"1.2\" stroke-dasharray=\"%s\"/>\n",
                colour_of(stroke), styles[stroke].dashes);
}

void chart_marker(struct chart *chart, unsigned style, bool filled, double x, double y)
{
    if (styles[style].marker)
        fprintf(chart->out, "<path d=\"M%.1f %.1f%s\"", x, y, styles[style].marker);
    else
        fprintf(chart->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.6\"", x, y);
    fprintf(chart->out, " stroke=\"%s\" fill=\"%s\"/>\n", colour_of(style),
            filled ? colour_of(style) : "#fff");
}

static void write_point(FILE *out, char command, bool upright, double along, double across)
{
    fprintf(out, "%c%.1f %.1f", command, upright ? across : along, upright ? along : across);
}

static void write_end(FILE *out, const struct axis *axis, bool upright, double across, double value)
{
    double at = axis_at(axis, value), middle = (axis->from + axis->to) / 2;
    double sides = axis_holds(axis, value) ? at : at + copysign(4, middle - at);

    write_point(out, 'M', upright, sides, across - 4);
    write_point(out, 'L', upright, at, across);
    write_point(out, 'L', upright, sides, across + 4);
}

void chart_interval(struct chart *chart, unsigned style, const struct axis *axis, bool upright,
                    double across, double low, double high)
{
    fprintf(chart->out, "<path fill=\"none\" stroke=\"%s\" d=\"", colour_of(style));
    write_point(chart->out, 'M', upright, axis_at(axis, low), across);
    write_point(chart->out, 'L', upright, axis_at(axis, high), across);
    write_end(chart->out, axis, upright, across, low);
    write_end(chart->out, axis, upright, across, high);
    fputs("\"/>\n", chart->out);
}

void chart_legend(struct chart *chart, const char *const *labels, unsigned count)
{
    double x = CHART_EDGE;

    for (unsigned i = 0; i < count; i++) {
        double width = KEY_WIDTH + CHART_EDGE + chart_text_width(labels[i]);

        if (i && x + width > CHART_WIDTH) {
            x = CHART_EDGE;
            chart->y += CHART_LINE;
        }

        double y = chart->y + CHART_LINE / 2.0;

        chart_line(chart, i, x, y, x + KEY_WIDTH, y);
        chart_marker(chart, i, true, x + KEY_WIDTH / 2.0, y);
        chart_text(chart, x + KEY_WIDTH + CHART_EDGE, y, 0, CHART_WIDTH - 2 * KEY_WIDTH, labels[i]);
        x += width + 2 * CHART_EDGE;
    }
    chart->y += CHART_LINE;
}
