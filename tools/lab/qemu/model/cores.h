/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kinds of core: their counters, and what each event encoding counts. */
#ifndef LAB_CORES_H
#define LAB_CORES_H

/* What the model observes. An event is the sum of a set of signals. */
typedef enum Signal {
    CYCLES,
    INSTRUCTIONS,
    BRANCHES,
    BRANCH_MISSES,
    LOAD_WALKS,
    STORE_WALKS,
    /* Requests to L2, by where the line was found. Each group keeps the order of Source. */
    LOADS_FROM_L2,
    LOADS_FROM_LLC,
    LOADS_FROM_LOCAL,
    LOADS_FROM_REMOTE,
    STORES_FROM_L2,
    STORES_FROM_LLC,
    STORES_FROM_LOCAL,
    STORES_FROM_REMOTE,
    CODE_FROM_L2,
    CODE_FROM_LLC,
    CODE_FROM_LOCAL,
    CODE_FROM_REMOTE,
    PREFETCHES_FROM_L2,
    PREFETCHES_FROM_LLC,
    PREFETCHES_FROM_LOCAL,
    PREFETCHES_FROM_REMOTE,
    SIGNALS
} Signal;

typedef enum Source {
    FROM_L2,
    FROM_LLC,
    FROM_LOCAL, /* the memory of the CPU's own node */
    FROM_REMOTE
} Source;

typedef struct Encoding {
    uint64_t code, mask; /* it applies where (select & mask) == code */
    uint32_t signals;
    uint32_t counters; /* the general counters that can count it; 0 for all */
} Encoding;

#define EVENT_TABLES 3

typedef struct Core {
    bool amd;
    unsigned version;        /* of the vendor's PMU architecture; 0 for no PMU */
    unsigned general, fixed; /* counters */
    bool any_thread;         /* Intel's AnyThread bits exist */
    unsigned hybrid_type;    /* for CPUID leaf 0x1A */
    const struct Core *odd;  /* on a hybrid, what the odd CPUs are */
    bool code_in_llc_misses; /* its best event for last-level misses counts instruction fetches */
    const Encoding *events[EVENT_TABLES]; /* what an encoding counts in each adds up */
} Core;

/* NULL if there is no such CPU. */
const Core *core_find(const char *cpu_name, unsigned cpu_index);
uint32_t core_signals(const Core *core, unsigned counter, uint64_t select);

#endif
