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
    BOTTOM = HEIGHT - 32
};

const char plot_style[] = "svg text{font-size:12px;fill:var(--muted)}\n"
                          ".grid{stroke:var(--line)}\n"
                          ".legend{display:flex;flex-wrap:wrap;gap:.2rem 1.2rem;font-size:14px}\n"
                          ".legend i{display:inline-block;width:1.1rem;height:.3rem;"
                          "margin-right:.4rem;vertical-align:middle}\n";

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
    return LEFT + (time - edges[0]) / (edges[steps] - edges[0]) * (RIGHT - LEFT);
}

static void write_time_axis(FILE *out, const double *edges, size_t steps)
{
    double step = tick_step(edges[steps] - edges[0]), first = ceil(edges[0] / step);

    for (int i = 0; i < 12 && (first + i) * step <= edges[steps]; i++) {
        char text[32];

        snprintf(text, sizeof(text), "%.9g s", (first + i) * step);
        write_label(out, x_of((first + i) * step, edges, steps), BOTTOM + 20, "middle", text);
    }
}

void plot_steps(FILE *out, const char *quantity, const double *edges, size_t steps,
                const struct plot_line *lines, size_t line_count)
{
    double highest = 0;

    for (size_t line = 0; line < line_count; line++)
        for (size_t i = 0; i < steps; i++)
            highest = fmax(highest, lines[line].values[i]);

    double top = begin_plot(out, quantity, highest);

    write_time_axis(out, edges, steps);
    for (size_t line = line_count; line--;) {
        fprintf(out, "<path fill=\"none\" stroke-width=\"2\" stroke=\"%s\" d=\"M%d ",
                svg_colours[line], LEFT);
        for (size_t i = 0; i < steps; i++)
            fprintf(out, "%s%.1fH%.1f", i ? "V" : "", y_of(lines[line].values[i], top),
                    x_of(edges[i + 1], edges, steps));
        fputs("\"><title>", out);
        write_html_text(out, lines[line].label);
        fputs("</title></path>\n", out);
    }
    fputs("</svg>\n<div class=\"legend\">\n", out);
    for (size_t line = 0; line < line_count; line++) {
        fprintf(out, "<span><i style=\"background:%s\"></i>", svg_colours[line]);
        write_html_text(out, lines[line].label);
        fputs("</span>\n", out);
    }
    fputs("</div>\n", out);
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
