/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Event names that mean much the same on every CPU, and what each is on each core. */
#pragma once

#include "events/events.h"
#include "events/models.h"

struct encoding {
    unsigned cores;
    uint64_t code; /* An event select without its privilege, enable and interrupt bits. */
    const char *meaning;
    uint64_t added[MAX_TERMS - 1]; /* The codes of further counters, where it is a sum. */
};

struct portable_event {
    const char *name;
    const char *aliases[3]; /* perf's spellings; NULL-terminated. */
    int architectural;      /* Its bit in Intel's list of missing events, or -1. */
    enum {
        EVENT_USUAL,
        EVENT_RARE,     /* Many CPUs lack it, which is not worth a warning. */
        EVENT_OF_NODES, /* The same, and a core has it only in a CPU with nodes. */
    } kind;
    struct encoding rows[10]; /* Ends with a row for no cores. */
};

/* Ends with a NULL name. */
extern const struct portable_event portable_events[];

/* By name or alias, in any letter case and with _ for -. NULL if there is none. */
const struct portable_event *portable_find(const char *name);

/* NULL if none has been checked for that type of core. */
const struct encoding *portable_encoding(const struct portable_event *event,
                                         const struct cpu_model *model, unsigned type);

/* The first portable event with the codes of `event` on this CPU, or NULL. */
const struct portable_event *portable_like(const struct event *event,
                                           const struct cpu_model *model);
