/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The run format: the JSON object that holds one measurement. docs/watching.md lists its keys. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "model/host.h"
#include "model/summary.h"

/* Strings are interned. */
struct score {
    const char *domain; /* NULL for the host. */
    const char *workload;
    double value;
    int better;              /* 1 for higher, -1 for lower, 0 if not stated. */
    const char *name, *unit; /* Each may be NULL. */
};

struct run_experiment {
    const char *id, *variant, *setup; /* Each may be NULL. */
    double pair;

    /* Each of the rest may be NULL. Lists end with NULL. */
    const char **primary;
    const char **domains;      /* The workloads' guests. */
    const char *sweep, *value; /* The sweep's name, and this variant's value. */
    const char *dom0_kernel, *recording;
};

/* What a run tells of the recording that it was made from. */
struct run_recording {
    bool complete, topology_changed;
    uint64_t duration_ns, from_ns, to_ns, records, lost;
    const GArray *lost_by_cpu; /* uint64_t */
    const char *notes[3];      /* Each may be NULL. */
};

/* A table of report's. */
struct run_view {
    const char *key, *caption, *misses_event;
    json_t *rows; /* Objects, with counts and metrics beside their other keys. It is taken over. */
    const char *finding;
    json_t *further; /* An object with the rows of further tables. It is taken over too. */
};

/* A run to write. All but the summary may be 0. */
struct run {
    const struct summary *summary; /* With BY_VCPU, each domain also lists its vCPUs. */
    const struct host *host, *host_at_end;
    const char *started; /* ISO 8601. */
    uint64_t interval;   /* Its number, if it is one of several. */
    const struct run_recording *recording;
    const struct run_view *view;
    int signal; /* The one that ended it before its time. */
};

json_t *run_json(const struct run *run);

/* `scores` are struct score. */
void run_add_experiment(json_t *run, const struct run_experiment *experiment, const GArray *scores);

/* Where a row has each figure but the counts, as in "latency.p99_ns". */
extern const char *const quantity_keys[FIGURE_COUNT];

/* Adds, and takes over, the same run of an experiment made again with other events. */
void run_add_repeat(json_t *run, json_t *repeat);

/* Reading. A script may have written the run, and may have left out much. */

/* What was not measured is NAN. */
struct figures {
    double of[FIGURE_COUNT];
};

/* A domain, or a pool with only its fairness. The texts point into the JSON. */
struct read_row {
    const char *name; /* NULL only for a pool. */
    const char *uuid;
    json_int_t id;
    struct figures figures;
};

/* Its strings are interned, and each may be NULL. */
struct read_experiment {
    const char *id, *variant, *setup;
    double pair; /* NAN for none. */
    const char *sweep, *value;
    const char *dom0_kernel;
    const char *recording;          /* A path from the run's folder. */
    GPtrArray *primaries, *domains; /* The latter are the guests of the workloads. */
};

struct read_run {
    double seconds;
    json_int_t interval; /* As top numbers it; else 0. */
    bool has_start, has_total, in_experiment;
    bool filtered, incomplete; /* By --domain; by a signal, or a recording that was cut short. */
    const char *recording;     /* Equal for all windows of one recording; else NULL. */
    struct event_set events;
    const char *encodings[MAX_EVENTS]; /* Equal for events that count the same; NULL if unknown. */
    GArray *domains, *pools;           /* struct read_row */
    struct figures total;
    struct host *host, *host_at_end; /* The latter is NULL if nothing changed. */
    struct read_experiment experiment;
    GArray *scores;     /* struct score */
    GPtrArray *repeats; /* struct read_run, with only their seconds, events and rows. */
};

/* NULL if it is no run, or if a key has a wrong value. */
struct read_run *run_read(json_t *json);
void read_run_free(struct read_run *run);

typedef struct read_run ReadRun;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadRun, read_run_free)

/* A json_filter for what run_read has no use for. */
bool run_read_ignores(const char *section, const char *key);
