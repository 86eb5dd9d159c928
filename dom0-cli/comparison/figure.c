/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/figure.h"

#include <math.h>

#include "comparison/wording.h"
#include "render/svg.h"

/* In pixels. Text is measured generously, since the viewer picks the font. */
enum {
    ROW = 18,
    GROUP_GAP = 8,
    PADDING = 14,
    PLOT_WIDTH = 340,
    TICK_SPACING = 38,
    LETTER = 7,
    BOLD_LETTER = 8,
    LONGEST_NAME = 40, /* Letters. */
    LONGEST_VERDICT = 50,
};

#define WIDEST_RATIO 100.0
#define INK "#1c2330"
#define MUTED "#5b6575"

struct figure {
    const struct comparison *comparison;
    FILE *out;
    int metric_x, plot_x, ratio_x, verdict_x, width;
    double low, high; /* The logarithms of the axis's ends. */
};

static void draw_text(const struct figure *figure, double x, int y, const char *attributes,
                      const char *text, int limit)
{
    g_autofree char *fitted = svg_fit(text, limit, NULL);

    svg_element(figure->out, "text", fitted, " x=\"%.1f\" y=\"%d\"%s", x, y + 4, attributes);
    putc('\n', figure->out);
}

static void lay_out_columns(struct figure *figure)
{
    int domain = 0, metric = 0, ratio = 0, verdict = 0;

    for (guint i = 0; i < figure->comparison->findings->len; i++) {
        const struct finding *finding = comparison_finding(figure->comparison, i);
        g_autofree char *words = verdict_text(figure->comparison, finding);

        g_free(svg_fit(finding->domain, LONGEST_NAME, &domain));
        g_free(svg_fit(finding->measure.label, LONGEST_NAME, &metric));
        g_free(svg_fit(show_ratio(finding->estimate.ratio).text, LONGEST_NAME, &ratio));
        g_free(svg_fit(words, LONGEST_VERDICT, &verdict));
    }
    figure->metric_x = 2 * PADDING + domain * BOLD_LETTER;
    figure->plot_x = figure->metric_x + metric * LETTER + PADDING;
    figure->ratio_x = figure->plot_x + PLOT_WIDTH + PADDING + ratio * LETTER;
    figure->verdict_x = figure->ratio_x + PADDING;
    figure->width = figure->verdict_x + MAX(verdict, 16) * LETTER + PADDING;
}

/* The axis holds the margin and the ratios. One wide interval must not squeeze all the others. */
static void lay_out_axis(struct figure *figure)
{
    double margin = log1p(figure->comparison->margin);
    double low = -2 * margin, high = 2 * margin, lowest = low, highest = high;

    for (guint i = 0; i < figure->comparison->findings->len; i++) {
        const struct ratio *estimate = &comparison_finding(figure->comparison, i)->estimate;

        if (estimate->ratio > 0) {
            low = fmin(low, log(estimate->ratio));
            high = fmax(high, log(estimate->ratio));
            lowest = fmin(lowest, log(estimate->low));
            highest = fmax(highest, log(estimate->high));
        }
    }
    low = fmax(low, -log(WIDEST_RATIO));
    high = fmin(high, log(WIDEST_RATIO));

    double span = high - low;

    figure->low = CLAMP(lowest, low - span / 2, low) - span / 20;
    figure->high = CLAMP(highest, high, high + span / 2) + span / 20;
}

static bool on_axis(const struct figure *figure, double ratio)
{
    return log(ratio) >= figure->low && log(ratio) <= figure->high;
}

static double x_of(const struct figure *figure, double ratio)
{
    double share = (log(ratio) - figure->low) / (figure->high - figure->low);

    return figure->plot_x + PLOT_WIDTH * CLAMP(share, 0, 1);
}

static void draw_axis(const struct figure *figure, int top, int bottom)
{
    /* Roundest first; each is drawn if there is room for it. */
    static const double ticks[] = {1,    10,   0.1,  100,  0.01, 2,    0.5,  5,     0.2,  30,  0.03,
                                   3,    0.3,  1.5,  0.7,  1.2,  0.8,  1.1,  0.9,   0.6,  1.3, 1.05,
                                   0.95, 1.15, 0.85, 1.02, 0.98, 1.01, 0.99, 1.002, 0.998};
    double drawn[G_N_ELEMENTS(ticks)], margin = 1 + figure->comparison->margin;
    unsigned count = 0;

    fprintf(figure->out, "<path d=\"M%.1f %dH%.1fV%dH%.1fz\" fill=\"#e8ebf0\"/>\n",
            x_of(figure, 1 / margin), top, x_of(figure, margin), bottom, x_of(figure, 1 / margin));
    for (unsigned i = 0; i < G_N_ELEMENTS(ticks); i++) {
        double x = x_of(figure, ticks[i]);
        bool room = on_axis(figure, ticks[i]);
        g_autofree char *label = g_strdup_printf("%g", ticks[i]);

        for (unsigned j = 0; j < count; j++)
            room &= fabs(x - drawn[j]) >= TICK_SPACING;
        if (!room)
            continue;
        drawn[count++] = x;
        fprintf(figure->out, "<path d=\"M%.1f %dV%d\" stroke=\"%s\"/>\n", x, top, bottom + 4,
                i ? "#d3d8e0" : INK);
        draw_text(figure, x, bottom + 13, " text-anchor=\"middle\"", label, LONGEST_NAME);
    }
    fprintf(figure->out, "<path d=\"M%d %dh%d\" stroke=\"" INK "\"/>\n", figure->plot_x, bottom,
            PLOT_WIDTH);
}

/* The end of an interval: a tick, or an arrow where it leaves the axis. */
static void draw_end(const struct figure *figure, double ratio, int y)
{
    int inward = ratio < 1 ? 5 : -5;

    if (on_axis(figure, ratio))
        fprintf(figure->out, "M%.1f %dv6", x_of(figure, ratio), y - 3);
    else
        fprintf(figure->out, "M%.1f %dl%d 4l%d 4", x_of(figure, ratio) + inward, y - 4, -inward,
                inward);
}

/* A filled dot shows a verdict in grey print too. */
static void draw_estimate(const struct figure *figure, const struct finding *finding, int y)
{
    const char *const colours[] = {
        [VERDICT_NONE] = MUTED,
        [VERDICT_LOWER] = svg_colours[0],
        [VERDICT_HIGHER] = svg_colours[1],
        [VERDICT_EQUIVALENT] = INK,
        [VERDICT_INCONCLUSIVE] = MUTED,
    };
    const struct ratio *estimate = &finding->estimate;
    const char *colour = colours[finding->verdict];
    bool settled = finding->verdict != VERDICT_NONE && finding->verdict != VERDICT_INCONCLUSIVE;

    if (isnan(estimate->ratio))
        return;
    fprintf(figure->out, "<g stroke=\"%s\" stroke-width=\"1.5\" fill=\"none\"><path d=\"", colour);
    if (!isnan(estimate->low)) {
        fprintf(figure->out, "M%.1f %dH%.1f", x_of(figure, estimate->low), y,
                x_of(figure, estimate->high));
        draw_end(figure, estimate->low, y);
        draw_end(figure, estimate->high, y);
    } else if (!on_axis(figure, estimate->ratio)) {
        draw_end(figure, estimate->ratio, y);
    }
    fputs("\"/>", figure->out);
    if (on_axis(figure, estimate->ratio))
        fprintf(figure->out, "<circle cx=\"%.1f\" cy=\"%d\" r=\"3\" fill=\"%s\"/>",
                x_of(figure, estimate->ratio), y, settled ? colour : "#fff");
    fputs("</g>\n", figure->out);
}

static bool starts_domain(const struct comparison *comparison, unsigned index)
{
    const struct finding *finding = comparison_finding(comparison, index);

    return !index || finding[-1].domain != finding->domain || finding[-1].side != finding->side;
}

static int rows_height(const struct comparison *comparison, unsigned first, unsigned end)
{
    int height = 0;

    for (unsigned i = first; i < end; i++)
        height += ROW + starts_domain(comparison, i) * GROUP_GAP;
    return height;
}

/* The findings of one side. Returns where the next panel begins. */
static int draw_panel(const struct figure *figure, unsigned first, unsigned end, int top)
{
    const struct comparison *comparison = figure->comparison;
    g_autofree char *title = pairing_text(comparison, comparison_finding(comparison, first)->side);
    int y = top + ROW, bottom = y + rows_height(comparison, first, end);

    draw_text(figure, figure->plot_x + PLOT_WIDTH / 2.0, top + ROW / 3,
              " text-anchor=\"middle\" font-weight=\"bold\"", title, 2 * LONGEST_NAME);
    draw_axis(figure, y, bottom);
    y -= GROUP_GAP / 2;
    for (unsigned i = first; i < end; i++, y += ROW) {
        const struct finding *finding = comparison_finding(comparison, i);
        g_autofree char *verdict = verdict_text(comparison, finding);

        if (starts_domain(comparison, i)) {
            y += GROUP_GAP;
            fprintf(figure->out, "<path d=\"M%d %dH%d\" stroke=\"#d3d8e0\"/>\n", PADDING,
                    y - GROUP_GAP / 2, figure->width - PADDING);
            draw_text(figure, PADDING, y + ROW / 2, " font-weight=\"bold\"", finding->domain,
                      LONGEST_NAME);
        }
        draw_text(figure, figure->metric_x, y + ROW / 2, "", finding->measure.label, LONGEST_NAME);
        draw_estimate(figure, finding, y + ROW / 2);
        draw_text(figure, figure->ratio_x, y + ROW / 2, " text-anchor=\"end\"",
                  show_ratio(finding->estimate.ratio).text, LONGEST_NAME);
        draw_text(figure, figure->verdict_x, y + ROW / 2, "", verdict, LONGEST_VERDICT);
    }
    return bottom + 2 * ROW;
}

static void draw_legend(const struct figure *figure, int y)
{
    static const char small[] = " font-size=\"11\" fill=\"" MUTED "\"";
    g_autofree char *cpu = cpu_text(figure->comparison);
    g_autofree char *machine = g_strconcat("CPU: ", cpu, NULL);
    g_autofree char *legend =
        g_strdup_printf("Ratios with 95%% intervals; band: %g%% margin. Verdicts have Holm's "
                        "correction.",
                        100 * figure->comparison->margin);

    draw_text(figure, PADDING, y, small, legend, G_MAXINT);
    draw_text(figure, PADDING, y + ROW, small, machine, G_MAXINT);
}

void figure_write(const struct comparison *comparison, FILE *out)
{
    struct figure figure = {.comparison = comparison, .out = out};
    unsigned count = comparison->findings->len;
    int y = PADDING, height = PADDING + rows_height(comparison, 0, count) + 2 * ROW;

    for (unsigned first = 0; first < count; first = comparison_side_end(comparison, first))
        height += 3 * ROW;
    lay_out_columns(&figure);
    lay_out_axis(&figure);
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\" "
            "fill=\"" INK "\" role=\"img\">\n<title>Ratios with 95%% intervals</title>\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            figure.width, height, figure.width, height);
    for (unsigned first = 0, end; first < count; first = end) {
        end = comparison_side_end(comparison, first);
        y = draw_panel(&figure, first, end, y);
    }
    draw_legend(&figure, y);
    fputs("</svg>\n", out);
}
