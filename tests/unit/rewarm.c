/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The re-warm estimator finds a known cost, and gives no figure where none can be known. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "support/script.h"

#include <cmocka.h>

enum {
    GUEST = 1,
    OTHER,
    DOM0,
    COST = 10000,
    MS = 1000000,
    NS_PER_MISS = 50
};

static struct script script;
static GRand *dice;

static void begin(unsigned seed)
{
    dice = g_rand_new_with_seed(seed);
    script_begin(&script, 2, 2, 2, UINT64_MAX);
    script_domain(&script, GUEST, 1, "guest");
    script_domain(&script, OTHER, 2, "other");
    script_domain(&script, DOM0, 0, "Domain-0");
}

static void run_other(uint32_t serial)
{
    script_run(&script, 0, serial, MS, 1000, 10, XEN_XCMISS_END_BLOCKED);
}

/* An instruction takes 1 ns. The guest first re-warms, and then misses at about `mpki`. */
static void run_guest(double ms, double cost, double mpki, unsigned end)
{
    double rate = mpki / 1000 * g_rand_double_range(dice, 0.8, 1.2);
    double rewarmed = fmin(cost * g_rand_double_range(dice, 0.9, 1.1), ms * MS / NS_PER_MISS);
    double instructions = (ms * MS - rewarmed * NS_PER_MISS) / (1 + rate * NS_PER_MISS);

    script_run(&script, 0, GUEST, ms * MS, instructions, rewarmed + rate * instructions, end);
}

struct result {
    double misses, margin, explained;
    const char *basis;
};

static struct result finish(const char *cause)
{
    script_checkpoint(&script, ENDED_AS_ASKED);

    json_auto_t *run =
        report_json(script.path, (struct report_request){SUBJECT_REWARM, .glob = "guest"});
    json_t *row = report_row(run, "rewarm", "cause", cause);

    script_free(&script);
    g_rand_free(dice);
    return (struct result){row_number(row, "extra_misses"), row_number(row, "margin"),
                           row_number(row, "explained_percent"),
                           g_intern_string(json_string_value(json_object_get(row, "basis")))};
}

static void assert_figure(struct result result, double expected, double tolerance,
                          const char *basis)
{
    assert_string_equal(result.basis, basis);
    assert_true(fabs(result.misses - expected) <= tolerance);
}

static void assert_no_figure(struct result result, const char *reason)
{
    assert_string_equal(result.basis, reason);
    assert_true(isnan(result.misses) && isnan(result.margin) && isnan(result.explained));
}

/* Slices of 30 ms, of which a flush cuts every third. */
static void run_cut_slices(unsigned count, double cost, double mpki)
{
    for (unsigned i = 0; i < count; i++) {
        double first = i % 3 ? 30 : g_rand_double_range(dice, 1, 29);

        run_other(OTHER);
        run_guest(first, cost, mpki, i % 3 ? XEN_XCMISS_END_PREEMPTED : XEN_XCMISS_END_RUNNING);
        if (first < 30)
            run_guest(30 - first, 0, mpki, XEN_XCMISS_END_PREEMPTED);
    }
}

static void fixed_slices_need_a_cut(void **state G_GNUC_UNUSED)
{
    begin(1);
    run_cut_slices(300, COST, 0.2);

    struct result result = finish("preemption");

    assert_figure(result, COST, COST * 0.05, "late pieces");
    assert_true(fabs(result.explained - 63) < 4);

    begin(1);
    for (unsigned i = 0; i < 300; i++) {
        run_other(OTHER);
        run_guest(30, COST, 0.2, XEN_XCMISS_END_PREEMPTED);
    }
    assert_no_figure(finish("preemption"), "no warm rate");
}

/* Slices with more misses have fewer instructions: a regression would see a huge cost. */
static void phases_are_not_taken_for_a_cost(void **state G_GNUC_UNUSED)
{
    begin(2);
    for (unsigned i = 0; i < 500; i++) {
        run_other(OTHER);
        run_guest(g_rand_double_range(dice, 32, 35), 0, i % 2 ? 1 : 60, XEN_XCMISS_END_PREEMPTED);
    }
    assert_no_figure(finish("preemption"), "no warm rate");
}

static void a_streamer_costs_nothing(void **state G_GNUC_UNUSED)
{
    begin(3);
    run_cut_slices(600, 0, 100);

    struct result result = finish("preemption");

    assert_figure(result, 0, result.margin, "late pieces");
    assert_true(result.explained < 1);
}

/* A third of the slices end before the cache is warm, and must not steepen the line. */
static void varied_lengths_tell_the_warm_rate(void **state G_GNUC_UNUSED)
{
    begin(4);
    for (unsigned i = 0; i < 3000; i++) {
        run_other(OTHER);
        run_guest(i % 3 ? g_rand_double_range(dice, 1, 30) : 0.1, COST, 0.2,
                  XEN_XCMISS_END_BLOCKED);
    }
    assert_figure(finish("preemption"), (2.0 * COST + 2000) / 3, COST * 0.05, "slice lengths");
}

/* Each wake-up has misses of its own, which are not the preemption's doing. */
static void a_sleeper_is_compared_with_itself(void **state G_GNUC_UNUSED)
{
    begin(5);
    for (unsigned i = 0; i < 200; i++) {
        bool cold = i % 2;

        run_other(cold ? OTHER : IDLE_SERIAL);
        script_run(&script, 0, GUEST, (1 + cold) * MS, 500000 + i, 3000 + i % 7 + cold * COST,
                   XEN_XCMISS_END_BLOCKED);
    }
    assert_figure(finish("preemption"), COST, 10, "warm slices");
}

static void short_wake_ups_say_nothing_of_long_slices(void **state G_GNUC_UNUSED)
{
    begin(6);
    for (unsigned i = 0; i < 100; i++) {
        run_other(OTHER);
        run_guest(30, COST, 0.2, XEN_XCMISS_END_BLOCKED);
        run_other(IDLE_SERIAL);
        run_guest(0.05, 0, 30, XEN_XCMISS_END_BLOCKED);
    }
    assert_no_figure(finish("preemption"), "no warm rate");
}

static void causes_are_kept_apart(void **state G_GNUC_UNUSED)
{
    static const char *const causes[] = {"preemption", "migration", "dom0"};
    static const double costs[] = {COST, 3 * COST, 200};

    for (unsigned cause = 0; cause < G_N_ELEMENTS(causes); cause++) {
        begin(7);
        for (unsigned i = 0; i < 400; i++) {
            static const uint32_t before[] = {OTHER, OTHER, DOM0, IDLE_SERIAL};
            uint64_t now_ns = script.now_ns[0] + MS;

            run_other(before[i % 4]);
            script_slice(&script, &(struct slice){
                                      now_ns,
                                      now_ns + MS,
                                      GUEST,
                                      .from_cpu = i % 4 == 1 ? 1 : XEN_XCMISS_NO_CPU,
                                      .counts = {50 + (i % 4 < 3 ? costs[i % 4] : 0), 100000},
                                  });
        }
        assert_figure(finish(causes[cause]), costs[cause], 0.01, "warm slices");
    }
}

static void few_or_noisy_slices_give_no_figure(void **state G_GNUC_UNUSED)
{
    begin(8);
    run_cut_slices(19, COST, 0.2);
    assert_no_figure(finish("preemption"), "too few slices");

    begin(8);
    for (unsigned i = 0; i < 30; i++) {
        run_other(OTHER);
        run_guest(20, COST, 0, XEN_XCMISS_END_RUNNING);
        run_guest(10, 0, i % 6 ? 0 : 50, XEN_XCMISS_END_PREEMPTED);
    }
    assert_no_figure(finish("preemption"), "too uncertain");
}

static void the_interval_holds_the_truth(void **state G_GNUC_UNUSED)
{
    unsigned covered = 0;

    for (unsigned seed = 0; seed < 200; seed++) {
        begin(seed);
        run_cut_slices(90, COST, 1);

        struct result result = finish("preemption");

        covered += fabs(result.misses - COST) <= result.margin;
    }
    assert_in_range(covered, 190, 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fixed_slices_need_a_cut),
        cmocka_unit_test(phases_are_not_taken_for_a_cost),
        cmocka_unit_test(a_streamer_costs_nothing),
        cmocka_unit_test(varied_lengths_tell_the_warm_rate),
        cmocka_unit_test(a_sleeper_is_compared_with_itself),
        cmocka_unit_test(short_wake_ups_say_nothing_of_long_slices),
        cmocka_unit_test(causes_are_kept_apart),
        cmocka_unit_test(few_or_noisy_slices_give_no_figure),
        cmocka_unit_test(the_interval_holds_the_truth),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
