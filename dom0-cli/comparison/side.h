/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One side of a comparison: the runs that a path stands for. */
#pragma once

#include "comparison/settings.h"

struct side {
    char *name, *path;
    const char *selection; /* For domain_matches. */
    struct settings *settings;
    double seconds;     /* The mean length of its runs. */
    GPtrArray *runs;    /* struct stored_run; never a run and its copy. */
    GHashTable *copies; /* From a run's identity to the run. */
    GHashTable *pairs;  /* From a pair to its run. */
    GHashTable *parts;  /* From a recording to the run made of it. */
    const char *xen_version, *build_id, *cpu_brand; /* Of the first run that tells; or NULL. */
    GPtrArray *skipped;                             /* The paths of copies. */
};

struct side *side_new(const char *path, const char *selection);
void side_free(struct side *side);

/* Takes over the run, even on failure. */
int side_add(struct side *side, struct stored_run *run);

/* Reads a run, a recording or a folder of them, which may have none. */
struct side *side_load(const char *path, const char *selection);

/* Whether there are several runs, and no figure differs between them. */
bool side_is_uniform(const struct side *side);

/* The side's run that is `run` or a copy of it, or NULL. */
const struct stored_run *side_copy_of(const struct side *side, const struct stored_run *run);

/* Names the sides after the ends of their paths, as briefly as tells them apart. */
void sides_name(GPtrArray *sides);

static inline struct stored_run *side_run(const struct side *side, unsigned index)
{
    return side->runs->pdata[index];
}

/* What the first run says of its experiment. */
static inline const struct read_experiment *side_experiment(const struct side *side)
{
    return &side_run(side, 0)->experiment;
}
