/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/ratio.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* The means of both samples, and how uncertain they are. */
struct means {
    double mean[2];
    double variance[2], covariance; /* Of the means, not of the values. */
    double rounding[2];             /* The part of `variance` that rounding alone would cause. */
    double count[2];
    bool paired;
};

static double square(double x)
{
    return x * x;
}

static bool all_positive(const struct sample *sample)
{
    for (size_t i = 0; i < sample->count; i++)
        if (sample->observations[i].value <= 0)
            return false;
    return true;
}

static struct means summarize(const struct sample samples[2], bool paired, bool logarithmic)
{
    struct means means = {.paired = paired};
    double *both = g_new(double, samples[0].count + samples[1].count + 1);
    double *values[2] = {both, both + samples[0].count};

    for (int side = 0; side < 2; side++) {
        size_t count = samples[side].count;

        for (size_t i = 0; i < count; i++) {
            struct observation seen = samples[side].observations[i];
            /* Finer steps would vanish in the arithmetic. */
            double step = fmax(seen.step, fabs(seen.value) * 1e-9);

            values[side][i] = logarithmic ? log(seen.value) : seen.value;
            means.rounding[side] += square((logarithmic ? step / seen.value : step) / count) / 12;
        }
        means.count[side] = count;
        means.mean[side] = count ? gsl_stats_mean(values[side], 1, count) : NAN;
        if (count > 1)
            means.variance[side] = gsl_stats_variance(values[side], 1, count) / count;
    }
    if (paired && samples[0].count > 1)
        means.covariance =
            gsl_stats_covariance(values[0], 1, values[1], 1, samples[0].count) / samples[0].count;
    g_free(both);
    return means;
}

/*
 * Counts of 1, 1 and 2, 2 have no variance, yet prove nothing. So no variance is taken to be
 * less than rounding to whole counts would cause.
 */
static void allow_for_rounding(struct means *means)
{
    for (int side = 0; side < 2; side++)
        means->variance[side] = fmax(means->variance[side], means->rounding[side]);

    /* The same goes for the differences within pairs. */
    double beyond_rounding =
        means->variance[0] + means->variance[1] - means->rounding[0] - means->rounding[1];

    means->covariance = fmin(means->covariance, fmax(beyond_rounding, 0) / 2);
}

/* The variance of: second mean - factor * first mean. */
static double contrast_variance(const struct means *means, double factor)
{
    double variance =
        means->variance[1] + square(factor) * means->variance[0] - 2 * factor * means->covariance;

    /* Positive even where the subtraction has cancelled every digit. */
    return fmax(variance, 1e-15 * (means->variance[0] + means->variance[1]));
}

static double degrees_of_freedom(const struct means *means, double factor)
{
    if (means->paired)
        return means->count[0] - 1;

    /* Welch and Satterthwaite. */
    double second = means->variance[1] / contrast_variance(means, factor);

    return 1 /
           (square(1 - second) / (means->count[0] - 1) + square(second) / (means->count[1] - 1));
}

/* Student's upper tail. gsl_cdf_tdist_Q approximates it above 30 degrees of freedom. */
static double upper_tail(double t, double degrees)
{
    double tail = gsl_cdf_beta_P(degrees / (degrees + square(t)), degrees / 2, 0.5) / 2;

    return t > 0 ? tail : 1 - tail;
}

/* The one-sided p of a true ratio above (direction 1) or below (-1) `bound`. */
static double p_beyond(const struct means *means, bool logarithmic, double bound, int direction)
{
    double factor = logarithmic ? 1 : bound;
    double contrast = means->mean[1] - factor * means->mean[0] - (logarithmic ? log(bound) : 0);

    return upper_tail(direction * contrast / sqrt(contrast_variance(means, factor)),
                      degrees_of_freedom(means, factor));
}

/* The ratios that a t test would not reject. It has no ends if the first mean might be 0. */
static void fieller_interval(const struct means *means, double t, struct ratio *ratio)
{
    double a = square(means->mean[0]) - square(t) * means->variance[0];
    double b = means->mean[0] * means->mean[1] - square(t) * means->covariance;
    double c = square(means->mean[1]) - square(t) * means->variance[1];
    double root = sqrt(fmax(square(b) - a * c, 0));

    if (a > 0) {
        ratio->low = fmax((b - root) / a, 0);
        ratio->high = (b + root) / a;
    }
}

static void test(const struct means *means, double margin, struct ratio *ratio)
{
    bool logarithmic = ratio->logarithmic;
    double variance = contrast_variance(means, 1);
    double t = gsl_cdf_tdist_Qinv(SIGNIFICANCE / 2, degrees_of_freedom(means, 1));

    ratio->difference = means->mean[1] - means->mean[0];
    ratio->variance =
        means->paired ? variance * means->count[0]
                      : means->variance[0] * means->count[0] + means->variance[1] * means->count[1];
    ratio->p = 2 * p_beyond(means, logarithmic, 1, ratio->difference > 0 ? 1 : -1);
    if (isnan(ratio->ratio))
        return;

    ratio->margin = log1p(margin) * (logarithmic ? 1 : means->mean[0]);
    ratio->p_equivalent = fmax(p_beyond(means, logarithmic, 1 / (1 + margin), 1),
                               p_beyond(means, logarithmic, 1 + margin, -1));
    if (logarithmic) {
        ratio->low = exp(ratio->difference - t * sqrt(variance));
        ratio->high = exp(ratio->difference + t * sqrt(variance));
    } else {
        fieller_interval(means, t, ratio);
    }
    if (!isfinite(ratio->high))
        ratio->low = ratio->high = NAN;
}

struct ratio ratio_estimate(const struct sample samples[2], bool paired, double margin)
{
    struct ratio ratio = {
        .logarithmic = all_positive(&samples[0]) && all_positive(&samples[1]),
        .ratio = NAN,
        .low = NAN,
        .high = NAN,
        .p = NAN,
        .p_equivalent = NAN,
        .paired = paired,
        .runs = MIN(samples[0].count, samples[1].count),
    };
    struct means means = summarize(samples, paired, ratio.logarithmic);

    for (int side = 0; side < 2; side++)
        ratio.mean[side] = ratio.logarithmic ? exp(means.mean[side]) : means.mean[side];
    if (ratio.mean[0] > 0 && ratio.mean[1] >= 0)
        ratio.ratio = ratio.mean[1] / ratio.mean[0];
    if (ratio.runs > 1) {
        allow_for_rounding(&means);
        test(&means, margin, &ratio);
    }
    return ratio;
}

struct level level_estimate(struct sample sample)
{
    bool logarithmic = all_positive(&sample);
    struct means means = summarize((struct sample[]){sample, {0}}, false, logarithmic);
    double half = NAN, mean = means.mean[0];

    if (sample.count > 1)
        half = gsl_cdf_tdist_Qinv(SIGNIFICANCE / 2, sample.count - 1) *
               sqrt(fmax(means.variance[0], means.rounding[0]));
    if (logarithmic)
        return (struct level){exp(mean), exp(mean - half), exp(mean + half)};
    return (struct level){mean, mean - half, mean + half};
}

static bool would_settle(const struct ratio *ratio, unsigned runs, double level)
{
    double error = sqrt(ratio->variance / runs), size = fabs(ratio->difference);
    double degrees = (runs - 1) * (ratio->paired ? 1 : 2);
    double bad_luck = gsl_cdf_ugaussian_Pinv(0.8);

    return upper_tail(size / error - bad_luck, degrees) < level / 2 ||
           upper_tail((ratio->margin - size) / error - bad_luck, degrees) <
               fmin(level, SIGNIFICANCE / 2);
}

unsigned ratio_runs_needed(const struct ratio *ratio, double level)
{
    unsigned too_few = ratio->runs, enough = MAX(too_few, MOST_RUNS_NEEDED) + 1;

    while (enough - too_few > 1) {
        unsigned middle = (too_few + enough) / 2;

        if (would_settle(ratio, middle, level))
            enough = middle;
        else
            too_few = middle;
    }
    return enough;
}
