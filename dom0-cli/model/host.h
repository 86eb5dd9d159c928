/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The host that a measurement was made on. Runs and recordings store it, and a stored host may lack
 * any member: a text or a list is then NULL, a number UNKNOWN, and a setting NAN.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

enum {
    UNKNOWN = -1
};

/* What schedulers let the administrator set, for a pool, a domain or a vCPU. */
enum setting {
    SETTING_TIMESLICE_MS,
    SETTING_RATELIMIT_US,
    SETTING_MIGRATION_DELAY_US,
    SETTING_WEIGHT,
    SETTING_CAP,
    SETTING_PERIOD_US,
    SETTING_BUDGET_US,
    SETTING_EXTRATIME,
    SETTING_COUNT
};

extern const char *const setting_names[SETTING_COUNT];

/* Whether no setting that both know differs. */
bool same_settings(const double *a, const double *b);

struct host_cpu {
    int64_t id, core, socket, pool, llc, llc_kib, node;
    const char *core_type; /* "main" or "atom" */
};

struct host_pool {
    int64_t id;
    const char *name, *scheduler;
    double settings[SETTING_COUNT];
};

struct host_vcpu {
    const char *hard, *soft; /* Affinities, as xl spells them. */
    double settings[SETTING_COUNT];
};

struct host_domain {
    int64_t id, pool;
    const char *name, *uuid;
    double settings[SETTING_COUNT];
    GArray *vcpus; /* struct host_vcpu */
};

struct host {
    struct host_xen {
        const char *version, *build_id, *boot_line;
    } xen;
    struct host_processor {
        const char *brand, *vendor;
        int64_t family, model, stepping;
    } cpu;
    GArray *cpus;    /* struct host_cpu: those that are online. */
    GArray *pools;   /* struct host_pool */
    GArray *domains; /* struct host_domain */

    GStringChunk *texts;
    json_t *stored; /* What it was read from, which is written back with any keys that we lack. */
};

/* The top-level members, as bits. */
enum host_parts {
    HOST_XEN = 1,
    HOST_PROCESSOR = 2,
    HOST_CPUS = 4,
    HOST_POOLS = 8,
    HOST_DOMAINS = 16,
    HOST_TOPOLOGY = HOST_CPUS | HOST_POOLS,
    HOST_WHOLE = 31,
};

/* A host is counted by reference, and is not changed once it is shared. */
struct host *host_new(void);
struct host *host_ref(struct host *host);
void host_unref(struct host *host); /* Takes NULL too. */

typedef struct host Host;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_unref)

/* Each adds an entry of which nothing is known. It stays in place until the next of its kind. */
struct host_cpu *host_add_cpu(struct host *host);
struct host_pool *host_add_pool(struct host *host);
struct host_domain *host_add_domain(struct host *host);
struct host_vcpu *host_add_vcpu(struct host_domain *domain);

/* A copy that lives as long as the host. */
const char *host_text(struct host *host, const char *text);

/* NULL if there is none with that id. */
struct host_cpu *host_cpu(const struct host *host, int64_t id);
const struct host_pool *host_pool(const struct host *host, int64_t id);

/* `pool` may be NULL. */
static inline bool pool_runs(const struct host_pool *pool, const char *scheduler)
{
    return pool && !g_strcmp0(pool->scheduler, scheduler);
}

/* Ignores whatever has another type than it should. `json` may be NULL. */
struct host *host_from_json(json_t *json);

/* A new host, with the parts that `json` has, and the others from `host`. */
struct host *host_updated(const struct host *host, json_t *json);

/* NULL for a host of NULL. */
json_t *host_to_json(const struct host *host, enum host_parts parts);

bool hosts_agree(const struct host *a, const struct host *b, enum host_parts parts);

/* The names, from `after`, of the domains of both whose pool, settings or affinities differ. */
GPtrArray *host_reconfigured(const struct host *before, const struct host *after);

/* Three printable lines, the last with no newline: the Xen build, the CPU, the schedulers. */
char *host_heading(const struct host *host);
