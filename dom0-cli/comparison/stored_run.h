/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run as a comparison keeps it: its intervals added up, and its rows found by name. */
#pragma once

#include "comparison/columns.h"

/* The rows that come before those of domains and pools. */
enum {
    NO_ROW = -1,
    ROW_SUM,   /* Of the domains listed. */
    ROW_TOTAL, /* Of the host, with idle. */
};

/* Names are interned. */
struct stored_run {
    char *path;
    double seconds;
    unsigned intervals;                       /* How many JSON objects were added up. */
    json_int_t first_interval, last_interval; /* As top numbers them; else 0. */
    const char *recording;                    /* Equal for all parts of one recording; else NULL. */
    struct event_set events;
    const char *encodings[MAX_EVENTS]; /* Equal for events that count the same; NULL if unknown. */

    const char *selection;
    GPtrArray *selected; /* The names of the domains that match it, in the file's order. */
    GPtrArray *pools;    /* The names of the rows that hold each pool's fairness. */
    GPtrArray *rebooted; /* Names that several domains had. Their figures were added up. */
    GHashTable *rows;    /* From a name to its number. */
    struct columns columns;
    GArray *open_rows, *ids; /* Only until it is finished. */
    bool has_total, filtered, incomplete, pools_changed;

    GArray *scores;           /* struct score, with the labels of their domains. */
    GHashTable *score_places; /* From a score_key to its index, plus 1. */
    GPtrArray *repeats;       /* struct stored_run: the same again, with other events. */
    const char *pair;         /* Equal for the runs of one pair; NULL for a run in none. */
    struct read_experiment experiment;
    bool in_experiment;

    bool fine_grained;  /* It has times to the nanosecond, which no other run would repeat. */
    GChecksum *content; /* Of the figures, whatever the layout of the file. */

    /* Its side sets these, and lets go of the hosts. */
    struct host *host, *host_at_end; /* The latter is NULL if nothing changed. */
    char *identity;                  /* Equal for a run and its copies. */
    bool is_recording;
    unsigned side, number; /* The number counts through the runs of all sides. */
};

/* `selection` is for domain_matches, and must outlive the reading. */
struct stored_run *stored_run_new(const char *path, const char *selection);
void stored_run_free(struct stored_run *run);

/* Whether what follows the run in its file is a measurement of its own, as stat appends. */
bool stored_run_ends_before(const struct stored_run *run, const struct read_run *next);

/* Takes a run; or, called again, the next interval of the same run. */
int stored_run_add(struct stored_run *run, const struct read_run *read);

/* After the last interval. Only then can figures be looked up. */
void stored_run_finish(struct stored_run *run);

/* The index of an event, whatever its letter case, or -1. */
int stored_run_event(const struct stored_run *run, const char *name);

/* The figure that an event or a key such as "cpu_ns" or "latency.p99_ns" names; or -1. */
int stored_run_quantity(const struct stored_run *run, const char *name);

/* The row of a domain or a pool, or NO_ROW. */
int stored_run_row(const struct stored_run *run, const char *name);

/* Equal for the same score of different runs. */
const char *score_key(const struct score *score);
const struct score *stored_run_score(const struct stored_run *run, const char *key);

/* The name under which a domain's rows go. It is never that of the host's or a pool's row. */
const char *domain_label(const char *name);
