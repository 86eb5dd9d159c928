/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The run format: the JSON object that holds one measurement. docs/watching.md lists its keys. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "model/host.h"
#include "model/summary.h"

enum {
    RUN_SCHEMA = 1
};

/* Strings are interned, as are the names of a stored run's domains. */
struct score {
    const char *domain; /* Writing takes NULL for the host, and reading gives HOST_LABEL. */
    const char *workload;
    double value;
    int better;              /* 1 for higher, -1 for lower, 0 if not stated. */
    const char *name, *unit; /* Each may be NULL. */
};

struct run_experiment {
    const char *id, *variant, *setup; /* Each may be NULL. */
    double pair;
    const char *primary;  /* As typed, with commas between; or NULL, as may be the rest. */
    const char **domains; /* The workloads' guests. It ends with NULL. */
    const char *sweep,
        *value; /* The name of the sweep that the variant is part of, and its value. */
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
