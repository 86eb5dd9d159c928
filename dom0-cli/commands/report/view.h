/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A view is an analysis that reads the slices of a period, and makes a table of it. */
#pragma once

#include "commands/report/analysis.h"
#include "recording/period.h"
#include "render/table.h"

/* The table being made, with the period's exact totals. */
struct sheet {
    struct table *table;
    const struct period *period;
    const struct summary *summary;
};

/* A view's own struct begins with this one. */
struct view {
    const char *key; /* Of its rows in a run. */
    const char *title, *caption;
    const struct scene *scene;

    int (*take_batch)(struct view *view, const struct batch *batch);
    int (*end_chunk)(struct view *view); /* May be NULL. */

    /* Adds the columns and the rows, and starts afresh for the next period. */
    void (*end_period)(struct view *view, struct sheet *sheet);
    void (*free)(struct view *view);
};

/* Gives the current chunk to each view. */
int views_read_chunk(struct view *const *views, size_t count, struct scene *scene,
                     struct recording *recording);

struct table *view_table(struct view *view, const struct period *period,
                         const struct summary *summary);

/* Comes before the cells of each row. */
void sheet_row(struct sheet *sheet);

/* In percent; NaN of nothing. */
double percent(double part, double whole);
