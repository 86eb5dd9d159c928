/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who used what over a stretch of time. Live data and recordings both fill this. */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "events/events.h"

enum {
    IDLE_SERIAL = 0
};

struct tally {
    uint64_t cpu_ns, wait_ns, switches, migrations;
    uint64_t counts[MAX_EVENTS]; /* In the order of the event set. */
};

/* The members of a tally, by position. */
enum quantity {
    QUANTITY_CPU_NS,
    QUANTITY_WAIT_NS,
    QUANTITY_SWITCHES,
    QUANTITY_MIGRATIONS,
    QUANTITY_FIRST_EVENT,
    QUANTITY_COUNT = QUANTITY_FIRST_EVENT + MAX_EVENTS
};

G_STATIC_ASSERT(sizeof(struct tally) == QUANTITY_COUNT * sizeof(uint64_t));
#define TALLY_AT(tally, quantity) (((uint64_t *)(tally))[quantity])

struct domain {
    uint32_t serial; /* Tells apart domains that had the same id. */
    uint16_t id;
    uint8_t uuid[16];
    char *name; /* Valid UTF-8, but otherwise anything. */
};

struct vcpu_usage {
    uint32_t serial;
    uint32_t vcpu; /* For idle, the CPU. */
    struct tally tally;
};

struct usage {
    uint64_t elapsed_ns;
    GArray *vcpus; /* struct vcpu_usage, ordered by serial and then vCPU. */
};

void tally_add(struct tally *sum, const struct tally *part);
void tally_subtract(struct tally *sum, const struct tally *part);

void usage_init(struct usage *usage);
void usage_free(struct usage *usage);
void usage_reset(struct usage *usage);

/* Adds a later stretch of time. */
void usage_add(struct usage *sum, const struct usage *part);

/* In the usual form, with hyphens. */
struct uuid_text {
    char text[37];
} show_uuid(const uint8_t uuid[16]);

/* A table of domains maps a serial to its struct domain. */
GHashTable *domains_new(void);
const struct domain *domains_find(GHashTable *domains, uint32_t serial);

/* Adds a copy of the domain, in place of any with its serial. */
void domains_put(GHashTable *domains, const struct domain *domain);
