/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --victim finds the neighbour that a simulated victim depends on, and blames no other. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include "support/script.h"

#include <cmocka.h>

enum {
    VICTIM = 1, /* The serial. Neighbour n, from 1, is "guestN", and has serial n + 1. */
    MAX_GUESTS = 41,
    MS = 1000000,
    STEP_NS = 10 * MS,
    SEEDS = 200
};

/* How a guest's own miss rate changes over time. */
enum course {
    NOISE,
    DRIFT, /* It forgets in about three seconds. */
    RANDOM_WALK,
    PHASES,     /* Of about half a second. */
    RARE_STEPS, /* About three in a recording. */
    ON_AND_OFF, /* It does not run at all while it is off. */
    COURSES
};

struct guest {
    enum course course;
    double mean;  /* Misses a microsecond for a neighbour; its own MPKI for the victim. */
    double swing; /* As a share of the mean. */
    double level; /* About -1 to 1. */
    double instructions, misses; /* Since the last cut. */
};

struct host_plan {
    unsigned neighbours, culprit; /* 0 for none. */
    double seconds;
    double added; /* The victim's MPKI while the culprit misses at its mean rate. */
    enum course victim, others;
};

static struct script script;
static GRand *dice;
static struct guest guests[MAX_GUESTS];

static double draw(void)
{
    return g_rand_double_range(dice, -1, 1);
}

static void begin(unsigned seed, unsigned neighbours, unsigned cpus, unsigned cpus_per_llc)
{
    dice = g_rand_new_with_seed(seed);
    script_begin(&script, cpus, cpus_per_llc, 2, UINT64_MAX);
    script_domain(&script, VICTIM, 1, "victim");
    for (unsigned i = 1; i <= neighbours; i++) {
        g_autofree char *name = g_strdup_printf("guest%u", i);

        script_domain(&script, VICTIM + i, 1 + i, name);
    }
}

static json_t *finish_for(const char *victim)
{
    script_checkpoint(&script, ENDED_AS_ASKED);

    json_t *run =
        report_json(script.path, (struct report_request){SUBJECT_VICTIM, .victim = victim});

    script_free(&script);
    g_rand_free(dice);
    return run;
}

static json_t *finish(void)
{
    return finish_for("victim");
}

static double next_rate(struct guest *guest)
{
    static const double chances[COURSES] = {
        [NOISE] = 1, [PHASES] = 0.02, [RARE_STEPS] = 0.001, [ON_AND_OFF] = 0.01};

    if (guest->course == DRIFT)
        guest->level = 0.997 * guest->level + 0.06 * draw();
    else if (guest->course == RANDOM_WALK)
        guest->level += 0.02 * draw();
    else if (g_rand_double(dice) < chances[guest->course])
        guest->level = draw();
    if (guest->course == ON_AND_OFF && guest != guests)
        return guest->level > 0 ? 2 * guest->mean : 0;
    return guest->mean * fmax(1 + guest->swing * guest->level + 0.05 * draw(), 0.01);
}

/* A miss stalls its guest for 80 ns, and an instruction takes 1 ns. */
static void run_step(const struct host_plan *plan, double *added_misses)
{
    double added = 0;

    for (unsigned i = 1; i <= plan->neighbours; i++) {
        double rate = next_rate(&guests[i]);

        guests[i].misses += rate * STEP_NS / 1000;
        guests[i].instructions += rate ? STEP_NS : 0;
        added += i == plan->culprit ? plan->added * rate / guests[i].mean : 0;
    }

    double mpki = next_rate(guests) + added, instructions = STEP_NS / (1 + 0.08 * mpki);

    guests[0].instructions += instructions;
    guests[0].misses += mpki * instructions / 1000;
    *added_misses += added * instructions / 1000;
}

/* Each guest has a CPU to itself, on one cache. Returns the MPKI that the culprit truly adds. */
static double run_busy_host(unsigned seed, struct host_plan plan)
{
    double added_misses = 0, instructions = 0;

    begin(seed, plan.neighbours, plan.neighbours + 1, plan.neighbours + 1);
    guests[0] = (struct guest){plan.victim, 5, 0.3, .level = draw()};
    for (unsigned i = 1; i <= plan.neighbours; i++)
        guests[i] = (struct guest){plan.others < COURSES ? plan.others : (seed + i) % COURSES,
                                   3 * (1 + (i - 1) % 7), 0.8, .level = draw()};
    for (unsigned cuts = 1; script.now_ns[0] < plan.seconds * NS_PER_SECOND; cuts++) {
        uint64_t steps = g_rand_int_range(dice, 5, 16);

        for (unsigned step = 0; step < steps; step++)
            run_step(&plan, &added_misses);
        instructions += guests[0].instructions;
        for (unsigned i = 0; i <= plan.neighbours; i++) {
            script_run(&script, i, guests[i].instructions ? VICTIM + i : IDLE_SERIAL,
                       steps * STEP_NS, guests[i].instructions, guests[i].misses,
                       XEN_XCMISS_END_RUNNING);
            guests[i].instructions = guests[i].misses = 0;
        }
        if (cuts % 5 == 0)
            script_checkpoint(&script, NULL);
    }
    return 1000 * added_misses / instructions;
}

static json_t *row_at(json_t *run, size_t rank)
{
    return json_array_get(json_object_get(run, "suspects"), rank);
}

static const char *text_of(json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static unsigned count_blamed(json_t *run)
{
    unsigned count = 0;

    for (size_t i = 0; row_at(run, i); i++)
        count += !isnan(row_number(row_at(run, i), "added_mpki"));
    return count;
}

static void assert_only_culprit(json_t *run, const char *name, double added, double tolerance)
{
    if (count_blamed(run) != 1 || strcmp(text_of(row_at(run, 0), "name"), name) != 0 ||
        fabs(row_number(row_at(run, 0), "added_mpki") - added) > tolerance * added)
        fail_msg("%s adds %.2f, but: %s", name, added, text_of(run, "finding"));
}

static void the_culprit_is_first_among_seven_busy_neighbours(void **state G_GNUC_UNUSED)
{
    unsigned first = 0, blamed = 0, covered = 0, others = 0;

    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct host_plan plan = {7, 1 + seed % 7, 20, 2, seed % 4, seed % 3 ? PHASES : DRIFT};
        double truth = run_busy_host(seed, plan);
        json_auto_t *run = finish();
        json_t *top = row_at(run, 0);

        if (row_number(top, "id") != 1 + plan.culprit)
            continue;
        first++;
        blamed += count_blamed(run) > 0;
        others += count_blamed(run) > 1;
        covered += row_number(top, "added_mpki_low") <= truth &&
                   truth <= row_number(top, "added_mpki_high");
    }
    print_message("first in %u, blamed in %u, within its interval in %u, with another in %u\n",
                  first, blamed, covered, others);
    assert_in_range(first, 0.95 * SEEDS, SEEDS);
    assert_in_range(blamed, 0.9 * SEEDS, SEEDS);
    assert_in_range(covered, 0.9 * blamed, SEEDS);
    assert_in_range(others, 0, 0.065 * SEEDS);
}

static void assert_few_false_blames(unsigned neighbours, double seconds)
{
    unsigned blamed = 0;

    for (unsigned seed = 0; seed < SEEDS; seed++) {
        run_busy_host(seed, (struct host_plan){neighbours, 0, seconds, 0, seed % ON_AND_OFF,
                                               seed % (COURSES + 1)});

        json_auto_t *run = finish();

        blamed += count_blamed(run) > 0;
    }
    print_message("%u neighbours for %.0f s: %u of %u blame somebody\n", neighbours, seconds,
                  blamed, SEEDS);
    assert_in_range(blamed, 0, 0.065 * SEEDS);
}

static void guests_that_merely_drift_are_not_blamed(void **state G_GNUC_UNUSED)
{
    assert_few_false_blames(7, 20);
    assert_few_false_blames(7, 3);
    assert_few_false_blames(30, 10);
}

static void a_culprit_may_come_and_go_among_many(void **state G_GNUC_UNUSED)
{
    double truth = run_busy_host(1, (struct host_plan){40, 8, 40, 4, DRIFT, ON_AND_OFF});
    json_auto_t *run = finish();

    assert_only_culprit(run, "guest8", truth, 0.15);
    assert_non_null(strstr(text_of(run, "finding"), "guest8 probably causes "));
}

/* Merged samples must tell the same as the ones that they were made of. */
static void a_long_recording_gives_the_same_answer(void **state G_GNUC_UNUSED)
{
    double truth = run_busy_host(2, (struct host_plan){3, 2, 1000, 2, DRIFT, PHASES});
    json_auto_t *run = finish();

    assert_only_culprit(run, "guest2", truth, 0.15);
}

/* A piece of 100 ms on each of four CPUs, of which the last has another cache. */
static void run_round(unsigned round, const uint64_t misses[4])
{
    for (unsigned cpu = 0; cpu < 4; cpu++)
        script_run(&script, cpu, misses[cpu] ? VICTIM + cpu : IDLE_SERIAL, 100 * NS_PER_MS, 1000000,
                   misses[cpu] * (1 + 0.02 * draw()), XEN_XCMISS_END_RUNNING);
    if (round % 5 == 4)
        script_checkpoint(&script, NULL);
}

static void a_culprit_that_starts_once_is_found(void **state G_GNUC_UNUSED)
{
    begin(3, 3, 4, 3);
    for (unsigned round = 0; round < 100; round++)
        run_round(round, (uint64_t[]){round < 50 ? 1000 : 6000, round < 50 ? 0 : 90000, 90000, 0});

    json_auto_t *run = finish();

    assert_only_culprit(run, "guest1", 2.5, 0.1);
    assert_true(fabs(row_number(row_at(run, 0), "mpki_rise") - 5) < 0.1);
    assert_true(row_number(row_at(run, 0), "present_percent") == 50);
    assert_string_equal(text_of(row_at(run, 1), "evidence"), "too steady");
}

static json_t *run_twins(uint64_t twin_misses)
{
    bool on = false;

    begin(4, 3, 4, 3);
    for (unsigned round = 0; round < 100; round++) {
        on ^= g_rand_double(dice) < 0.3;
        run_round(round,
                  (uint64_t[]){on ? 6000 : 1000, on * 90000ULL, on * twin_misses, on * 900000ULL});
    }
    return finish();
}

static void one_that_only_runs_when_the_culprit_does_is_cleared(void **state G_GNUC_UNUSED)
{
    json_auto_t *run = run_twins(300);

    assert_int_equal(json_array_size(json_object_get(run, "suspects")), 2);
    assert_only_culprit(run, "guest1", row_number(row_at(run, 0), "present_percent") / 20, 0.1);
}

static void two_that_cannot_be_told_apart_are_named_but_not_blamed(void **state G_GNUC_UNUSED)
{
    json_auto_t *run = run_twins(80000);

    assert_int_equal(count_blamed(run), 0);
    assert_non_null(strstr(text_of(run, "finding"), "both guest1 and guest2"));
}

/* The victim streams now and then, and evicts its neighbour, whose misses then rise too. */
static void a_sufferer_is_not_blamed_for_a_streamer(void **state G_GNUC_UNUSED)
{
    bool on = false;

    begin(9, 3, 4, 3);
    for (unsigned round = 0; round < 100; round++) {
        on ^= g_rand_double(dice) < 0.3;
        run_round(round, (uint64_t[]){on ? 90000 : 1000, on ? 20000 : 1000, 0, 0});
    }

    json_auto_t *run = finish();

    assert_int_equal(count_blamed(run), 0);
    assert_string_equal(text_of(row_at(run, 0), "evidence"), "too few misses");
}

static void a_suspects_misses_count_once_for_several_victims(void **state G_GNUC_UNUSED)
{
    begin(5, 3, 4, 3);
    for (unsigned round = 0; round < 10; round++)
        run_round(round, (uint64_t[]){5000, 90000, 5000, 0});

    json_auto_t *run = finish_for("victim,guest2");

    assert_true(fabs(row_number(row_at(run, 0), "own_misses") / 900000 - 1) < 0.02);
    assert_non_null(strstr(text_of(run, "finding"), "longer measurement"));
}

static void lost_records_do_not_count_as_absence(void **state G_GNUC_UNUSED)
{
    begin(6, 1, 2, 2);
    for (unsigned round = 0; round < 60; round++) {
        bool streaming = round >= 20;

        script_run(&script, 0, VICTIM, 100 * NS_PER_MS, 100000, streaming ? 5100 : 100,
                   XEN_XCMISS_END_RUNNING);
        script.losing = round >= 30 && round < 50;
        script_run(&script, 1, streaming ? VICTIM + 1 : IDLE_SERIAL, 100 * NS_PER_MS, 100000, 90000,
                   XEN_XCMISS_END_RUNNING);
        script.losing = false;
        if (round % 5 == 4)
            script_checkpoint(&script, NULL);
    }

    json_auto_t *run = finish();

    assert_true(row_number(row_at(run, 0), "mpki_without") == 1);
    assert_int_equal(row_number(row_at(run, 0), "pieces"), 20);
}

/* A slice of 30 ms on CPU 0, which has `first` misses at its start, and `even` ones throughout. */
static void run_turn(uint32_t serial, double first, double even)
{
    double cut = g_rand_double(dice) < 0.3 ? g_rand_double_range(dice, 0.1, 0.9) : 0;

    if (cut)
        script_run(&script, 0, serial, cut * 30 * MS, cut * 1e7, first + cut * even,
                   XEN_XCMISS_END_RUNNING);
    script_run(&script, 0, serial, (1 - cut) * 30 * MS, (1 - cut) * 1e7,
               (cut ? 0 : first) + (1 - cut) * even, XEN_XCMISS_END_PREEMPTED);
    if (script.now_ns[0] > script.checkpoint_ns + 500 * NS_PER_MS)
        script_checkpoint(&script, NULL);
}

static void the_culprit_may_share_the_victims_cpu_with_six_others(void **state G_GNUC_UNUSED)
{
    begin(7, 7, 1, 1);
    for (unsigned round = 0; round < 150; round++) {
        double culprit = 0;

        for (unsigned i = 1; i <= 7; i++) {
            double misses = 30000 * i * (1 + 0.8 * draw());

            run_turn(VICTIM + i, 0, misses);
            culprit += i == 2 ? misses : 0;
        }
        run_turn(VICTIM, culprit / 3, 50000 * (1 + 0.1 * draw()));
    }

    json_auto_t *run = finish();

    assert_only_culprit(run, "guest2", 2, 0.15);
}

static void a_steady_streamer_is_blamed_only_for_a_rewarm_cost(void **state G_GNUC_UNUSED)
{
    for (unsigned cost = 0; cost <= 30000; cost += 30000) {
        begin(8, 2, 1, 1);
        for (unsigned round = 0; round < 100; round++) {
            run_turn(VICTIM + 1, 0, 300000);
            run_turn(VICTIM + 2, 0, 3000);
            run_turn(VICTIM, cost, 10000 * (1 + 0.05 * draw()));
        }

        json_auto_t *run = finish();

        if (cost)
            assert_only_culprit(run, "guest1", 3, 0.1);
        else
            assert_non_null(
                strstr(text_of(run, "finding"), "The miss rate of guest1 hardly changes"));
    }
}

/* The small guests miss because the streamer evicts them too, or because they also stream. */
static void the_interval_holds_however_the_rewarm_cost_divides(void **state G_GNUC_UNUSED)
{
    begin(9, 5, 1, 1);
    for (unsigned round = 0; round < 100; round++) {
        run_turn(VICTIM + 1, 0, 300000);
        for (unsigned i = 2; i <= 5; i++)
            run_turn(VICTIM + i, 0, 40000);
        run_turn(VICTIM, 30000, 100 * (1 + 0.05 * draw()));
    }

    json_auto_t *run = finish();
    json_t *first = row_at(run, 0);

    assert_string_equal(text_of(first, "name"), "guest1");
    assert_true(row_number(first, "added_mpki_low") == 0);
    assert_true(row_number(first, "added_mpki_high") > 2.9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_culprit_is_first_among_seven_busy_neighbours),
        cmocka_unit_test(guests_that_merely_drift_are_not_blamed),
        cmocka_unit_test(a_culprit_may_come_and_go_among_many),
        cmocka_unit_test(a_long_recording_gives_the_same_answer),
        cmocka_unit_test(a_culprit_that_starts_once_is_found),
        cmocka_unit_test(one_that_only_runs_when_the_culprit_does_is_cleared),
        cmocka_unit_test(two_that_cannot_be_told_apart_are_named_but_not_blamed),
        cmocka_unit_test(a_sufferer_is_not_blamed_for_a_streamer),
        cmocka_unit_test(a_suspects_misses_count_once_for_several_victims),
        cmocka_unit_test(lost_records_do_not_count_as_absence),
        cmocka_unit_test(the_culprit_may_share_the_victims_cpu_with_six_others),
        cmocka_unit_test(a_steady_streamer_is_blamed_only_for_a_rewarm_cost),
        cmocka_unit_test(the_interval_holds_however_the_rewarm_cost_divides),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
