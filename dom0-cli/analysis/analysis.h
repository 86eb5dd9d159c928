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

struct analysed_domain {
    const struct domain *info; /* NULL for idle. */
    unsigned index;            /* Domains are numbered in order of appearance. */
    enum role role;
};

static inline uint64_t analysis_vcpu_key(uint32_t serial, uint16_t vcpu)
{
    return ((uint64_t)serial << 16 | vcpu) + 1;
}

struct analysed_vcpu {
    uint64_t key; /* The vCPU's, in any chunk: never 0. */
    const struct analysed_domain *domain;
    unsigned index; /* vCPUs too are numbered in order of appearance. */
    uint16_t vcpu;
    uint8_t role;
    bool is_dom0;
};

enum {
    POOL_CHANGING = -2 /* The CPU moved to another pool during the chunk. */
};

struct cpu_location {
    bool online; /* At the chunk's start or end. */
    int64_t pool;
    /* These stay known while it is offline. */
    int64_t llc, llc_kib, core, node;
    unsigned first_of_core, first_of_cache; /* The lowest CPUs that are known to share them. */
};

struct analysis {
    const struct recording *recording;
    const char *glob;
    int misses, instructions; /* Indexes of the events to analyse, or -1. */

    struct analysed_vcpu *vcpus; /* By a batch's `who`. */
    GPtrArray *domains;          /* By index. */
    GHashTable *domain_of_serial, *index_of_vcpu;
    struct analysed_domain idle;

    struct cpu_location *locations; /* By CPU, for all up to MAX_RECORDED_CPUS. */
    unsigned cpu_count;             /* Above every CPU that was ever online. */
    unsigned layout;                /* Changes whenever the locations may have. */
    bool settled;
};

/* `misses` is the name of the event to analyse, or NULL for the obvious one. */
int analysis_init(struct analysis *analysis, const struct recording *recording, const char *glob,
                  const char *misses);
void analysis_free(struct analysis *analysis);

/* Call it after each recording_next_chunk. */
void analysis_update(struct analysis *analysis);
const struct analysed_domain *analysis_domain(struct analysis *analysis, uint32_t serial);

/* Fails, naming `view`, unless both misses and instructions were counted. */
int analysis_need_mpki(const struct analysis *analysis, const char *view);

/* DISTANCES if the recording does not tell. */
enum distance analysis_distance(const struct analysis *analysis, unsigned from_cpu,
                                unsigned to_cpu);

/* NULL if the recording does not tell. */
const char *analysis_pool_name(const struct analysis *analysis, int64_t id);
