/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who and where the current chunk's slices are, in arrays, so that no slice needs a look-up. */
#pragma once

#include "recording/reader.h"

enum role {
    ROLE_SELECTED, /* By --domain. */
    ROLE_UNSELECTED,
    ROLE_IDLE,
    ROLES
};

struct actor {
    const struct domain *domain; /* NULL for idle. */
    unsigned index;              /* Domains are numbered in order of appearance. */
    enum role role;
};

struct member {
    uint64_t key; /* The vCPU's, in any chunk: never 0. */
    const struct actor *actor;
    uint16_t vcpu;
    uint8_t role;
    bool is_dom0;
};

enum {

    POOL_CHANGING = -2 /* The CPU moved to another pool during the chunk. */
};

struct place {
    bool online; /* At the chunk's start or end. */
    int64_t llc, pool;
};

struct scene {
    const struct recording *recording;
    const char *glob;
    int misses, instructions; /* Indexes of the events to analyse, or -1. */

    struct member *members; /* By a batch's `who`. */
    GPtrArray *actors;      /* By index. */
    GHashTable *actor_of_serial;
    struct actor idle;

    struct place *places; /* By CPU, for all up to MAX_RECORDED_CPUS. */
    unsigned cpu_count;   /* Above every CPU that was ever online. */
    unsigned layout;      /* Changes whenever the places may have. */
    bool settled;
};

/* `misses` is the name of the event to analyse, or NULL for the obvious one. */
int scene_init(struct scene *scene, const struct recording *recording, const char *glob,
               const char *misses);
void scene_free(struct scene *scene);

/* Call it after each recording_next_chunk. */
void scene_update(struct scene *scene);
const struct actor *scene_actor(struct scene *scene, uint32_t serial);

/* Fails, naming `view`, unless both misses and instructions were counted. */
int scene_need_mpki(const struct scene *scene, const char *view);

/* NULL if the recording does not tell. */
const char *scene_pool_name(const struct scene *scene, int64_t id);
