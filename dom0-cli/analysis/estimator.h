/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Bounds on the extra misses of slices that start cold: their misses, less those that the same
 * instructions would have had warm. docs/estimates.md gives the reasoning.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    AGE_BINS = 64, /* Four to a factor of two. */
    SIZE_BINS = 40 /* Two to a factor of two. */
};

/* Sums over samples, where x is instructions and y is misses. */
struct moments {
    double n, x, y, xx, xy, yy;
};

/*
 * A slice is *busy* if the scheduler chose both of its ends, so that it is an arbitrary part of the
 * guest's work. Any other is a *burst*: it begins with a wake-up, or ends by blocking or yielding.
 */
struct cold_slices {
    struct cold_group {
        struct moments moments;
        double most; /* Their misses, counting no more than a cacheful for each. */
    } busy, bursts[SIZE_BINS];
};

/* What one vCPU's warm rate is learned from. */
struct warm_slices {
    struct moments late[AGE_BINS];
    struct warm_bursts {
        struct moments all;
        struct moments full; /* The same, with no misses for those that may still have been cold. */
    } bursts[SIZE_BINS];
};

struct work {
    uint64_t instructions, misses;
};

/* The one that a slice belongs to. */
struct cold_group *cold_group_of(struct cold_slices *cold, struct work slice, bool busy);

/* `capacity` is the most lines that the caches hold, or INFINITY. */
void cold_add(struct cold_group *group, struct work slice, double capacity);

struct warm_bursts *warm_group_of(struct warm_slices *warm, struct work burst);

/* It followed its own vCPU. `full` says that this had missed a cacheful since another last ran. */
void warm_add_burst(struct warm_bursts *group, struct work burst, bool full);

/* A piece of a busy slice, which began after the vCPU had had the CPU for `age_ns`. */
void warm_add_late(struct warm_slices *warm, struct work piece, uint64_t age_ns);

/* Totals over any number of vCPUs. */
struct cost_bounds {
    double slices, at_least, at_most;
    double from_bursts, from_late; /* The slices that had something to be compared with. */
};

/* `warm` may be NULL. */
void bounds_add(struct cost_bounds *bounds, const struct cold_slices *cold,
                const struct warm_slices *warm);

/* Takes the better of each bound, if `other` is of the same slices. */
void bounds_narrow(struct cost_bounds *bounds, const struct cost_bounds *other);

enum basis {
    BASIS_WARM_SLICES,
    BASIS_LATE_PIECES,
    BASIS_NO_MISSES,
    /* With these there are only bounds. */
    TOO_FEW_SLICES,
    NO_WARM_RATE,
    TOO_UNCERTAIN
};

/* Of one slice. All are NaN if there were no slices. */
struct estimate {
    uint64_t slices;
    double misses, margin; /* The bounds' middle and half width, or NaN if they are far apart. */
    double at_least, at_most;
    enum basis basis;
};

struct estimate bounds_estimate(const struct cost_bounds *bounds);
