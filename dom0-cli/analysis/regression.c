/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Two series that drift look related even when they are not. So all series first pass through the
 * filter that takes out what the outcome's own past predicts (prewhitening), which leaves a linear
 * relation as it is. Bartlett's formula allows for what autocorrelation remains. The fit is a ridge
 * regression, whose penalty stands for a standard normal prior on each coefficient.
 */
#include "analysis/regression.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_linalg.h>
#include <math.h>

enum {
    MAX_LAGS = 3,
    VALUES_PER_LAG = 20,
    MIN_FREEDOM = 5,
    NOISE_ROUNDS = 4,
    /* Enough shuffles are made for this many to be as extreme as a result at the level. */
    EXTREME_SHUFFLES = 20
};

/* Of a sum of squares: what is less than this is rounding. */
#define ROUNDING 1e-10

struct regression {
    unsigned lags, rows, columns;
    double filter[MAX_LAGS];
    double *outcome;
    struct column {
        double *values;
        double products[MAX_FIT_COLUMNS]; /* With each column. */
        double with_outcome;
        bool is_control, included;
        unsigned place; /* Among the included ones. */
        double coefficient;
    } column[MAX_FIT_COLUMNS];

    /* Of the last fit. */
    unsigned included;
    struct column *fitted[MAX_FIT_COLUMNS]; /* By place. */
    double inverse[MAX_FIT_COLUMNS * MAX_FIT_COLUMNS];
    double *residuals;
    double noise, freedom;
};

double *series_new(unsigned length)
{
    return g_new0(double, length);
}

static double dot(const double *a, const double *b, unsigned length)
{
    double sum = 0;

    for (unsigned i = 0; i < length; i++)
        sum += a[i] * b[i];
    return sum;
}

static void centre(double *values, unsigned length)
{
    double mean = 0;

    for (unsigned i = 0; i < length; i++)
        mean += (values[i] - mean) / (i + 1);
    for (unsigned i = 0; i < length; i++)
        values[i] -= mean;
}

/* The outcome's autoregression, by Levinson and Durbin's recursion. */
static void choose_filter(struct regression *regression, const double *outcome, unsigned length)
{
    g_autofree double *values = g_memdup2(outcome, length * sizeof(*outcome));
    double covariance[MAX_LAGS + 1], *filter = regression->filter;

    centre(values, length);
    for (unsigned lag = 0; lag <= regression->lags; lag++)
        covariance[lag] = dot(values, values + lag, length - lag);

    double error = covariance[0];

    for (unsigned order = 0; order < regression->lags && error > 0; order++) {
        double reflection = covariance[order + 1], before[MAX_LAGS];

        for (unsigned i = 0; i < order; i++) {
            reflection -= filter[i] * covariance[order - i];
            before[i] = filter[i];
        }
        filter[order] = reflection / error;
        for (unsigned i = 0; i < order; i++)
            filter[i] -= filter[order] * before[order - 1 - i];
        error *= 1 - filter[order] * filter[order];
    }
}

static double *filtered(const struct regression *regression, const double *series)
{
    double *values = g_new(double, regression->rows);

    for (unsigned row = 0; row < regression->rows; row++) {
        unsigned now = row + regression->lags;

        values[row] = series[now];
        for (unsigned lag = 1; lag <= regression->lags; lag++)
            values[row] -= regression->filter[lag - 1] * series[now - lag];
    }
    centre(values, regression->rows);
    return values;
}

unsigned regression_add(struct regression *regression, const double *series)
{
    g_assert(regression->columns < MAX_FIT_COLUMNS);

    unsigned index = regression->columns++;
    struct column *column = &regression->column[index];

    column->values = filtered(regression, series);
    column->included = true;
    column->with_outcome = dot(column->values, regression->outcome, regression->rows);
    for (unsigned i = 0; i <= index; i++) {
        column->products[i] = dot(column->values, regression->column[i].values, regression->rows);
        regression->column[i].products[index] = column->products[i];
    }
    return index;
}

void regression_add_control(struct regression *regression, const double *series)
{
    unsigned index = regression_add(regression, series);
    struct column *column = &regression->column[index];

    column->is_control = true;
    column->included = column->products[index] > ROUNDING * dot(series, series, regression->rows);
}

struct regression *regression_new(const double *outcome, unsigned length)
{
    struct regression *regression = g_new0(struct regression, 1);
    g_autofree double *trend = g_new(double, length);

    g_assert(length > MAX_LAGS);
    regression->lags = CLAMP(length / VALUES_PER_LAG, 1, MAX_LAGS);
    regression->rows = length - regression->lags;
    choose_filter(regression, outcome, length);
    regression->outcome = filtered(regression, outcome);
    regression->residuals = g_new(double, regression->rows);
    for (unsigned i = 0; i < length; i++)
        trend[i] = i;
    regression_add_control(regression, trend);
    return regression;
}

void regression_free(struct regression *regression)
{
    for (unsigned i = 0; i < regression->columns; i++)
        g_free(regression->column[i].values);
    g_free(regression->outcome);
    g_free(regression->residuals);
    g_free(regression);
}

void regression_include(struct regression *regression, unsigned column, bool included)
{
    regression->column[column].included = included;
}

double regression_correlation(const struct regression *regression, unsigned a, unsigned b)
{
    const struct column *column = regression->column;

    return column[a].products[b] / sqrt(column[a].products[a] * column[b].products[b]);
}

static double inverse_at(const struct regression *regression, const struct column *a,
                         const struct column *b)
{
    return regression->inverse[a->place * regression->included + b->place];
}

static bool invert(struct regression *regression)
{
    unsigned size = regression->included;
    gsl_matrix_view view = gsl_matrix_view_array(regression->inverse, size, size);

    for (unsigned i = 0; i < size; i++) {
        const struct column *column = regression->fitted[i];
        double *row = &regression->inverse[(size_t)i * size];

        for (unsigned j = 0; j < size; j++)
            row[j] = column->products[regression->fitted[j] - regression->column];
        row[i] *= 1 + ROUNDING;
        if (!column->is_control)
            row[i] += regression->noise;
    }

    gsl_error_handler_t *handler = gsl_set_error_handler_off();
    int status = gsl_linalg_cholesky_decomp1(&view.matrix);

    if (status == GSL_SUCCESS)
        status = gsl_linalg_cholesky_invert(&view.matrix);
    gsl_set_error_handler(handler);
    return status == GSL_SUCCESS;
}

static void solve(struct regression *regression)
{
    for (unsigned row = 0; row < regression->rows; row++)
        regression->residuals[row] = regression->outcome[row];
    for (unsigned i = 0; i < regression->included; i++) {
        struct column *column = regression->fitted[i];

        column->coefficient = 0;
        for (unsigned j = 0; j < regression->included; j++)
            column->coefficient += inverse_at(regression, column, regression->fitted[j]) *
                                   regression->fitted[j]->with_outcome;
        for (unsigned row = 0; row < regression->rows; row++)
            regression->residuals[row] -= column->coefficient * column->values[row];
    }
}

bool regression_fit(struct regression *regression)
{
    double total = dot(regression->outcome, regression->outcome, regression->rows);

    regression->included = 0;
    for (unsigned i = 0; i < regression->columns; i++) {
        if (!regression->column[i].included)
            continue;
        regression->column[i].place = regression->included;
        regression->fitted[regression->included++] = &regression->column[i];
    }
    regression->freedom = (double)regression->rows - regression->included - 1;
    if (!regression->included || regression->freedom < MIN_FREEDOM || !(total > 0))
        return false;

    /* The penalty depends on the noise, and the noise on the fit. */
    regression->noise = total / regression->rows;
    for (unsigned round = 0; round < NOISE_ROUNDS; round++) {
        if (!invert(regression))
            return false;
        solve(regression);

        double left = dot(regression->residuals, regression->residuals, regression->rows);

        regression->noise = fmax(left, ROUNDING * total) / regression->freedom;
    }
    return true;
}

static double plain_error(const struct regression *regression, const struct column *column)
{
    return sqrt(regression->noise * inverse_at(regression, column, column));
}

double regression_score(const struct regression *regression, unsigned index)
{
    const struct column *column = &regression->column[index];

    return column->coefficient / plain_error(regression, column);
}

/* The coefficient is the sum of these times the outcome. */
static double *weights_of(const struct regression *regression, const struct column *column)
{
    double *weights = g_new0(double, regression->rows);

    for (unsigned i = 0; i < regression->included; i++) {
        const struct column *other = regression->fitted[i];
        double factor = inverse_at(regression, column, other);

        for (unsigned row = 0; row < regression->rows; row++)
            weights[row] += factor * other->values[row];
    }
    return weights;
}

/* What the other columns leave of the outcome. */
static double *left_without(const struct regression *regression, const struct column *column)
{
    double *left = weights_of(regression, column);
    double factor = column->coefficient / inverse_at(regression, column, column);

    for (unsigned row = 0; row < regression->rows; row++)
        left[row] = regression->residuals[row] + factor * left[row];
    return left;
}

/* By how much the two series' autocorrelations raise the variance of their product's sum. */
static double inflation(const double *a, const double *b, unsigned length)
{
    unsigned lags = sqrt(length);
    double sum = 0;

    for (unsigned lag = 1; lag <= lags; lag++)
        sum += (1 - lag / (lags + 1.0)) * dot(a, a + lag, length - lag) *
               dot(b, b + lag, length - lag);
    return fmax(1, 1 + 2 * sum / (dot(a, a, length) * dot(b, b, length)));
}

/* The spread of the product's sum, with no assumption on how large its terms tend to be. */
static double robust_error(const double *a, const double *b, unsigned length)
{
    double sum = 0;

    for (unsigned i = 0; i < length; i++)
        sum += a[i] * b[i] * a[i] * b[i];
    return sqrt(sum);
}

/* Whether the product's sum seldom reaches `observed` once b's values get random places and signs.
 */
static bool beats_shuffles(const double *a, const double *b, unsigned length, double observed,
                           double level)
{
    g_autofree double *shuffled = g_memdup2(b, length * sizeof(*b));
    unsigned short state[3] = {1, 2, 3};
    unsigned shuffles = EXTREME_SHUFFLES / level, extreme = 0;

    for (unsigned done = 0; done < shuffles && extreme < EXTREME_SHUFFLES;) {
        for (unsigned i = 0; i < length; i++) {
            unsigned long draw = nrand48(state);
            unsigned other = (draw / 2) % (i + 1);
            double value = draw % 2 ? shuffled[i] : -shuffled[i];

            shuffled[i] = shuffled[other];
            shuffled[other] = value;
        }
        /* Each rotation of a shuffle is another, and costs no random numbers. */
        for (unsigned turn = 0; turn < length && done < shuffles; turn++, done++)
            extreme +=
                dot(a, shuffled + turn, length - turn) + dot(a + length - turn, shuffled, turn) >=
                observed;
    }
    return extreme < EXTREME_SHUFFLES;
}

bool regression_is_positive(const struct regression *regression, unsigned index, double level)
{
    const struct column *column = &regression->column[index];
    double score = regression_score(regression, index);
    double needed = gsl_cdf_tdist_Qinv(level, regression->freedom);

    if (!(score > needed))
        return false;

    g_autofree double *weights = weights_of(regression, column);
    g_autofree double *left = left_without(regression, column);
    double widening = sqrt(inflation(weights, left, regression->rows));
    double observed = dot(weights, left, regression->rows) / widening;

    if (score / widening <= needed)
        return false;
    /* Student's t takes a few large changes that happen to coincide for overwhelming evidence. */
    if (observed > needed * robust_error(weights, left, regression->rows))
        return true;
    return beats_shuffles(weights, left, regression->rows, observed, level);
}

struct coefficient regression_coefficient(const struct regression *regression, unsigned index)
{
    const struct column *column = &regression->column[index];
    g_autofree double *weights = weights_of(regression, column);
    double error = fmax(plain_error(regression, column),
                        robust_error(weights, regression->residuals, regression->rows));
    double widening = sqrt(inflation(weights, regression->residuals, regression->rows));

    return (struct coefficient){column->coefficient,
                                gsl_cdf_tdist_Qinv(0.025, regression->freedom) * error * widening};
}

double regression_with_outcome(const struct regression *regression, unsigned index,
                               const double *series)
{
    g_autofree double *weights = weights_of(regression, &regression->column[index]);
    g_autofree double *values = filtered(regression, series);

    return dot(weights, values, regression->rows);
}

double regression_share(const struct regression *regression, unsigned index, const double *series)
{
    const struct column *column = &regression->column[index];
    double *left = left_without(regression, column), *values = filtered(regression, series);
    double share =
        dot(left, values, regression->rows) / dot(left, column->values, regression->rows);

    g_free(left);
    g_free(values);
    return share;
}
