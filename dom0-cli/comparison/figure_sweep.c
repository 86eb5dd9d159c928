/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The curves of a sweep: a panel for each metric, with a line for each domain. */
#include <math.h>
#include <string.h>

#include "base/fail.h"
#include "comparison/figure.h"

enum {
    MOST_QUESTIONS = 24,
    MOST_PANELS = 5,
    PANEL_HEIGHT = 104,
    LEFT = 50,
    RIGHT = CHART_WIDTH - 10,
    INSET = 16,      /* Of the first and the last point. */
    SLOT_WIDTH = 46, /* For a variant that is no part of a sweep. */
    DODGE = 3,       /* Between domains, so that their intervals do not hide each other. */
};

/* Where a side stands on the horizontal axis. */
struct station {
    unsigned side;
    const char *label;
    bool swept;
    double number, x;
};

struct curves {
    const struct comparison *comparison;
    struct chart *chart;
    GPtrArray *questions;
    GPtrArray *domains; /* Their names, by style. */
    GPtrArray *titles;  /* Of the panels. */
};

static void add_question(struct drawing *drawing, struct curves *curves,
                         const struct question *question)
{
    char *domain = (char *)question->subject->name,
         *title = (char *)measure_title(question->measure);
    bool has_domain = g_ptr_array_find(curves->domains, domain, NULL);
    bool has_title = g_ptr_array_find(curves->titles, title, NULL);

    if (g_ptr_array_find(curves->questions, question, NULL))
        return;
    if ((!has_domain && curves->domains->len == CHART_STYLES) ||
        (!has_title && curves->titles->len == MOST_PANELS)) {
        drawing->left_out = true;
        return;
    }
    if (!has_domain)
        g_ptr_array_add(curves->domains, domain);
    if (!has_title)
        g_ptr_array_add(curves->titles, title);
    g_ptr_array_add(curves->questions, (void *)question);
}

/* Unless the user chose the rows, latency is drawn under the misses: it is their price. */
static void choose_questions(struct drawing *drawing, struct curves *curves)
{
    const struct comparison *comparison = drawing->comparison;
    bool chosen = comparison->declared || comparison->named_metrics;
    g_autoptr(GPtrArray) printed =
        drawing_questions(drawing, chosen ? MOST_QUESTIONS : 3 * CHART_STYLES);

    for (guint i = 0; i < printed->len; i++) {
        const struct question *question = printed->pdata[i];
        const struct question *latency =
            find_question(comparison, question->subject, "latency-p99");

        add_question(drawing, curves, question);
        if (latency && !chosen)
            add_question(drawing, curves, latency);
    }
}

/* NAN unless every value is a number, with the same unit as the first or none. */
static double number_of(const char *value, const char *first)
{
    char *unit, *first_unit;
    double number = g_ascii_strtod(value, &unit);

    g_ascii_strtod(first, &first_unit);
    return unit > value && isfinite(number) && !strcmp(unit, first_unit) ? number : NAN;
}

static int from_left(const void *left, const void *right)
{
    double a = ((const struct station *)left)->x, b = ((const struct station *)right)->x;

    return (a > b) - (a < b);
}

static void place_swept(GArray *stations, guint first, double from)
{
    struct station *swept = &g_array_index(stations, struct station, first);
    guint count = stations->len - first;
    struct extent extent = NO_EXTENT;
    bool numeric = true;

    for (guint i = 0; i < count; i++) {
        swept[i].number = number_of(swept[i].label, swept[0].label);
        numeric &= !isnan(swept[i].number);
    }
    for (guint i = 0; i < count; i++) {
        swept[i].number = numeric ? swept[i].number : i;
        extent_add(&extent, swept[i].number);
    }

    struct axis axis = {extent.least, extent.most > extent.least ? extent.most : extent.least + 1,
                        extent.least > 0 && extent.most >= 8 * extent.least, from, RIGHT - INSET};

    for (guint i = 0; i < count; i++)
        swept[i].x = axis_at(&axis, swept[i].number);
}

/* The sweep's sides, after any that belong to no sweep. */
static GArray *stations_of(const struct comparison *comparison, const char *sweep)
{
    GArray *stations = g_array_new(FALSE, FALSE, sizeof(struct station));

    for (guint side = 0; side < comparison->sides->len && stations->len < 3; side++) {
        const struct side *own = comparison_side(comparison, side);
        struct station station = {side, own->name, .x = LEFT + (stations->len + 0.5) * SLOT_WIDTH};

        if (!side_experiment(own)->sweep)
            g_array_append_val(stations, station);
    }

    guint others = stations->len;

    for (guint side = 0; side < comparison->sides->len; side++) {
        const struct read_experiment *experiment =
            side_experiment(comparison_side(comparison, side));
        struct station station = {side, experiment->value, .swept = true};

        if (experiment->sweep == sweep)
            g_array_append_val(stations, station);
    }
    place_swept(stations, others, LEFT + others * SLOT_WIDTH + INSET);
    g_array_sort(stations, from_left);
    return stations;
}

static void draw_stations(struct chart *chart, const GArray *stations, double bottom)
{
    double room = fmax((double)(RIGHT - LEFT) / stations->len, SLOT_WIDTH), taken = 0;

    chart_line(chart, STROKE_INK, LEFT, bottom, RIGHT, bottom);
    array_foreach (const struct station, station, stations) {
        double own = station->swept ? room : SLOT_WIDTH;
        double half = fmin(chart_text_width(station->label), own) / 2;

        chart_line(chart, STROKE_INK, station->x, bottom, station->x, bottom + 3);
        if (station->x - half < taken)
            continue;
        chart_text(chart, station->x, bottom + 10, TEXT_MIDDLE | TEXT_SMALL, own, station->label);
        taken = station->x + half;
    }
}

static void draw_curve(const struct curves *curves, const struct question *question,
                       const GArray *stations, const struct axis *axis)
{
    double last_x = NAN, last_y = NAN;
    guint style;

    g_ptr_array_find(curves->domains, question->subject->name, &style);
    array_foreach (const struct station, station, stations) {
        struct level level = comparison_level(curves->comparison, question, station->side);
        double x = station->x + (style - (curves->domains->len - 1) / 2.0) * DODGE;
        double y = axis_at(axis, level.mean);

        if (isnan(level.mean))
            continue;
        if (!isnan(last_x))
            chart_line(curves->chart, style, last_x, last_y, x, y);
        if (!isnan(level.low))
            chart_interval(curves->chart, style, axis, true, x, level.low, level.high);
        chart_marker(curves->chart, style, !isnan(level.low), x, y);
        last_x = station->swept ? x : NAN;
        last_y = y;
    }
}

static void draw_panel(const struct curves *curves, const char *title, const GArray *stations)
{
    struct chart *chart = curves->chart;
    double top = chart->y + CHART_EDGE, bottom = top + PANEL_HEIGHT;
    g_autoptr(GPtrArray) questions = g_ptr_array_new();
    struct extent extent = NO_EXTENT;

    for (guint i = 0; i < curves->questions->len; i++) {
        struct question *question = curves->questions->pdata[i];

        if (measure_title(question->measure) != title)
            continue;
        g_ptr_array_add(questions, question);
        array_foreach (const struct station, station, stations)
            extent_add_level(&extent,
                             comparison_level(curves->comparison, question, station->side));
    }

    struct axis axis = axis_from_zero(extent, bottom, top);

    chart_text(chart, CHART_EDGE + 5, (top + bottom) / 2, TEXT_MIDDLE | TEXT_UPWARD,
               PANEL_HEIGHT + 2 * CHART_LINE, title);
    chart_y_axis(chart, &axis, LEFT, RIGHT);
    draw_stations(chart, stations, bottom);
    for (guint i = 0; i < questions->len; i++)
        draw_curve(curves, questions->pdata[i], stations, &axis);
    chart->y = bottom + CHART_LINE + CHART_EDGE;
}

/* A sweep's name says little, so the pool's setting that followed its values is named instead. */
static const char *axis_title(const struct comparison *comparison, const GArray *stations,
                              const char *sweep)
{
    static const char *const titles[][2] = {{"timeslice_ms", "time slice (ms)"},
                                            {"ratelimit_us", "rate limit (µs)"},
                                            {"migration_delay_us", "migration delay (µs)"}};

    array_foreach (const struct difference, difference, comparison->differences) {
        bool follows = true;

        array_foreach (const struct station, station, stations)
            follows &=
                !station->swept || !strcmp(station->label, difference->values[station->side]);
        for (unsigned i = 0; follows && i < G_N_ELEMENTS(titles); i++)
            if (g_str_has_suffix(difference->setting, titles[i][0]))
                return titles[i][1];
    }
    return sweep;
}

static void draw_panels(const struct curves *curves, const char *sweep, bool is_only)
{
    g_autoptr(GArray) stations = stations_of(curves->comparison, sweep);
    struct chart *chart = curves->chart;

    if (!is_only)
        chart_heading(chart, sweep);
    for (guint i = 0; i < curves->titles->len; i++)
        draw_panel(curves, curves->titles->pdata[i], stations);
    chart_text(chart, (LEFT + RIGHT) / 2.0, chart->y + CHART_LINE / 2.0 - 2, TEXT_MIDDLE,
               RIGHT - LEFT, axis_title(curves->comparison, stations, sweep));
    chart->y += CHART_LINE + CHART_EDGE;
}

int draw_sweep(struct drawing *drawing)
{
    const struct comparison *comparison = drawing->comparison;
    g_autoptr(GPtrArray) sweeps = g_ptr_array_new();
    g_autoptr(GPtrArray) questions = g_ptr_array_new();
    g_autoptr(GPtrArray) domains = g_ptr_array_new();
    g_autoptr(GPtrArray) titles = g_ptr_array_new();
    struct curves curves = {comparison, &drawing->chart, questions, domains, titles};

    for (guint side = 0; side < comparison->sides->len; side++) {
        const char *sweep = side_experiment(comparison_side(comparison, side))->sweep;

        if (sweep && !g_ptr_array_find(sweeps, sweep, NULL))
            g_ptr_array_add(sweeps, (char *)sweep);
    }
    if (!sweeps->len)
        return fail("these runs do not come from a sweep: see 'sweep' in 'man xcmiss-ab', or "
                    "choose another --figure");
    choose_questions(drawing, &curves);
    chart_legend(curves.chart, (const char **)domains->pdata, domains->len);
    for (guint i = 0; i < sweeps->len; i++)
        draw_panels(&curves, sweeps->pdata[i], sweeps->len == 1);
    caption_means(drawing);
    return 0;
}
