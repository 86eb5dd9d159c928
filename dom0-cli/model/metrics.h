/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures derived from a tally. One that was not measured, or that divides by 0, is NaN. */
#pragma once

#include <stdbool.h>

#include "base/units.h"
#include "model/usage.h"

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
    MAX_METRICS = 32
};

enum {
    PER_NANOSECOND = -1,
    PER_HOST = -2, /* The numerator's total on the host. */
    SCALED = -1,   /* As decimals: a rate, which people see with k, M or G. */
};

/* What a metric divides: the event of that portable name, or else the quantity. */
struct term {
    const char *event;
    int quantity; /* An enum quantity, PER_NANOSECOND or PER_HOST. */
};

struct metric_info {
    const char *key;     /* In JSON and CSV. */
    const char *name;    /* For compare, which has its own for rates; or NULL. */
    const char *heading; /* For people. */
    const char *meaning;
    struct term numerator, denominator;
    double scale;
    int decimals;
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

bool metric_measured(const struct metrics *metrics, enum metric metric);

/* `host` is needed for the share alone, and may be NULL. */
double metric_value(const struct metrics *metrics, enum metric metric, const struct tally *tally,
                    uint64_t elapsed_ns, const struct tally *host);

/* The same from the two terms. */
double metric_of(enum metric metric, double numerator, double denominator);

/* With the filter, as in "MPKI:u". Interned. */
const char *metric_heading(const struct metrics *metrics, enum metric metric);

struct shown metric_shown(enum metric metric, double value);
