/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of top: the last interval's figures, and their recent history. */
#pragma once

#include "model/summary.h"
#include "render/table.h"

enum {
    MAX_BOARD_COLUMNS = MAX_METRICS + MAX_EVENTS,
    TREND_LENGTH = 8,

    /* What else the lines can be sorted by, beside a column's index. */
    SORT_BY_ID = -2,
    SORT_BY_NAME = -1,
};

/* A metric that is measured, or the rate of an event that no metric shows. */
struct board_column {
    const char *heading, *meaning;
    enum metric metric; /* MAX_METRICS for an event. */
    unsigned event;
};

struct board_line {
    gint64 key;
    char *name; /* Printable. */
    int id;     /* -1 for idle and the host. */
    int vcpu;   /* Or ALL_VCPUS. */
    double values[MAX_BOARD_COLUMNS];
    double trend[TREND_LENGTH]; /* The trend column's values, oldest first; NaN before its birth. */
    unsigned update;            /* The last that had this line. */
};

/* It keeps copies, and so outlasts the domains that it shows. */
struct board {
    struct board_column columns[MAX_BOARD_COLUMNS];
    unsigned column_count;
    unsigned trend_column;
    int sort;
    bool reversed;

    unsigned updates;
    uint64_t elapsed_ns;
    GHashTable *lines;
    struct board_line idle, host;
};

/* At first it is sorted by the trend column: misses, or else the first event. */
void board_init(struct board *board, const struct event_set *events);
void board_free(struct board *board);

/* Takes the domains' lines, and their vCPUs' too if the summary is by vCPU. */
void board_update(struct board *board, const struct summary *summary);

/* The domains' or the vCPUs' lines, in order. The caller frees the array. */
GPtrArray *board_lines(const struct board *board, enum grouping by);

struct shown board_shown(const struct board *board, const struct board_line *line, unsigned column);

/* For batch mode. */
struct table *board_table(const struct board *board, enum grouping by);
