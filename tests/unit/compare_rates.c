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

#define NOISE 0.05

struct scenario {
    bool paired, workload;
    const char *primary;
    unsigned least_found;
    double drift;  /* Of every figure, from one run to the next. */
    double change; /* Of the first domain's misses, on the second side. */
    double rare;   /* If set, misses are Poisson counts with this mean. */
};

struct outcome {
    unsigned any_difference, found, covered, equivalent;
};

/* One run's JSON serves a whole side, with new figures each time. */
static json_t *blank_run(int side, const struct scenario *scenario)
{
    json_t *domains = json_array(), *scores = json_array();

    for (int i = 0; i < DOMAINS; i++)
        json_array_append_new(domains, json_pack("{si so sf sf s{sf} s{sf sf sf sf}}", "id", i + 1,
                                                 "name", json_sprintf("guest%d", i), "cpu_ns", 0.0,
                                                 "wait_ns", 0.0, "latency", "p99_ns", 0.0, "counts",
                                                 "cycles", 6e9, "instructions", 0.0,
                                                 "llc-references", 9e7, "llc-misses", 0.0));
    if (scenario->workload)
        json_array_append_new(
            scores, json_pack("{ss ss sf}", "workload", "web", "domain", "guest0", "value", 0.0));
    return json_pack("{si sf s[ssss] so s{ss* ss si so}}", "schema", 1, "seconds", 3.0, "events",
                     "cycles", "instructions", "llc-references", "llc-misses", "domains", domains,
                     "experiment", "id", scenario->paired ? "simulated" : NULL, "variant",
                     side ? "b" : "a", "pair", 0, "scores", scores);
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
    if (scenario->workload)
        set(json_array_get(json_object_get(experiment, "scores"), 0), "value",
            noisy(random, 500 / level, NOISE));
    for (int i = 0; i < DOMAINS; i++) {
        json_t *domain = json_array_get(json_object_get(run, "domains"), i);
        json_t *counts = json_object_get(domain, "counts");
        double instructions = round(noisy(random, 3e9 / level, NOISE));
        double mpki = (i + 1) * level * (side && !i ? 1 + scenario->change : 1);

        set(domain, "cpu_ns", round(noisy(random, 1e9 * level, NOISE)));
        set(domain, "wait_ns", round(noisy(random, 2e8 * level, NOISE)));
        set(json_object_get(domain, "latency"), "p99_ns", round(noisy(random, 2e7 * level, NOISE)));
        set(counts, "instructions", instructions);
        set(counts, "llc-misses",
            scenario->rare ? gsl_ran_poisson(random, scenario->rare)
                           : round(noisy(random, mpki, NOISE) * instructions / 1000));
    }
}

static struct comparison *run_experiment(json_t *runs[2], gsl_rng *random,
                                         const struct scenario *scenario)
{
    GPtrArray *sides = g_ptr_array_new_with_free_func((GDestroyNotify)side_free);
    int side = 0;

    g_ptr_array_add(sides, side_new("/a", NULL));
    g_ptr_array_add(sides, side_new("/b", NULL));
    for (int turn = 0; turn < 2 * PAIRS; turn++) {
        struct stored_run *run = stored_run_new("simulated", NULL);

        /* Each pair in random order, as ab runs them. */
        side = turn % 2 ? !side : (int)gsl_rng_uniform_int(random, 2);
        draw_run(runs[side], random, scenario, side, turn);

        g_autoptr(ReadRun) read = run_read(runs[side]);

        assert_int_equal(stored_run_add(run, read), 0);
        assert_int_equal(side_add(sides->pdata[side], run), 0);
    }
    sides_name(sides);
    return comparison_new(sides, &(struct compare_options){.primaries = scenario->primary});
}

static struct outcome simulate(struct scenario scenario)
{
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    json_t *runs[2] = {blank_run(0, &scenario), blank_run(1, &scenario)};
    struct outcome outcome = {0};

    gsl_rng_set(random, 1);
    for (int i = 0; i < EXPERIMENTS; i++) {
        struct comparison *comparison = run_experiment(runs, random, &scenario);
        bool differs = false;

        assert_non_null(comparison);
        assert_int_equal(comparison->tests[false] + comparison->tests[true],
                         5 * DOMAINS + 4 + scenario.workload);
        for (guint j = 0; j < comparison->questions->len; j++)
            differs |= finding_differs(comparison_question(comparison, j)->findings);
        differs |= comparison->cpu_moves->len > 0;

        const struct finding *changed = comparison_question(comparison, 0)->findings;
        double truth = 1 + scenario.change;

        assert_string_equal(changed->question->subject->name, "guest0");
        assert_string_equal(changed->question->measure->name, "mpki");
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

    assert_in_range(outcome.found, ((struct scenario *)*state)->least_found, EXPERIMENTS);
    assert_in_range(outcome.covered, 930, 970);
    assert_int_equal(outcome.equivalent, 0);
}

int main(void)
{
#define SCENARIO(...)                                                                              \
    .initial_state = &(struct scenario)                                                            \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
    const struct CMUnitTest tests[] = {
        {"A/A", false_differences_are_rare, SCENARIO(.paired = true)},
        {"A/A, a declared primary, drift", false_differences_are_rare,
         SCENARIO(.paired = true, .primary = "guest0:mpki", .drift = 0.01)},
        {"A/A, unpaired, a workload", false_differences_are_rare, SCENARIO(.workload = true)},
        {"A/A, rare misses", false_differences_are_rare, SCENARIO(.paired = true, .rare = 2)},
        {"10% fewer, declared", a_change_is_found,
         SCENARIO(.paired = true, .change = -0.1, .primary = "guest0:mpki", .least_found = 950)},
        {"10% fewer, by default", a_change_is_found,
         SCENARIO(.paired = true, .change = -0.1, .least_found = 700)},
        {"10% fewer, in the workload's guest", a_change_is_found,
         SCENARIO(.paired = true, .change = -0.1, .workload = true, .least_found = 700)},
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
