/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who used what over an interval. Live data and recordings both fill this. */
#pragma once

#include "events/events.h"
#include "model/domain.h"
#include "model/waits.h"

/* How far a vCPU moved. */
enum distance {
    DISTANCE_CORE,  /* To another thread of the same core. */
    DISTANCE_CACHE, /* To another core with the same last-level cache. */
    DISTANCE_NODE,  /* To another cache on the same node. */
    DISTANCE_FAR,   /* To another node. */
    DISTANCES
};

struct tally {
    uint64_t cpu_ns, wait_ns, switches, migrations;
    uint64_t capped_ns;   /* Held back by its cap. */
    uint64_t entitled_ns; /* See model/fairness.h. */
    uint64_t migrations_by[DISTANCES];
    uint64_t counts[MAX_EVENTS]; /* In the order of the event set. */
};

/* The members of a tally, by position. */
enum quantity {
    QUANTITY_CPU_NS,
    QUANTITY_WAIT_NS,
    QUANTITY_SWITCHES,
    QUANTITY_MIGRATIONS,
    QUANTITY_CAPPED_NS,
    QUANTITY_ENTITLED_NS,
    QUANTITY_FIRST_DISTANCE,
    QUANTITY_FIRST_EVENT = QUANTITY_FIRST_DISTANCE + DISTANCES,
    QUANTITY_COUNT = QUANTITY_FIRST_EVENT + MAX_EVENTS
};

G_STATIC_ASSERT(sizeof(struct tally) == QUANTITY_COUNT * sizeof(uint64_t));
#define TALLY_AT(tally, quantity) (((uint64_t *)(tally))[quantity])

struct vcpu_usage {
    uint32_t serial;
    uint32_t vcpu; /* For idle, the CPU. */
    struct tally tally;
    struct waits waits;
};

struct usage {
    uint64_t elapsed_ns;
    GArray *vcpus;   /* struct vcpu_usage, ordered by serial and then vCPU. */
    GArray *buckets; /* struct wait_bucket, of their waits. */
    bool has_waits;  /* And capped_ns and distances. Recordings of version 1 have none. */
    bool has_entitlements;
    GArray *spare_vcpus, *spare_buckets; /* usage_add takes turns, to touch no fresh memory. */
};

void tally_add(struct tally *sum, const struct tally *part);
void tally_subtract(struct tally *sum, const struct tally *part);

void usage_init(struct usage *usage);
void usage_free(struct usage *usage);
void usage_reset(struct usage *usage);

/* Adds a later interval. */
void usage_add(struct usage *sum, const struct usage *part);

/* Moves what each domain used to the latest domain of its guest, after domains_link. */
void usage_join_guests(struct usage *usage, GHashTable *domains);
