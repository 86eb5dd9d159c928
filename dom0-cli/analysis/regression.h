/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A least-squares fit of one time series on several others, with a test that allows for series that
 * drift, and for ones that change only now and then.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    MAX_FIT_COLUMNS = 80
};

/* Of zeros. The caller frees it. */
double *series_new(unsigned length);

struct regression;

/* Every series has `length` values, and is copied. The fit allows for a level and a trend. */
struct regression *regression_new(const double *outcome, unsigned length);
void regression_free(struct regression *regression);

typedef struct regression Regression;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Regression, regression_free)

/* A series to allow for, whose own coefficient is of no interest. */
void regression_add_control(struct regression *regression, const double *series);

/*
 * Returns the new column's index. It is included. Scale the series so that coefficients far above 1
 * are unlikely: the fit leans towards that where the data cannot choose between columns.
 */
unsigned regression_add(struct regression *regression, const double *series);
void regression_include(struct regression *regression, unsigned column, bool included);

/* Between two columns' changes. */
double regression_correlation(const struct regression *regression, unsigned a, unsigned b);

/* False if the outcome never changes, or the series are too short. The rest need a fit. */
bool regression_fit(struct regression *regression);

/* The coefficient over its plain standard error: good for ranking, but no test. */
double regression_score(const struct regression *regression, unsigned index);

/* Whether the coefficient is above 0. If it is not, this says so with a chance of at most `level`.
 */
bool regression_is_positive(const struct regression *regression, unsigned index, double level);

struct coefficient {
    double value, margin; /* Half the width of the 95% interval. */
};

struct coefficient regression_coefficient(const struct regression *regression, unsigned index);

/* What the column's coefficient would be, were `series` the outcome. */
double regression_with_outcome(const struct regression *regression, unsigned index,
                               const double *series);

/* How far `series` moves with the outcome, as a share of how far the column does. */
double regression_share(const struct regression *regression, unsigned index, const double *series);
