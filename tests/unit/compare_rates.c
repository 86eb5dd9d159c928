/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How often a comparison with the default metrics is wrong. Seeded experiments go from run JSON
 * to verdicts through the code that `xcmiss compare` runs.
 */
#include <gsl/gsl_randist.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "comparison/comparison.h"

enum {
    EXPERIMENTS = 1000,
    DOMAINS = 8,
    PAIRS = 10,
};

#define NOISE 0.03

struct scenario {
    bool paired;
    double drift;  /* Of every figure, from one run to the next. */
    double change; /* Of the first domain's misses, on the second side. */
    double rare;   /* If set, misses are Poisson counts with this mean. */
};

struct outcome {
    unsigned any_difference, found, covered, equivalent;
};

/* One run's JSON serves a whole side, with new figures each time. */
static json_t *blank_run(int side, bool paired)
{
    json_t *domains = json_array();

    for (int i = 0; i < DOMAINS; i++)
        json_array_append_new(domains,
                              json_pack("{si so sf sf s{sf sf sf sf}}", "id", i, "name",
                                        json_sprintf("guest%d", i), "cpu_ns", 0.0, "wait_ns", 0.0,
                                        "counts", "cycles", 6e9, "instructions", 0.0,
                                        "llc-references", 9e7, "llc-misses", 0.0));
    return json_pack("{si sf s[ssss] so s{ss* ss si s[{ss ss sf}]}}", "schema", 1, "seconds", 3.0,
                     "events", "cycles", "instructions", "llc-references", "llc-misses", "domains",
                     domains, "experiment", "id", paired ? "simulated" : NULL, "variant",
                     side ? "b" : "a", "pair", 0, "scores", "workload", "web", "domain", "guest1",
                     "value", 0.0);
}

static void set(json_t *object, const char *key, double value)
{
    assert_int_equal(json_real_set(json_object_get(object, key), value), 0);
}

static double noisy(gsl_rng *random, double value, double noise)
{
    return value * gsl_ran_lognormal(random, 0, noise);
}

static void draw_run(json_t *run, gsl_rng *random, const struct scenario *scenario, int side,
                     int turn)
{
    json_t *experiment = json_object_get(run, "experiment");
    double level = pow(1 + scenario->drift, turn);

    json_integer_set(json_object_get(experiment, "pair"), turn / 2);
    set(json_array_get(json_object_get(experiment, "scores"), 0), "value",
        noisy(random, 500 / level, NOISE));
    for (int i = 0; i < DOMAINS; i++) {
        json_t *domain = json_array_get(json_object_get(run, "domains"), i);
        json_t *counts = json_object_get(domain, "counts");
        double misses = 1e6 * (i + 1) * level * (side && !i ? 1 + scenario->change : 1);

        set(domain, "cpu_ns", round(noisy(random, 1e9 * level, NOISE)));
        set(domain, "wait_ns", round(noisy(random, 2e8 * level, NOISE)));
        set(counts, "instructions", round(noisy(random, 3e9 / level, NOISE)));
        set(counts, "llc-misses",
            scenario->rare ? gsl_ran_poisson(random, scenario->rare)
                           : round(noisy(random, misses, NOISE)));
    }
}

static struct comparison *run_experiment(json_t *runs[2], gsl_rng *random,
                                         const struct scenario *scenario)
{
    GPtrArray *sides = g_ptr_array_new_with_free_func((GDestroyNotify)side_free);
    int side = 0;

    g_ptr_array_add(sides, side_new("/a"));
    g_ptr_array_add(sides, side_new("/b"));
    for (int turn = 0; turn < 2 * PAIRS; turn++) {
        struct stored_run *run = stored_run_new("simulated");

        /* Each pair in random order, as ab runs them. */
        side = turn % 2 ? !side : (int)gsl_rng_uniform_int(random, 2);
        draw_run(runs[side], random, scenario, side, turn);
        assert_int_equal(stored_run_add(run, runs[side]), 0);
        assert_int_equal(side_add(sides->pdata[side], run), 0);
    }
    return comparison_new(sides, &(struct compare_options){0});
}

static struct outcome simulate(struct scenario scenario)
{
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    json_t *runs[2] = {blank_run(0, scenario.paired), blank_run(1, scenario.paired)};
    struct outcome outcome = {0};

    gsl_rng_set(random, 1);
    for (int i = 0; i < EXPERIMENTS; i++) {
        struct comparison *comparison = run_experiment(runs, random, &scenario);
        bool differs = false;

        assert_non_null(comparison);
        assert_int_equal(comparison->tests, 4 * (DOMAINS + 1) + 1);
        for (guint j = 0; j < comparison->findings->len; j++)
            differs |= finding_differs(comparison_finding(comparison, j));
        differs |= comparison->cpu_moves->len > 0;

        const struct finding *changed = comparison_finding(comparison, 0);
        double truth = 1 + scenario.change;

        assert_string_equal(changed->measure.name, "llc-misses");
        assert_int_equal(changed->estimate.paired, scenario.paired);
        outcome.any_difference += differs;
        outcome.found += changed->verdict == (truth > 1 ? VERDICT_HIGHER : VERDICT_LOWER);
        outcome.equivalent += changed->within_margin;
        outcome.covered += changed->estimate.low <= truth && !(changed->estimate.high < truth);
        comparison_free(comparison);
    }
    print_message("of %d: any difference %u; first row found %u, equivalent %u, covered %u\n",
                  EXPERIMENTS, outcome.any_difference, outcome.found, outcome.equivalent,
                  outcome.covered);
    json_decref(runs[0]);
    json_decref(runs[1]);
    gsl_rng_free(random);
    return outcome;
}

static void false_differences_are_rare(void **state)
{
    struct outcome outcome = simulate(*(struct scenario *)*state);

    assert_in_range(outcome.any_difference, 0, 65);
    assert_in_range(outcome.covered, 930, EXPERIMENTS);
}

static void a_change_is_found(void **state)
{
    struct outcome outcome = simulate(*(struct scenario *)*state);

    assert_in_range(outcome.found, 950, EXPERIMENTS);
    assert_in_range(outcome.covered, 930, 970);
    assert_int_equal(outcome.equivalent, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        {"A/A, paired", false_differences_are_rare,
         .initial_state = &(struct scenario){.paired = true}},
        {"A/A, paired, drift", false_differences_are_rare,
         .initial_state = &(struct scenario){.paired = true, .drift = 0.01}},
        {"A/A, unpaired", false_differences_are_rare,
         .initial_state = &(struct scenario){.paired = false}},
        {"A/A, paired, rare misses", false_differences_are_rare,
         .initial_state = &(struct scenario){.paired = true, .rare = 2}},
        {"10% more, paired", a_change_is_found,
         .initial_state = &(struct scenario){.paired = true, .change = 0.1}},
        {"10% fewer, paired", a_change_is_found,
         .initial_state = &(struct scenario){.paired = true, .change = -0.1}},
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
