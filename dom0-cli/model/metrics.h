/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures derived from a tally. One that was not measured, or that divides by 0, is NaN. */
#pragma once

#include <stdbool.h>

#include "base/units.h"
#include "model/usage.h"

enum metric {
    METRIC_CPU,  /* Percent of one CPU. */
    METRIC_WAIT, /* The same, for time spent runnable but not running. */
    METRIC_MISS_RATE,
    METRIC_MISS_SHARE, /* Percent of the host's. */
    METRIC_MPKI,
    METRIC_MISS_RATIO, /* Percent of references. */
    METRIC_IPC,
    METRIC_SWITCH_RATE,
    METRIC_MIGRATION_RATE,
    METRIC_COUNT
};

struct metric_info {
    const char *key;     /* For programs: "mpki". */
    const char *heading; /* For people: "MPKI". */
    const char *meaning;
    int decimals; /* -1 for a rate, which people see with k, M or G. */
};

extern const struct metric_info metric_info[METRIC_COUNT];

/* Which events of a set each metric divides, as indexes; -1 where there is none. */
struct metrics {
    struct {
        int numerator, denominator;
        const char *filter; /* "", ":u" or ":k": both events have the same. */
    } sources[METRIC_COUNT];
};

/* Needs each event's name and portable name. Unfiltered events are preferred. */
void metrics_init(struct metrics *metrics, const struct event_set *events);

bool metric_measured(const struct metrics *metrics, enum metric metric);

/* `host` is needed for the share alone, and may be NULL. */
double metric_value(const struct metrics *metrics, enum metric metric, const struct tally *tally,
                    uint64_t elapsed_ns, const struct tally *host);

/* With the filter, as in "MPKI:u". Interned. */
const char *metric_heading(const struct metrics *metrics, enum metric metric);

struct shown metric_shown(enum metric metric, double value);
