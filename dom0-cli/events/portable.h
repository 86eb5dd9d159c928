/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Event names that mean much the same on every CPU, and what each is on each core. */
#pragma once

#include "events/models.h"

struct encoding {
    unsigned cores;
    uint64_t code; /* An event select without its privilege, enable and interrupt bits. */
    const char *meaning;
};

struct portable_event {
    const char *name;
    const char *aliases[3];   /* perf's spellings; NULL-terminated. */
    int architectural;        /* Its bit in Intel's list of missing events, or -1. */
    struct encoding rows[10]; /* Ends with a row for no cores. */
};

/* Ends with a NULL name. */
extern const struct portable_event portable_events[];

/* By name or alias, in any letter case and with _ for -. NULL if there is none. */
const struct portable_event *portable_find(const char *name);

/* NULL if none has been checked for this core. */
const struct encoding *portable_encoding(const struct portable_event *event, enum core core);

/* The event that has these codes on this CPU's types of core, or NULL. */
const struct portable_event *portable_with_codes(const struct cpu_model *model,
                                                 const uint64_t codes[XEN_XCMISS_CORE_TYPES]);
