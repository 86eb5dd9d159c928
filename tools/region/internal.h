/* SPDX-License-Identifier: MIT */
/* What the library's files share. */
#pragma once

#include <stdbool.h>

#include "xcmiss-region.h"

#pragma GCC visibility push(hidden)

/* access.c */

struct xcmiss_events {
    unsigned count; /* 0 until xcmiss_init succeeds. */
    uint32_t rdpmc[XCMISS_MAX_EVENTS];
    uint64_t mask;

    /* The further counters of events that are sums. */
    unsigned term_count;
    struct xcmiss_term {
        uint32_t event, rdpmc;
    } terms[2 * XCMISS_MAX_EVENTS];

    uint32_t access; /* Xen's number for our counter access. */
    char names[XCMISS_MAX_EVENTS][32];
    uint64_t own_cost[XCMISS_MAX_EVENTS];
};

extern struct xcmiss_events xcmiss_events;

/* Sets xcmiss_error, and returns -1. */
int xcmiss_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

int xcmiss_find_events(const char *names, struct xcmiss_events *events);

/* What has become of our counter access. Asking costs a trip into Xen. */
enum xcmiss_access_state {
    XCMISS_IN_FORCE,
    XCMISS_REVOKED,
    XCMISS_SPOILED
};
enum xcmiss_access_state xcmiss_access_state(void);

static inline uint64_t xcmiss_rdpmc(uint32_t index)
{
    uint64_t low, high;

    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
    return high << 32 | low;
}

/* migration.c: a mark stays in the thread's rseq area until the kernel reschedules the thread. */

/* Returns whether the kernel does so in system calls too. If not, call xcmiss_expire_mark. */
bool xcmiss_prepare_marks(void);
uint64_t xcmiss_set_mark(void);

/* Clears the mark if the thread has been rescheduled. It costs a system call. */
void xcmiss_expire_mark(void);

/* Since that mark was set. It costs system calls, and errs towards true. */
bool xcmiss_may_have_moved(uint64_t mark);

/* tally.c: each thread has its own tallies, so that measuring shares no cache line. */

/* Counts below 128 have a bucket each. Above, a bucket is at most 1/64 of its counts wide. */
enum {
    XCMISS_PRECISION = 6,
    XCMISS_BUCKETS = (64 - XCMISS_PRECISION + 1) << XCMISS_PRECISION
};

struct xcmiss_spread {
    uint64_t sum, min, max;
    uint64_t buckets[XCMISS_BUCKETS];
};

struct xcmiss_tally {
    uint64_t disturbed;  /* Calls that changed vCPU. */
    uint64_t unmeasured; /* Calls for which the counter access was gone. */
    struct xcmiss_spread events[];
};

/* Label 0 takes the calibration, and any number that is no label. */
enum {
    XCMISS_NO_LABEL
};

extern __thread struct xcmiss_tally **xcmiss_my_tallies __attribute__((tls_model("initial-exec")));

/* Makes it if need be. NULL without memory, which the report then owns up to. */
struct xcmiss_tally *xcmiss_my_tally(unsigned label);

/* NULL past the last label. */
const char *xcmiss_label_name(unsigned label);

/* The sum over all threads, for the caller to free; or NULL with xcmiss_error set. */
struct xcmiss_tally *xcmiss_sum_tallies(unsigned label);

/* Only its thread writes a tally, but a report may read it meanwhile. */
#define XCMISS_SET(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)
#define XCMISS_GET(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

static inline void xcmiss_spread_add(struct xcmiss_spread *spread, uint64_t count)
{
    uint64_t shift = (63 ^ __builtin_clzll(count | 1 << XCMISS_PRECISION)) - XCMISS_PRECISION;
    uint64_t bucket = (shift << XCMISS_PRECISION) + (count >> shift);

    if (__builtin_expect(count < spread->min, 0))
        XCMISS_SET(spread->min, count);
    if (__builtin_expect(count > spread->max, 0))
        XCMISS_SET(spread->max, count);
    XCMISS_SET(spread->sum, spread->sum + count);
    XCMISS_SET(spread->buckets[bucket], spread->buckets[bucket] + 1);
}

uint64_t xcmiss_spread_calls(const struct xcmiss_spread *spread);

/* By nearest rank, for a spread that is not empty. */
uint64_t xcmiss_spread_percentile(const struct xcmiss_spread *spread, unsigned percent);

#pragma GCC visibility pop
