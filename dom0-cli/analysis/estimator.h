/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The extra misses of a slice that starts cold: its misses, less those that its instructions would
 * have had warm. docs/recording.md explains the three ways to learn the warm rate.
 */
#pragma once

#include <stdint.h>

enum {
    MIN_COLD_SLICES = 20,
    SIZE_BINS = 24 /* Of a factor of two each. */
};

/* Sums over slices, where x is instructions and y is misses. */
struct moments {
    double n, x, y, xx, xy, yy;
};

/* One domain's slices that began in the same way. */
struct slice_sums {
    struct moments by_instructions[SIZE_BINS];
    struct moments by_duration[SIZE_BINS];
    double duration_ns[SIZE_BINS];
};

enum basis {
    BASIS_WARM_SLICES,
    BASIS_LATE_PIECES,
    BASIS_SLICE_LENGTHS,
    /* With these there is no figure. */
    TOO_FEW_SLICES,
    NO_WARM_RATE,
    TOO_UNCERTAIN
};

struct estimate {
    uint64_t slices;
    double misses, margin;    /* A slice's, and half the width of its 95% interval. NaN for none. */
    double at_least, at_most; /* Bounds on a slice's extra misses. NaN if there were no slices. */
    enum basis basis;
};

void moments_add(struct moments *moments, double instructions, double misses);
void sample_add(struct slice_sums *sample, uint64_t duration_ns, uint64_t instructions,
                uint64_t misses);

/* `warm` has the slices that followed their own vCPU's, and may be NULL, as may `cold`. */
struct estimate estimate_rewarm(const struct slice_sums *cold, const struct slice_sums *warm,
                                const struct moments *late_pieces);
