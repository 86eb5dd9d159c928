/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one table of metrics. A value that was not measured, or that divides by 0, is NaN. */
#pragma once

#include <stdbool.h>

#include "base/units.h"
#include "model/usage.h"

/* What metrics are made of: the quantities of a tally, and then these, which do not add up. */
enum derived_figure {
    FIGURE_LATENCY = QUANTITY_COUNT, /* The first of LATENCY_FIGURES. */
    FIGURE_WAKEUP_LATENCY = FIGURE_LATENCY + LATENCY_FIGURES,
    FIGURE_FAIRNESS =
        FIGURE_WAKEUP_LATENCY + LATENCY_FIGURES, /* The host's: its least fair pool's. */
    FIGURE_COUNT
};

/* The rows of metric_info that code refers to. Further rows need no name here. */
enum metric {
    METRIC_CPU,
    METRIC_WAIT,
    METRIC_MISS_RATE,
    METRIC_MISS_SHARE,
    METRIC_MPKI,
    METRIC_MISS_RATIO,
    METRIC_IPC,
    METRIC_SWITCH_RATE,
    METRIC_MIGRATION_RATE,
    /* Those above are in every run and CSV file, measured or not. Others follow if measured. */
    STANDARD_METRICS,
    MAX_METRICS = 48
};

enum {
    PER_NANOSECOND = -1,
    PER_HOST = -2, /* The numerator's total on the host. */
    PER_NOTHING = -3,

    SCALED = -1,      /* As decimals: a rate, which people see with k, M or G. */
    NANOSECONDS = -2, /* As decimals: a time, which people see with its unit. */
};

/* What a metric divides: the event of that portable name, or else the quantity. */
struct term {
    const char *event;
    int quantity; /* An enum quantity, an enum derived_figure, or one of PER_*. */
};

/* Which tables for people have a column for a metric. CSV has them all. */
enum metric_use {
    IN_TOTALS, /* Of stat, report and top. */
    IN_TOP,
    IN_TOP_IF_ANY, /* While it is not 0 for the host. */
    IN_OTHERS,     /* Only those that ask for it. */
};

struct metric_info {
    const char *key;     /* In JSON and CSV. */
    const char *name;    /* For compare, which has its own for rates; or NULL. */
    const char *heading; /* For people. */
    const char *meaning;
    struct term numerator, denominator;
    double scale;
    int decimals;
    enum metric_use use;
};

extern const struct metric_info metric_info[];
extern const unsigned metric_count;

/* Which events of a set each metric divides, as indexes; -1 where there is none. */
struct metrics {
    struct metric_source {
        int numerator, denominator;
        const char *filter; /* "", ":u" or ":k": both events have the same. */
    } sources[MAX_METRICS];
};

/* Needs each event's name and portable name. Unfiltered events are preferred. */
void metrics_init(struct metrics *metrics, const struct event_set *events);

/* Whether the events that it needs, if any, are counted. */
bool metric_measured(const struct metrics *metrics, enum metric metric);

/* From the values of its two terms. */
double metric_of(enum metric metric, double numerator, double denominator);

/* With the filter, as in "MPKI:u". Interned. */
const char *metric_heading(const struct metrics *metrics, enum metric metric);

struct shown metric_shown(enum metric metric, double value);

/* The key must be in the table. */
enum metric metric_with_key(const char *key);
