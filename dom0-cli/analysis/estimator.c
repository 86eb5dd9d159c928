/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/estimator.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdbool.h>

enum {
    MIN_WARM_SAMPLES = 5,
    MIN_GROUP_SLICES = 10,
    LOWEST_BIN_BITS = 8
};

/* Warm slices of like size must exist for this share of the cold slices' instructions. */
#define MIN_COVERAGE 0.9
/* Each of the two groups of lengths holds this share of the slices, at least. */
#define MIN_GROUP_SHARE 0.05
#define MIN_LENGTH_RATIO 1.5

/* Misses an instruction, with the standard error and the degrees of freedom of that. */
struct rate {
    double value, error, freedom;
};

void moments_add(struct moments *moments, double instructions, double misses)
{
    moments->n++;
    moments->x += instructions;
    moments->y += misses;
    moments->xx += instructions * instructions;
    moments->xy += instructions * misses;
    moments->yy += misses * misses;
}

static void merge(struct moments *sum, const struct moments *part)
{
    *sum = (struct moments){sum->n + part->n,   sum->x + part->x,   sum->y + part->y,
                            sum->xx + part->xx, sum->xy + part->xy, sum->yy + part->yy};
}

static unsigned bin_of(uint64_t size)
{
    return MIN(g_bit_storage(size >> LOWEST_BIN_BITS) - 1, SIZE_BINS - 1);
}

void sample_add(struct slice_sums *sample, uint64_t duration_ns, uint64_t instructions,
                uint64_t misses)
{
    unsigned bin = bin_of(duration_ns);

    moments_add(&sample->by_instructions[bin_of(instructions)], instructions, misses);
    moments_add(&sample->by_duration[bin], instructions, misses);
    sample->duration_ns[bin] += duration_ns;
}

/* The variance of the mean of y - rate * x. */
static double residual_variance(const struct moments *m, double rate)
{
    double sum = m->y - rate * m->x, squares = m->yy - 2 * rate * m->xy + rate * rate * m->xx;

    return fmax(squares - sum * sum / m->n, 0) / (m->n - 1) / m->n;
}

static bool ratio_rate(const struct moments *m, struct rate *rate)
{
    if (m->n < MIN_WARM_SAMPLES || m->x <= 0)
        return false;
    rate->value = m->y / m->x;
    rate->error = sqrt(residual_variance(m, rate->value)) / (m->x / m->n);
    rate->freedom = m->n - 1;
    return true;
}

/* Like with like: a short wake-up says nothing of the rate in a long slice. */
static bool matched_rate(const struct slice_sums *cold, const struct slice_sums *warm,
                         double instructions, struct rate *rate)
{
    double covered = 0, misses = 0, variance = 0, weighted_freedom = 0, fewest = INFINITY;

    for (unsigned bin = 0; bin < SIZE_BINS; bin++) {
        double weight = cold->by_instructions[bin].x;
        struct rate part;

        if (!weight || !ratio_rate(&warm->by_instructions[bin], &part))
            continue;
        covered += weight;
        misses += weight * part.value;
        variance += pow(weight * part.error, 2);
        weighted_freedom += pow(weight * part.error, 4) / part.freedom;
        fewest = fmin(fewest, part.freedom);
    }
    if (covered < MIN_COVERAGE * instructions)
        return false;
    /* The degrees of freedom are Welch and Satterthwaite's. */
    *rate = (struct rate){misses / covered, sqrt(variance) / covered,
                          weighted_freedom > 0 ? variance * variance / weighted_freedom : fewest};
    return true;
}

struct length_group {
    struct moments moments;
    double duration_ns;
};

/* Moves bins, from the longest down, into the group until it is large enough. */
static bool fill_group(const struct slice_sums *cold, int *bin, double size,
                       struct length_group *group)
{
    for (; *bin >= 0 && group->moments.n < size; --*bin) {
        merge(&group->moments, &cold->by_duration[*bin]);
        group->duration_ns += cold->duration_ns[*bin];
    }
    return group->moments.n >= size;
}

/*
 * What the longest slices add to the next longest, which are the likeliest to have warmed up. The
 * groups go by time and not by instructions: of slices of one length, those with more misses get
 * fewer instructions done, and a line through them would invent a cost.
 */
static bool slope_rate(const struct slice_sums *cold, double slices, struct rate *rate)
{
    double size = fmax(MIN_GROUP_SLICES, MIN_GROUP_SHARE * slices);
    struct length_group longer = {0}, shorter = {0};
    const struct moments *l = &longer.moments, *s = &shorter.moments;
    int bin = SIZE_BINS - 1;

    fill_group(cold, &bin, size, &longer);
    for (;; shorter = (struct length_group){0}) {
        if (!fill_group(cold, &bin, size, &shorter))
            return false;
        if (longer.duration_ns / l->n >= MIN_LENGTH_RATIO * shorter.duration_ns / s->n)
            break;
        merge(&longer.moments, s);
        longer.duration_ns += shorter.duration_ns;
    }
    if (l->x / l->n <= MIN_LENGTH_RATIO * s->x / s->n)
        return false;

    double step = l->x / l->n - s->x / s->n, slope = (l->y / l->n - s->y / s->n) / step;

    *rate = (struct rate){fmax(slope, 0),
                          sqrt(residual_variance(l, slope) + residual_variance(s, slope)) / step,
                          fmin(l->n, s->n) - 1};
    return true;
}

/* The two margins add, and not their squares, as the rate may come from the same slices. */
static bool try_rate(const struct moments *all, const struct rate *rate, enum basis basis,
                     struct estimate *estimate)
{
    double margin =
        gsl_cdf_tdist_Pinv(0.975, all->n - 1) * sqrt(residual_variance(all, rate->value)) +
        gsl_cdf_tdist_Pinv(0.975, fmax(rate->freedom, 1)) * rate->error * all->x / all->n;

    /* The cost lies between none and all of a slice's misses: a wider interval tells nothing. */
    if (margin > fmax(all->y / all->n / 2, 1)) {
        estimate->basis = TOO_UNCERTAIN;
        return false;
    }
    estimate->misses = (all->y - rate->value * all->x) / all->n;
    estimate->margin = margin;
    estimate->basis = basis;
    return true;
}

struct estimate estimate_rewarm(const struct slice_sums *cold, const struct slice_sums *warm,
                                const struct moments *late_pieces)
{
    struct moments all = {0};
    struct rate rate;

    for (unsigned bin = 0; cold && bin < SIZE_BINS; bin++)
        merge(&all, &cold->by_duration[bin]);

    struct estimate estimate = {all.n, NAN, NAN, all.n ? 0 : NAN, all.y / all.n, TOO_FEW_SLICES};

    if (!cold || all.n < MIN_COLD_SLICES || all.x <= 0)
        return estimate;
    estimate.basis = NO_WARM_RATE;
    if (warm && matched_rate(cold, warm, all.x, &rate) &&
        try_rate(&all, &rate, BASIS_WARM_SLICES, &estimate))
        return estimate;
    if (ratio_rate(late_pieces, &rate) && try_rate(&all, &rate, BASIS_LATE_PIECES, &estimate))
        return estimate;
    if (slope_rate(cold, all.n, &rate))
        try_rate(&all, &rate, BASIS_SLICE_LENGTHS, &estimate);
    return estimate;
}
