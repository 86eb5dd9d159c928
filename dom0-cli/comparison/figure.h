/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison's figures, in SVG. Each has a file of its own, and this one holds what they share.
 */
#pragma once

#include "comparison/comparison.h"
#include "render/chart.h"

/* Writes nothing if it fails. A figure that leaves rows out says so in a page, or else in a notice.
 */
int figure_write(const struct comparison *comparison, enum plot_kind kind, bool in_page, FILE *out);

struct drawing {
    const struct comparison *comparison;
    struct chart chart;
    bool left_out; /* Not all of the questions had room. */
};

/* Each fails if the runs lack what it shows. */
int draw_ratios(struct drawing *drawing);
int draw_values(struct drawing *drawing);
int draw_sweep(struct drawing *drawing);
int draw_tradeoff(struct drawing *drawing);

/* The printed questions; or, if there are more than `most`, those with the largest changes. */
GPtrArray *drawing_questions(struct drawing *drawing, unsigned most);

/* NULL if there is none. */
const struct question *find_question(const struct comparison *comparison,
                                     const struct row_subject *subject, const char *metric);

void extent_add_level(struct extent *extent, struct level level);

/* For a figure of means with intervals, where one without is hollow. */
void caption_means(struct drawing *drawing);

/* "web1: MPKI". The caller frees it. */
char *question_heading(const struct question *question);

/* The room that the longest name of a side needs, within reason. */
double sides_width(const struct comparison *comparison);
