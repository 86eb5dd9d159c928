/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Figures for print, in SVG. One is as wide as a column of a two-column paper, and tells its lines
 * apart by shape and dashes as well as by colour. Lengths are in pixels, at 96 to the inch.
 */
#pragma once

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    CHART_WIDTH = 304,
    CHART_EDGE = 4,
    CHART_LINE = 14,  /* From one line of text to the next. */
    CHART_LETTER = 6, /* Generous, since the viewer picks the font. */
    CHART_STYLES = 6, /* Each has a colour, a marker and dashes of its own. */
};

struct chart {
    FILE *out; /* Takes SVG elements. */
    double y;  /* How far down it has been drawn. */
    char *body;
    size_t size;
};

void chart_begin(struct chart *chart);

/* Writes the whole figure, and releases the chart. */
void chart_end(struct chart *chart, const char *title, FILE *out);
void chart_discard(struct chart *chart);

enum text_style {
    TEXT_MIDDLE = 1,
    TEXT_END = 2,
    TEXT_BOLD = 4,
    TEXT_SMALL = 8,
    TEXT_UPWARD = 16,
};

/* Users' text, cut to `room`. `y` is its middle. */
void chart_text(struct chart *chart, double x, double y, unsigned style, double room,
                const char *text);
double chart_text_width(const char *text);

/* Each adds a line of text below what has been drawn. A long caption takes several. */
void chart_heading(struct chart *chart, const char *text);
void chart_caption(struct chart *chart, const char *text);

struct axis {
    double low, high;
    bool logarithmic;
    double from, to; /* Where `low` and `high` are drawn. */
};

/* Begins as NO_EXTENT. */
struct extent {
    double least, most;
};

#define NO_EXTENT ((struct extent){INFINITY, -INFINITY})

/* Ignores a NAN. */
void extent_add(struct extent *extent, double value);

/* Holds the extent with a little to spare. It is logarithmic if the values are far apart. */
struct axis axis_around(struct extent extent, double from, double to);

/* The same, but a linear one includes 0. */
struct axis axis_from_zero(struct extent extent, double from, double to);

/* Moves its end, and keeps its scale. */
void axis_lengthen(struct axis *axis, double to);

bool axis_holds(const struct axis *axis, double value);

/* A value that is off the axis is at its end. */
double axis_at(const struct axis *axis, double value);

/* The axis, its labels, and grid lines across the plot. */
void chart_x_axis(struct chart *chart, const struct axis *axis, double top, double bottom);
void chart_y_axis(struct chart *chart, const struct axis *axis, double left, double right);

enum stroke {
    STROKE_GRID = -2,
    STROKE_INK = -1,
    /* From 0 on: the lines of the styles. */
};

void chart_line(struct chart *chart, int stroke, double x1, double y1, double x2, double y2);
void chart_marker(struct chart *chart, unsigned style, bool filled, double x, double y);

/* An interval along an axis, at `across` on the other. An end that is off the axis is an arrow. */
void chart_interval(struct chart *chart, unsigned style, const struct axis *axis, bool upright,
                    double across, double low, double high);

/* Adds the key to the first `count` styles, below what has been drawn. */
void chart_legend(struct chart *chart, const char *const *labels, unsigned count);
