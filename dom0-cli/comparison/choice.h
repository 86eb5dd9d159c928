/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which metrics a comparison has: from the names that users type, or by default. */
#pragma once

#include "comparison/measure.h"

/* What some runs can be compared in. It owns the measures that it gives. */
struct measures;

/* `runs` are those of all sides, and are numbered. */
struct measures *measures_new(const GPtrArray *runs);
void measures_free(struct measures *measures);

/* Fails if there is no such metric, or if a run lacks its events. */
const struct measure *measure_named(struct measures *measures, const char *name);

/* Whether a measure that selects scores, such as "score" or "score:web", selects this one. */
bool measure_selects(const struct measure *selector, const struct score *score);

/* The measure of one score. `qualified` puts its workload in its name. */
const struct measure *measure_of_score(struct measures *measures, const struct score *score,
                                       bool qualified);

struct choice {
    const struct measure *measure;
    const struct measure
        *rate; /* If set, `measure` is a total, and either may be the one to show. */
};

/* An array of struct choice, for a comma-separated list of names or, given NULL, the defaults. */
GArray *measures_choose(struct measures *measures, const char *names);

/* The items of a list with commas between, trimmed. The caller frees them. */
char **measure_list_split(const char *list);

/* The names that model/metrics.c gives, with commas between. The caller frees the text. */
char *measure_names(void);

/* Whether it could name a metric of runs with these events and scores, which end with NULL. */
bool is_measure_name(const char *name, const char *const *events_and_scores);
