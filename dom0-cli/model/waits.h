/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How long vCPUs were runnable before they ran. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

enum wait_kind {
    ALL_WAITS,
    WAKEUP_WAITS, /* Those that began with a wake-up. */
    WAIT_KINDS
};

/* Each doubling has 16 buckets, so a bucket's middle is within 3.2% of every wait in it. */
enum {
    WAIT_STEP_BITS = 4,
    WAIT_BUCKETS = (64 - WAIT_STEP_BITS + 1) << WAIT_STEP_BITS
};

static inline unsigned wait_bucket_of(uint64_t ns)
{
    unsigned shift = 63 - WAIT_STEP_BITS - __builtin_clzll(ns | 1 << WAIT_STEP_BITS);

    return (shift << WAIT_STEP_BITS) + (ns >> shift);
}

/* The shortest wait in a bucket. */
uint64_t wait_bucket_start(unsigned bucket);

struct wait_bucket {
    uint32_t number;
    uint64_t counts[WAIT_KINDS];
};

/* One vCPU's waits that ended in some interval, and the one that had not. */
struct waits {
    uint64_t sum_ns[WAIT_KINDS], max_ns[WAIT_KINDS];
    uint64_t unfinished_ns; /* So far; 0 if it was not waiting at the end. */
    bool unfinished_woken;

    /* Its buckets that are not empty, in order, in an array that all vCPUs share. */
    uint32_t first_bucket, bucket_count;
};

/* Adds a bucket to the waits, whose buckets must be the last of the array so far. */
void waits_append(struct waits *waits, GArray *buckets, struct wait_bucket bucket);

/* The waits of an interval and of a later one together. Their buckets are added to `merged`. */
struct waits waits_merge(const struct waits *earlier, const GArray *earlier_buckets,
                         const struct waits *later, const GArray *later_buckets, GArray *merged);

/* Any number of waits. All zeros are an empty one. */
struct histogram {
    uint64_t count, sum_ns, max_ns;
    unsigned first; /* No bucket before it is used, and none after that of max_ns. */
    uint64_t counts[WAIT_BUCKETS];
};

void histogram_add(struct histogram *histogram, uint64_t ns);
void histogram_clear(struct histogram *histogram);

/* Adds those that ended. */
void histogram_add_waits(struct histogram *histogram, const struct waits *waits,
                         const GArray *buckets, enum wait_kind kind);

/* How many were shorter than `ns`, which must be the start of a bucket. */
uint64_t histogram_below(const struct histogram *histogram, uint64_t ns);

enum latency_figure {
    LATENCY_COUNT,
    LATENCY_MEAN,
    LATENCY_P50,
    LATENCY_P99,
    LATENCY_P999,
    LATENCY_MAX,
    LATENCY_FIGURES
};

/* Times are in nanoseconds, and NAN if there were no waits. */
void histogram_figures(const struct histogram *histogram, double figures[LATENCY_FIGURES]);
