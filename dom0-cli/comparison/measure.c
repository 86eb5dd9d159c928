/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/measure.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

struct measure_source {
    const struct stored_run *part; /* NULL if the run lacks the measure. */
    int numerator, denominator;
};

static bool has_both(const struct stored_run *run, const char *first, const char *second)
{
    return stored_run_quantity(run, first) >= 0 &&
           (!second || stored_run_quantity(run, second) >= 0);
}

const struct stored_run *run_part_with(const struct stored_run *run, const char *first,
                                       const char *second)
{
    if (has_both(run, first, second))
        return run;
    for (guint i = 0; i < run->repeats->len; i++)
        if (has_both(run->repeats->pdata[i], first, second))
            return run->repeats->pdata[i];
    return NULL;
}

struct measure *measure_new(struct measure measure, const GPtrArray *runs)
{
    measure.sources = measure.numerator ? g_new0(struct measure_source, runs->len) : NULL;
    for (guint i = 0; measure.sources && i < runs->len; i++) {
        struct measure_source *source = &measure.sources[i];

        source->part = run_part_with(runs->pdata[i], measure.numerator, measure.denominator);
        if (source->part)
            source->numerator = stored_run_quantity(source->part, measure.numerator);
        if (source->part && measure.denominator)
            source->denominator = stored_run_quantity(source->part, measure.denominator);
    }
    return g_memdup2(&measure, sizeof(measure));
}

void measure_free(struct measure *measure)
{
    g_free(measure->sources);
    g_free(measure);
}

/* The last decimal place that a printed number shows. */
static struct observation observe_printed(double value)
{
    double step = 1;

    while (fabs(remainder(value, step)) > fabs(value) * 1e-12)
        step /= 10;
    return (struct observation){value, step};
}

/* A percentile is only known to within its bucket. */
static double latency_step(int figure, double ns)
{
    enum latency_figure which = (figure - FIGURE_LATENCY) % LATENCY_FIGURES;

    if (which == LATENCY_MEAN || which == LATENCY_MAX || !(ns >= 1 << WAIT_STEP_BITS))
        return 1;
    return ldexp(1, ilogb(ns) - WAIT_STEP_BITS);
}

static struct observation observe_row(const struct measure *measure,
                                      const struct measure_source *source, int row)
{
    double value = columns_at(&source->part->columns, row, source->numerator), divisor = 1;

    if (measure->kind == MEASURE_LATENCY)
        return (struct observation){value, latency_step(source->numerator, value)};
    if (measure->kind == MEASURE_FAIRNESS)
        return (struct observation){value, 1e-6};
    if (measure->kind == MEASURE_RATE)
        divisor = source->part->seconds;
    if (measure->kind == MEASURE_QUOTIENT)
        divisor = columns_at(&source->part->columns, row, source->denominator);

    double step = divisor > 0 ? measure->scale / divisor : NAN;

    return (struct observation){value * step, step};
}

struct observation measure_observe(const struct measure *measure, const struct stored_run *run,
                                   const char *domain, int host_row)
{
    const struct observation none = {NAN, NAN};

    if (measure->kind == MEASURE_SECONDS)
        return observe_printed(run->seconds);
    if (measure->kind == MEASURE_SCORE) {
        const struct score *score = stored_run_score(run, measure->score_key);

        return score ? observe_printed(score->value) : none;
    }

    const struct measure_source *source = &measure->sources[run->number];

    if (!source->part)
        return none;

    int row = strcmp(domain, HOST_LABEL) ? stored_run_row(source->part, domain) : host_row;

    return row == NO_ROW ? none : observe_row(measure, source, row);
}

struct sample sample_of(GArray *observations, const struct measure *measure)
{
    double finest = INFINITY;

    /* A score of 120 among scores like 123.4 was printed as finely as they were. */
    if (measure->kind == MEASURE_SCORE || measure->kind == MEASURE_SECONDS) {
        array_foreach (const struct observation, seen, observations)
            finest = fmin(finest, seen->step);
        array_foreach (struct observation, seen, observations)
            seen->step = finest;
    }
    return (struct sample){(void *)observations->data, observations->len};
}

bool measure_is_count(const struct measure *measure)
{
    return measure->kind == MEASURE_TOTAL || (measure->kind == MEASURE_RATE && measure->scale == 1);
}

bool measure_is_of_misses(const struct measure *measure)
{
    return measure->numerator && strcasestr(measure->numerator, "miss") &&
           !strcasestr(measure->numerator, "branch");
}

double measure_shown(const struct measure *measure, double value)
{
    return measure->kind == MEASURE_LATENCY ? value / NS_PER_MS : value;
}

const char *measure_shown_unit(const struct measure *measure)
{
    return measure->kind == MEASURE_LATENCY ? "ms" : measure->unit;
}

const char *measure_title(const struct measure *measure)
{
    const char *unit = measure_shown_unit(measure);

    return unit ? text_keep(g_strdup_printf("%s (%s)", measure->label, unit)) : measure->label;
}
