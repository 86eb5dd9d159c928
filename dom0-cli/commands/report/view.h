/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A view is an analysis that reads the slices of an interval, and makes a table of it. */
#pragma once

#include "analysis/analysis.h"
#include "recording/interval.h"
#include "render/table.h"

/* A table that follows a view's main one. CSV has no place for it. */
struct further_table {
    const char *key, *title;
    struct table *table;
};

/* The table being made, with the interval's exact totals. */
struct view_output {
    struct table *table;
    const struct interval *interval;
    const struct summary *summary;
    struct view *view;
};

/* A view's own struct begins with this one. */
struct view {
    const char *key; /* Of its rows in a run. */
    const char *title, *caption;
    char *finding; /* What the last table shows, in words that go before it; or NULL. */
    const struct analysis *analysis;
    GArray *further; /* struct further_table, of the last interval; or NULL. */

    int (*take_batch)(struct view *view, const struct batch *batch);
    int (*end_chunk)(struct view *view); /* May be NULL. */

    /* Adds the columns and the rows, and starts afresh for the next interval. */
    void (*end_interval)(struct view *view, struct view_output *output);
    void (*free)(struct view *view);
};

/* Gives the current chunk to each view. */
int views_read_chunk(struct view *const *views, size_t count, struct analysis *analysis,
                     struct recording *recording);

struct table *view_table(struct view *view, const struct interval *interval,
                         const struct summary *summary);

struct table *view_add_table(struct view_output *output, const char *key, const char *title);
void view_free(struct view *view);

/* Comes before the cells of each row. */
void view_row(struct view_output *output);

/* In percent; NaN of nothing. */
double percent(double part, double whole);
