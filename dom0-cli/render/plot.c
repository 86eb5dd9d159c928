/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/plot.h"

#include <math.h>

#include "base/units.h"
#include "render/escape.h"
#include "render/svg.h"

enum {
    WIDTH = 900,
    HEIGHT = 320,
    LEFT = 64,
    RIGHT = WIDTH - 24,
    TOP = 32,
    BOTTOM = HEIGHT - 32,

    PANEL_WIDTH = 300,
    PANEL_LEFT = 46,
    PANEL_RIGHT = PANEL_WIDTH - 6,
    PANEL_TITLE = 20,
    SERIES_HEIGHT = 48,
    SERIES_PITCH = SERIES_HEIGHT + 26,
    TITLE_LETTERS = 36,
};

const char plot_style[] = "svg text{font-size:12px;fill:var(--muted)}\n"
                          ".grid{stroke:var(--line)}\n"
                          ".panels{display:flex;flex-wrap:wrap;gap:1rem}\n";

/* 1, 2 or 5 times a power of ten, for four to ten ticks. */
static double tick_step(double range)
{
    double power = pow(10, floor(log10(range / 4))), steps = range / power;

    return power * (steps <= 8 ? 1 : steps <= 16 ? 2 : 5);
}

static double y_of(double value, double top)
{
    return BOTTOM - value / top * (BOTTOM - TOP);
}

static void write_label(FILE *out, double x, double y, const char *anchor, const char *text)
{
    svg_element(out, "text", text, " x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\"", x, y, anchor);
    putc('\n', out);
}

static struct shown show_tick(double value)
{
    struct shown shown = show_scaled(value);

    if (value < 1000)
        snprintf(shown.text, sizeof(shown.text), "%g", value);
    return shown;
}

/* Opens the plot with a vertical axis that reaches `highest`, and returns the axis's top value. */
static double begin_plot(FILE *out, const char *quantity, double highest)
{
    double step = tick_step(highest > 0 ? highest : 1);
    int ticks = fmax(ceil(highest / step), 1);

    fprintf(out, "<svg width=\"%d\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"", WIDTH, WIDTH,
            HEIGHT);
    write_html_text(out, quantity);
    fputs("\">\n", out);
    write_label(out, 0, TOP - 18, "start", quantity);
    for (int i = 0; i <= ticks; i++) {
        double y = y_of(i, ticks);

        fprintf(out, "<path class=\"grid\" d=\"M%d %.1fH%d\"/>\n", LEFT, y, RIGHT);
        write_label(out, LEFT - 8, y + 4, "end", show_tick(i * step).text);
    }
    return ticks * step;
}

static double x_of(double time, const double *edges, size_t steps)
{
    return PANEL_LEFT + (time - edges[0]) / (edges[steps] - edges[0]) * (PANEL_RIGHT - PANEL_LEFT);
}

static void plot_series(FILE *out, const struct series *series, const double *edges, size_t steps,
                        int bottom, const char *colour)
{
    double highest = 0;

    for (size_t i = 0; i < steps; i++)
        highest = fmax(highest, series->values[i]);
    write_label(out, PANEL_LEFT, bottom - SERIES_HEIGHT - 6, "start", series->label);
    write_label(out, PANEL_LEFT - 4, bottom - SERIES_HEIGHT + 4, "end", series->show(highest).text);
    write_label(out, PANEL_LEFT - 4, bottom + 2, "end", "0");
    fprintf(out, "<path class=\"grid\" d=\"M%d %dH%dM%d %dH%d\"/>\n", PANEL_LEFT, bottom,
            PANEL_RIGHT, PANEL_LEFT, bottom - SERIES_HEIGHT, PANEL_RIGHT);
    fprintf(out, "<path fill=\"none\" stroke-width=\"1.5\" stroke=\"%s\" d=\"", colour);
    for (size_t i = 0; i < steps; i++) {
        double y = bottom - (highest > 0 ? series->values[i] / highest * SERIES_HEIGHT : 0);

        if (isnan(series->values[i]))
            continue;
        if (!i || isnan(series->values[i - 1]))
            fprintf(out, "M%.0f %.0f", x_of(edges[i], edges, steps), y);
        fprintf(out, "V%.0fH%.0f", y, x_of(edges[i + 1], edges, steps));
    }
    fputs("\"/>\n", out);
}

void plot_panel(FILE *out, const char *title, const double *edges, size_t steps,
                const struct series *series, size_t count)
{
    g_autofree char *fitted = svg_fit(title, TITLE_LETTERS, NULL);
    g_autofree char *start = g_strdup_printf("%.4g s", edges[0]);
    g_autofree char *end = g_strdup_printf("%.4g s", edges[steps]);
    int bottom = PANEL_TITLE + count * SERIES_PITCH - 4;

    fprintf(out, "<svg width=\"%d\" viewBox=\"0 0 %d %d\" role=\"img\">", PANEL_WIDTH, PANEL_WIDTH,
            bottom + 20);
    svg_element(out, "text", fitted, " y=\"14\" style=\"font-weight:bold;fill:var(--text)\"");
    for (size_t i = 0; i < count; i++)
        plot_series(out, &series[i], edges, steps, bottom - (count - 1 - i) * SERIES_PITCH,
                    svg_colours[i]);
    write_label(out, PANEL_LEFT, bottom + 15, "start", start);
    write_label(out, PANEL_RIGHT, bottom + 15, "end", end);
    fputs("</svg>\n", out);
}

void plot_bars(FILE *out, const char *quantity, const char *const *labels, const double *values,
               size_t count)
{
    double highest = 0, pitch = (double)(RIGHT - LEFT) / count;

    for (size_t i = 0; i < count; i++)
        highest = fmax(highest, values[i]);

    double top = begin_plot(out, quantity, highest);

    for (size_t i = 0; i < count; i++) {
        double middle = LEFT + (i + 0.5) * pitch, y = y_of(fmax(values[i], 0), top);

        write_label(out, middle, BOTTOM + 20, "middle", labels[i]);
        write_label(out, middle, y - 5, "middle", show_fixed(values[i], 2).text);
        fprintf(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>\n",
                middle - pitch / 3, y, pitch * 2 / 3, BOTTOM - y, svg_colours[0]);
    }
    fputs("</svg>\n", out);
}
