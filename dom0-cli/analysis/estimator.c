/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A vCPU never misses less when cold than when warm, so its rate at any time bounds the warm rate
 * from above, and thereby the cost from below. A rate that has stopped falling proves nothing: the
 * vCPU may be refilling slowly. From above, the cost is bounded by a slice's misses, by a cacheful,
 * and by the rate of bursts that came after the vCPU had missed a cacheful, and so are surely warm.
 */
#include "analysis/estimator.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <math.h>

enum {
    MIN_SAMPLES = 5,
    LOWEST_AGE_BITS = 14,
    LOWEST_SIZE_BITS = 9,
    /* The most that Xen's own work at a cut and a switch adds to a piece. */
    CUT_INSTRUCTIONS = 5000
};

/* One-sided, and high because the best of several bounds is taken. */
#define CONFIDENCE 0.995
/* A figure is given if it is within this share of every cost between the bounds. */
#define MAX_ERROR 0.2

static void moments_add(struct moments *moments, double instructions, double misses)
{
    moments->n++;
    moments->x += instructions;
    moments->y += misses;
    moments->xx += instructions * instructions;
    moments->xy += instructions * misses;
    moments->yy += misses * misses;
}

static void moments_merge(struct moments *sum, const struct moments *part)
{
    *sum = (struct moments){sum->n + part->n,   sum->x + part->x,   sum->y + part->y,
                            sum->xx + part->xx, sum->xy + part->xy, sum->yy + part->yy};
}

/* With 2^fine_bits bins to a factor of two. */
static unsigned bin_of(uint64_t value, unsigned lowest_bits, unsigned fine_bits, unsigned bins)
{
    uint64_t size = MAX(value, 1ULL << lowest_bits);
    unsigned top_bit = g_bit_storage(size) - 1;
    unsigned step = (size >> (top_bit - fine_bits)) - (1U << fine_bits);

    return MIN(((top_bit - lowest_bits) << fine_bits) + step, bins - 1);
}

static unsigned size_bin(struct work work)
{
    return bin_of(work.instructions, LOWEST_SIZE_BITS, 1, SIZE_BINS);
}

struct cold_group *cold_group_of(struct cold_slices *cold, struct work slice, bool busy)
{
    struct cold_group *bursts = &cold->bursts[size_bin(slice)];

    return busy ? &cold->busy : bursts;
}

void cold_add(struct cold_group *group, struct work slice, double capacity)
{
    moments_add(&group->moments, slice.instructions, slice.misses);
    group->most += MIN(slice.misses, capacity);
}

struct warm_bursts *warm_group_of(struct warm_slices *warm, struct work burst)
{
    return &warm->bursts[size_bin(burst)];
}

void warm_add_burst(struct warm_bursts *group, struct work burst, bool full)
{
    moments_add(&group->all, burst.instructions, burst.misses);
    moments_add(&group->full, burst.instructions, full ? burst.misses : 0);
}

void warm_add_late(struct warm_slices *warm, struct work piece, uint64_t age_ns)
{
    moments_add(&warm->late[bin_of(age_ns, LOWEST_AGE_BITS, 2, AGE_BINS)],
                fmax((double)piece.instructions - CUT_INSTRUCTIONS, 0), piece.misses);
}

static double t_quantile(double samples)
{
    static double known[200];
    unsigned freedom = fmin(samples - 1, G_N_ELEMENTS(known) - 1);

    if (!known[freedom])
        known[freedom] = gsl_cdf_tdist_Pinv(CONFIDENCE, freedom);
    return known[freedom];
}

/* Of one sample's y - rate * x. */
static double variance(const struct moments *m, double rate)
{
    double sum = m->y - rate * m->x, squares = m->yy - 2 * rate * m->xy + rate * rate * m->xx;

    return fmax(squares - sum * sum / m->n, 0) / (m->n - 1);
}

/* The misses that the mean cold slice would have had at the warm samples' rate. */
struct baseline {
    double misses, margin;
};

static struct baseline baseline_of(const struct moments *cold, const struct moments *warm)
{
    double rate = warm->y / warm->x, scale = (cold->x / cold->n) / (warm->x / warm->n);
    /* A few warm samples can all miss a rare phase of the guest. The cold slices show its size. */
    double spread = fmin(variance(cold, rate), variance(cold, cold->y / fmax(cold->x, 1)));
    double sampled = fmax(variance(warm, rate) * scale * scale, spread);

    return (struct baseline){
        rate * cold->x / cold->n,
        t_quantile(fmin(cold->n, warm->n)) * sqrt(sampled / warm->n + spread / cold->n),
    };
}

static bool comparable(const struct moments *cold, const struct moments *warm)
{
    return cold->n >= MIN_SAMPLES && warm->n >= MIN_SAMPLES && warm->x > 0;
}

/* Bounds that cross show that the warm samples are of other work than the cold slices. */
static void add_group(struct cost_bounds *bounds, const struct cold_group *cold,
                      double least_baseline, double most_baseline)
{
    const struct moments *slices = &cold->moments;
    double low = fmax(slices->y - slices->n * most_baseline, 0);
    double high = fmin(slices->y - slices->n * least_baseline, cold->most);

    if (low > high) {
        low = 0;
        high = cold->most;
    }
    bounds->slices += slices->n;
    bounds->at_least += low;
    bounds->at_most += high;
}

/*
 * Later pieces are warmer, but fewer. Each age is tried, with all the pieces past it. None is
 * surely warm, as each begins with a cut: Xen's few lines can cost a loop that just fits a whole
 * cacheful.
 */
static void add_busy(struct cost_bounds *bounds, const struct cold_group *cold,
                     const struct warm_slices *warm)
{
    struct moments older = {0};
    double most = INFINITY;

    for (int bin = AGE_BINS - 1; warm && bin >= 0; bin--) {
        moments_merge(&older, &warm->late[bin]);
        if (!warm->late[bin].n || !comparable(&cold->moments, &older))
            continue;

        struct baseline baseline = baseline_of(&cold->moments, &older);

        most = fmin(most, baseline.misses + baseline.margin);
    }
    if (isfinite(most))
        bounds->from_late += cold->moments.n;
    add_group(bounds, cold, 0, most);
}

/* Like with like: a short burst says nothing of a long one. */
static void add_bursts(struct cost_bounds *bounds, const struct cold_group *cold,
                       const struct warm_slices *warm, int bin)
{
    struct moments all = {0}, full = {0};

    for (int near = MAX(bin - 1, 0); warm && near <= MIN(bin + 1, SIZE_BINS - 1); near++) {
        moments_merge(&all, &warm->bursts[near].all);
        moments_merge(&full, &warm->bursts[near].full);
    }
    if (!comparable(&cold->moments, &all)) {
        add_group(bounds, cold, 0, INFINITY);
        return;
    }

    struct baseline least = baseline_of(&cold->moments, &full);
    struct baseline most = baseline_of(&cold->moments, &all);

    bounds->from_bursts += cold->moments.n;
    /* A burst's own misses may grow with its size, or come once with the wake-up. */
    add_group(bounds, cold, fmin(least.misses, full.y / full.n) - least.margin,
              fmax(most.misses, all.y / all.n) + most.margin);
}

void bounds_add(struct cost_bounds *bounds, const struct cold_slices *cold,
                const struct warm_slices *warm)
{
    if (cold->busy.moments.n)
        add_busy(bounds, &cold->busy, warm);
    for (int bin = 0; bin < SIZE_BINS; bin++)
        if (cold->bursts[bin].moments.n)
            add_bursts(bounds, &cold->bursts[bin], warm, bin);
}

void bounds_narrow(struct cost_bounds *bounds, const struct cost_bounds *other)
{
    if (other->slices != bounds->slices || other->at_least > bounds->at_most ||
        other->at_most < bounds->at_least)
        return;
    bounds->at_least = fmax(bounds->at_least, other->at_least);
    bounds->at_most = fmin(bounds->at_most, other->at_most);
}

static enum basis basis_of(const struct cost_bounds *bounds, bool pinned)
{
    if (!bounds->at_most)
        return BASIS_NO_MISSES;
    if (pinned)
        return bounds->from_late > bounds->from_bursts ? BASIS_LATE_PIECES : BASIS_WARM_SLICES;
    if (bounds->slices < MIN_SAMPLES)
        return TOO_FEW_SLICES;
    if (bounds->from_late + bounds->from_bursts < bounds->slices / 2)
        return NO_WARM_RATE;
    return TOO_UNCERTAIN;
}

struct estimate bounds_estimate(const struct cost_bounds *bounds)
{
    if (!bounds->slices)
        return (struct estimate){0, NAN, NAN, NAN, NAN, TOO_FEW_SLICES};

    double low = floor(bounds->at_least / bounds->slices);
    double high = ceil(bounds->at_most / bounds->slices);
    double margin = (high - low) / 2;
    bool pinned = margin <= MAX_ERROR * low;

    if (!pinned)
        margin = NAN;
    return (struct estimate){bounds->slices,          low + margin, margin, low, high,
                             basis_of(bounds, pinned)};
}
