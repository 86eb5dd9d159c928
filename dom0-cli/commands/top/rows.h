/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of top: the last interval's figures, and their recent history. */
#pragma once

#include "commands/top/places.h"
#include "model/summary.h"
#include "render/table.h"

enum {
    MAX_TOP_COLUMNS = MAX_METRICS + MAX_EVENTS,
    TREND_LENGTH = 8,
    CACHES_WIDTH = 3,

    /* What else the lines can be sorted by, beside a column's index. */
    SORT_BY_ID = -2,
    SORT_BY_NAME = -1,
};

/* A metric that is measured, or the rate of an event that no metric shows. */
struct top_column {
    const char *heading, *meaning;
    enum metric metric; /* MAX_METRICS for an event. */
    unsigned event;
};

struct top_line {
    gint64 key;
    uint32_t serial;
    char *name;                    /* Printable. */
    int id;                        /* -1 for idle and the host. */
    int vcpu;                      /* Or ALL_VCPUS. */
    int cpu;                       /* A vCPU's, or UNKNOWN. */
    char caches[CACHES_WIDTH + 1]; /* The last-level caches that it ran on. */
    bool has_latency;
    double latency[WAIT_KINDS][LATENCY_FIGURES];
    double values[MAX_TOP_COLUMNS];
    double trend[TREND_LENGTH]; /* The trend column's values, oldest first; NaN before its birth. */
    unsigned update;            /* The last that had this line. */
};

/* It keeps copies, and so outlasts the domains that it shows. */
struct rows {
    struct top_column columns[MAX_TOP_COLUMNS];
    unsigned column_count;

    bool shows_caches; /* Not on a host with only one. */
    unsigned trend_column;
    int sort;
    bool reversed;

    unsigned updates;
    uint64_t elapsed_ns;
    GHashTable *lines;
    struct top_line idle, host;
};

/* At first it is sorted by the trend column: misses, or else the first event. */
void rows_init(struct rows *rows);
void rows_free(struct rows *rows);

/* Takes the domains' lines, and their vCPUs' too if the summary is by vCPU. */
void rows_update(struct rows *rows, const struct summary *summary, const struct places *places);

/* The domains' or the vCPUs' lines, in order. The caller frees the array. */
GPtrArray *rows_lines(const struct rows *rows, enum grouping by);

/* NULL if there is none. */
const struct top_line *rows_domain(const struct rows *rows, uint32_t serial);

/* A domain's vCPUs' lines, by number. The caller frees the array. */
GPtrArray *rows_vcpus(const struct rows *rows, uint32_t serial);

struct shown rows_shown(const struct rows *rows, const struct top_line *line, unsigned column);

void rows_figure_columns(const struct rows *rows, struct table *table);
void rows_figure_cells(const struct rows *rows, const struct top_line *line, struct table *table);

/* For batch mode. */
struct table *rows_table(const struct rows *rows, enum grouping by);
