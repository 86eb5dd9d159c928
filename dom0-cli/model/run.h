/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The run format: the JSON object that holds one measurement. docs/watching.md lists its keys. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "model/host.h"
#include "model/summary.h"

/* Strings are interned, as are the names of a stored run's domains. */
struct score {
    const char *domain; /* Writing takes NULL for the host, and reading gives HOST_LABEL. */
    const char *workload;
    double value;
    int better; /* 1 for higher, -1 for lower, 0 if not stated. */
};

struct run_experiment {
    const char *id, *variant, *setup; /* Each may be NULL. */
    double pair;
};

/* What a run tells of the recording that it was made from. */
struct run_recording {
    bool complete, topology_changed;
    uint64_t duration_ns, from_ns, to_ns, records, lost;
    const GArray *lost_by_cpu; /* uint64_t */
    const char *notes[2];      /* Each may be NULL. */
};

/* A table of report's. */
struct run_view {
    const char *key, *caption, *misses_event;
    json_t *rows; /* Objects, with counts and metrics beside their other keys. It is taken over. */
};

/* A run to write. All but the summary may be 0. */
struct run {
    const struct summary *summary; /* With BY_VCPU, each domain also lists its vCPUs. */
    const struct host *host, *host_at_end;
    const char *started; /* ISO 8601. */
    uint64_t interval;   /* Its number, if it is one of several. */
    const struct run_recording *recording;
    const struct run_view *view;
};

json_t *run_json(const struct run *run);

/* `scores` are struct score. */
void run_add_experiment(json_t *run, const struct run_experiment *experiment, const GArray *scores);

extern const char *const quantity_keys[QUANTITY_FIRST_EVENT];

/* A tally as it is read back. What was not measured is NAN. */
struct figures {
    double of[QUANTITY_COUNT];
    json_int_t id;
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
