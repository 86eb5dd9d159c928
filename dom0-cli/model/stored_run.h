/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run as it is read back from its JSON, which a script may have written. */
#pragma once

#include "model/run.h"

/* A row as it is read back. What was not measured is NAN. */
struct figures {
    double of[FIGURE_COUNT];
    json_int_t id;
    uint8_t uuid[16];
    unsigned parts;   /* How many rows were added up. */
    bool several_ids; /* Domains of one name were added up. */
};

struct stored_run {
    char *path;
    double seconds;
    unsigned intervals;                       /* How many JSON objects were added up. */
    json_int_t first_interval, last_interval; /* As top numbers them; else 0. */
    const char *recording;                    /* Equal for all parts of one recording; else NULL. */
    struct event_set events;
    GPtrArray *names;     /* Of the domains, in the file's order. */
    GHashTable *domains;  /* From a name to its struct figures. */
    struct figures sum;   /* Of the domains listed. */
    struct figures total; /* Of the host, with idle. */
    bool has_total, filtered, incomplete, pools_changed;
    GArray *scores;   /* struct score */
    const char *pair; /* Equal for the runs of one pair; NULL for a run in none. */
    struct host *host;
    const char *encodings[MAX_EVENTS]; /* Equal for events that count the same; NULL if unknown. */
    struct run_experiment experiment;
    bool in_experiment;
    bool fine_grained;  /* It has times to the nanosecond, which no other run would repeat. */
    char *identity;     /* Equal for a run and its copies. Its side sets it. */
    GChecksum *content; /* Of the figures, whatever the layout of the file. */
};

struct stored_run *stored_run_new(const char *path);
void stored_run_free(struct stored_run *run);

/* Whether JSON that follows the run in its file is a measurement of its own, as stat appends. */
bool stored_run_ends_before(const struct stored_run *run, const json_t *json);

/* Takes a run's JSON; or, called again, the next interval of the same run. */
int stored_run_add(struct stored_run *run, json_t *json);

/* The index of an event, whatever its letter case, or -1. */
int stored_run_event(const struct stored_run *run, const char *name);

/* The index in struct figures of an event or of "cpu_ns", "switches" and the like; or -1. */
int stored_run_quantity(const struct stored_run *run, const char *name);
