/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The bounds on the re-warm cost hold for simulated guests whose true cost is known, and there is a
 * single figure just where they are close.
 */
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
    CPUS = 8,
    MS = 1000000,
    LINES_PER_MIB = 16384,
    COST = 10000,
    /* A load takes this many instructions, and this long. */
    LOAD_INSTRUCTIONS = 15,
    HIT_NS = 15,
    MISS_NS = 80
};

/* A share of its loads goes to a stream, and always misses. The rest go to its working set. */
struct guest {
    double lines, stream_share;
    bool sweeps;       /* Through its working set; otherwise it reads at random. */
    double slow_lines; /* A second set, which it sweeps with `slow_share` of its loads. */
    double slow_share;
    double heavy_chance, phase_ms; /* In a heavy phase, every load goes to the stream. */
};

static struct script script;
static GRand *dice;
static struct simulation {
    struct guest guest;
    double cached, slow_cached;
    bool heavy;
    uint64_t phase_end_ns, cut_ns, cuts;
    double extra, slices; /* The truth. */
} state;

/* Two threads a core, two cores a cache, and the last two CPUs on a node of their own. */
static void begin(unsigned seed, unsigned llc_mib)
{
    dice = g_rand_new_with_seed(seed);
    state = (struct simulation){.cut_ns = 100 * NS_PER_MS};
    script_begin(&script, CPUS, 4, 2, UINT64_MAX);
    script_domain(&script, GUEST, 1, "guest");
    script_domain(&script, OTHER, 2, "other");
    script_domain(&script, DOM0, 0, "Domain-0");
    array_foreach (struct host_cpu, cpu, script.host->cpus) {
        cpu->core = cpu->id / 2;
        cpu->socket = cpu->node = cpu->id / 6;
        cpu->llc += cpu->node;
        cpu->llc_kib = llc_mib ? (int)llc_mib * 1024 : UNKNOWN;
    }
    script_checkpoint(&script, NULL);
}

struct counts {
    double instructions, misses;
};

/* Runs the guest in small steps, in each of which its miss rate is taken to be steady. */
static struct counts simulate(uint64_t from_ns, uint64_t to_ns)
{
    const struct guest *guest = &state.guest;
    struct counts counts = {0};

    for (uint64_t now_ns = from_ns, step_ns; now_ns < to_ns; now_ns += step_ns) {
        step_ns = MIN(to_ns - now_ns, 100000);
        if (guest->phase_ms && now_ns >= state.phase_end_ns) {
            state.heavy = g_rand_double(dice) < guest->heavy_chance;
            state.phase_end_ns =
                now_ns + g_rand_double_range(dice, 0.5, 1.5) * guest->phase_ms * MS;
        }

        double stream = state.heavy ? 1 : guest->stream_share;
        double absent = guest->lines - state.cached;
        double slow = state.slow_cached < guest->slow_lines ? guest->slow_share : 0;
        double fast = 0;

        if (absent > 0)
            fast = (1 - stream - guest->slow_share) * (guest->sweeps ? 1 : absent / guest->lines);

        double loads = step_ns / (HIT_NS + (stream + fast + slow) * (MISS_NS - HIT_NS));
        double fetched = fmin(fast * loads, absent);

        state.cached += fetched;
        state.slow_cached += slow * loads;
        state.extra += fetched + slow * loads;
        counts.instructions += LOAD_INSTRUCTIONS * loads;
        counts.misses += fetched + (slow + stream) * loads;
    }
    return counts;
}

/* One slice on CPU 0, which the recorder cuts ten times a second. */
static void run_slice(uint32_t serial, double ms, unsigned end)
{
    uint64_t end_ns = script.now_ns[0] + ms * MS * g_rand_double_range(dice, 0.98, 1.02);

    while (script.now_ns[0] < end_ns) {
        uint64_t now_ns = script.now_ns[0], until_ns = MIN(end_ns, state.cut_ns);
        struct counts counts = {1000, 100};

        if (serial == GUEST)
            counts = simulate(now_ns, until_ns);
        /* Xen's own work at a switch or a cut is charged to the guest. */
        script_run(&script, 0, serial, until_ns - now_ns, counts.instructions + 2000,
                   round(counts.misses), until_ns < end_ns ? XEN_XCMISS_END_RUNNING : end);
        if (until_ns < state.cut_ns)
            continue;
        state.cut_ns += g_rand_int_range(dice, 50 * MS, 150 * MS);
        if (++state.cuts % 5 == 0)
            script_checkpoint(&script, NULL);
    }
}

/* The other guest evicts everything. */
static void take_turns(struct guest guest, double slice_ms, double seconds, unsigned end)
{
    uint64_t end_ns = script.now_ns[0] + seconds * NS_PER_SECOND;

    state.guest = guest;
    while (script.now_ns[0] < end_ns) {
        run_slice(OTHER, slice_ms, XEN_XCMISS_END_PREEMPTED);
        state.cached = state.slow_cached = 0;
        state.slices++;
        run_slice(GUEST, slice_ms, end);
    }
}

struct result {
    double misses, at_least, at_most, explained;
    const char *basis;
};

static json_t *finish_rows(void)
{
    script_checkpoint(&script, ENDED_AS_ASKED);

    json_t *run =
        report_json(script.path, (struct report_request){SUBJECT_REWARM, .glob = "guest"});

    script_free(&script);
    g_rand_free(dice);
    return run;
}

static struct result result_of(json_t *run, const char *cause)
{
    json_t *row = report_row(run, "rewarm", "cause", cause);

    return (struct result){row_number(row, "extra_misses"), row_number(row, "at_least"),
                           row_number(row, "at_most"), row_number(row, "explained_percent"),
                           g_intern_string(json_string_value(json_object_get(row, "basis")))};
}

static struct result finish(void)
{
    json_auto_t *run = finish_rows();

    return result_of(run, "preemption");
}

static double truth(void)
{
    return state.extra / state.slices;
}

static bool holds(struct result result, double cost)
{
    return result.at_least <= cost + 0.5 && cost - 0.5 <= result.at_most &&
           (isnan(result.misses) || fabs(result.misses - cost) <= 0.2 * cost);
}

static void assert_holds(struct result result, double cost)
{
    if (!holds(result, cost))
        fail_msg("%.0f (%.0f to %.0f) for a true %.0f", result.misses, result.at_least,
                 result.at_most, cost);
}

static void assert_figure(struct result result, double cost, double tolerance)
{
    assert_holds(result, cost);
    if (!(fabs(result.misses - cost) <= tolerance * cost))
        fail_msg("%.0f to %.0f is too wide for %.0f", result.at_least, result.at_most, cost);
}

static void assert_no_figure(struct result result, const char *reason)
{
    assert_string_equal(result.basis, reason);
    assert_true(isnan(result.misses) && isnan(result.explained));
}

static void a_slice_that_ends_warm_gives_a_figure(void **unused G_GNUC_UNUSED)
{
    begin(1, 0);
    take_turns((struct guest){.lines = 8 * LINES_PER_MIB}, 30, 20, XEN_XCMISS_END_PREEMPTED);

    struct result result = finish();

    assert_figure(result, truth(), 0.005);
    assert_string_equal(result.basis, "late pieces");
    assert_true(result.explained > 99);
}

static void a_slice_that_ends_cold_gives_bounds(void **unused G_GNUC_UNUSED)
{
    begin(2, 0);
    take_turns((struct guest){.lines = 24 * LINES_PER_MIB}, 10, 20, XEN_XCMISS_END_PREEMPTED);

    struct result result = finish();

    assert_holds(result, truth());
    assert_no_figure(result, "too uncertain");
    assert_true(result.at_least > 0.05 * truth());
}

static void the_bounds_hold_for_any_size_and_slice(void **unused G_GNUC_UNUSED)
{
    static const double shares[] = {0.1, 0.3, 0.6, 1}, slices_ms[] = {1, 10, 30};
    unsigned figures = 0;

    for (unsigned i = 0; i < G_N_ELEMENTS(shares) * G_N_ELEMENTS(slices_ms) * 4; i++) {
        struct guest guest = {.lines = shares[i / 12] * 8 * LINES_PER_MIB,
                              .stream_share = i % 4 < 2 ? 0 : 0.02,
                              .sweeps = i % 2};

        begin(i, 8);
        take_turns(guest, slices_ms[i / 4 % 3], 5, XEN_XCMISS_END_PREEMPTED);

        struct result result = finish();

        assert_holds(result, truth());
        figures += !isnan(result.misses);
    }
    assert_true(figures >= 16);
}

/* Nothing else tells it from a guest that never finishes its refill. */
static void a_streamer_loses_a_cacheful_at_most(void **unused G_GNUC_UNUSED)
{
    for (unsigned llc_mib = 0; llc_mib <= 1; llc_mib++) {
        begin(3, llc_mib);
        take_turns((struct guest){.stream_share = 1}, 30, 10, XEN_XCMISS_END_PREEMPTED);

        struct result result = finish();

        assert_holds(result, 0);
        assert_true(llc_mib ? result.at_most < 2 * LINES_PER_MIB : result.at_most > 370000);
    }
}

static void steady_misses_are_not_taken_for_a_cost(void **unused G_GNUC_UNUSED)
{
    begin(4, 2);
    take_turns((struct guest){.lines = LINES_PER_MIB, .stream_share = 0.1}, 30, 20,
               XEN_XCMISS_END_PREEMPTED);

    struct result result = finish();

    assert_holds(result, truth());
    assert_true(result.at_least > 0.7 * truth());
}

static void a_level_rate_is_not_taken_for_a_warm_one(void **unused G_GNUC_UNUSED)
{
    begin(5, 8);
    take_turns((struct guest){.lines = COST, .slow_lines = 6 * LINES_PER_MIB, .slow_share = 0.03},
               30, 20, XEN_XCMISS_END_PREEMPTED);

    struct result result = finish();

    assert_true(truth() > 5 * COST);
    assert_holds(result, truth());
}

/* Heavy phases that are rare may all fall between the cuts, and common ones swamp the cost. */
static void the_bounds_hold_through_phases(void **unused G_GNUC_UNUSED)
{
    static const double chances[] = {0.01, 0.05, 0.2, 0.5}, phases_ms[] = {10, 100, 500};
    unsigned held = 0;

    for (unsigned seed = 0; seed < 120; seed++) {
        begin(seed, 32);
        take_turns((struct guest){.lines = COST,
                                  .heavy_chance = chances[seed % 4],
                                  .phase_ms = phases_ms[seed % 3]},
                   30, 4, XEN_XCMISS_END_PREEMPTED);
        held += holds(finish(), truth());
    }
    assert_in_range(held, 117, 120);
}

static void other_work_at_another_time_is_no_warm_rate(void **unused G_GNUC_UNUSED)
{
    begin(6, 32);
    run_slice(GUEST, 5000, XEN_XCMISS_END_PREEMPTED);
    take_turns((struct guest){.lines = COST, .stream_share = 0.2}, 10, 5, XEN_XCMISS_END_PREEMPTED);
    assert_holds(finish(), truth());
}

/* Its first misses may be its own work, such as reading the request that woke it. */
static void misses_after_a_wake_up_are_not_taken_for_a_cost(void **unused G_GNUC_UNUSED)
{
    begin(7, 8);
    take_turns((struct guest){.lines = COST, .sweeps = true}, 10, 10, XEN_XCMISS_END_BLOCKED);

    struct result result = finish();

    assert_holds(result, 0);
    assert_holds(result, COST);
    assert_no_figure(result, "no warm rate");
}

static void run_before(uint32_t serial)
{
    script_run(&script, 0, serial, MS, 1000, 10, XEN_XCMISS_END_BLOCKED);
}

static void run_burst(unsigned vcpu, unsigned from_cpu, uint64_t instructions, uint64_t misses)
{
    script_slice(&script, &(struct slice){
                              .start_ns = script.now_ns[0],
                              .end_ns = script.now_ns[0] + MS,
                              .serial = GUEST,
                              .vcpu = vcpu,
                              .from_cpu = from_cpu,
                              .end = XEN_XCMISS_END_BLOCKED,
                              .counts = {misses, instructions},
                          });
}

static void a_sleeper_is_compared_with_itself(void **unused G_GNUC_UNUSED)
{
    begin(8, 8);
    for (unsigned i = 0; i < 200; i++) {
        run_before(i % 2 ? OTHER : IDLE_SERIAL);
        run_burst(0, XEN_XCMISS_NO_CPU, 500000 + i, 3000 + i % 7 + i % 2 * COST);
    }

    struct result result = finish();

    assert_figure(result, COST, 0.2);
    assert_string_equal(result.basis, "warm slices");
    assert_true(result.at_least > 0.99 * COST);
}

/* Most of its misses are its own. It is known to be warm once it has missed a cacheful. */
static void a_sleeper_that_fills_the_cache_is_pinned_down(void **unused G_GNUC_UNUSED)
{
    for (unsigned llc_mib = 0; llc_mib <= 1; llc_mib++) {
        begin(12, llc_mib);
        for (unsigned i = 0; i < 5000; i++) {
            run_before(i % 100 ? IDLE_SERIAL : OTHER);
            run_burst(0, XEN_XCMISS_NO_CPU, 500000, 12000 + !(i % 100) * COST);
        }

        struct result result = finish();

        assert_holds(result, COST);
        assert_int_equal(!isnan(result.misses), llc_mib);
    }
}

static void only_like_bursts_of_one_vcpu_are_compared(void **unused G_GNUC_UNUSED)
{
    for (unsigned vcpu = 0; vcpu < 2; vcpu++) {
        begin(9, 8);
        for (unsigned i = 0; i < 100; i++) {
            run_before(OTHER);
            run_burst(0, XEN_XCMISS_NO_CPU, 500000, COST);
            for (unsigned again = 0; again < 1 + vcpu; again++)
                run_burst(vcpu, XEN_XCMISS_NO_CPU, vcpu ? 500000 : 50000, 0);
        }
        assert_holds(finish(), 0);
    }
}

static void causes_and_distances_are_kept_apart(void **unused G_GNUC_UNUSED)
{
    static const struct {
        const char *cause;
        uint32_t before;
        unsigned from_cpu, cost;
    } kinds[] = {
        {"preemption", OTHER, XEN_XCMISS_NO_CPU, COST},
        {"dom0", DOM0, XEN_XCMISS_NO_CPU, 200},
        {"same core", IDLE_SERIAL, 1, 100},
        {"same cache", IDLE_SERIAL, 2, 1000},
        {"other cache", IDLE_SERIAL, 4, 2 * COST},
        {"other node", IDLE_SERIAL, 6, 3 * COST},
    };

    begin(10, 8);
    run_burst(0, XEN_XCMISS_NO_CPU, 100000, 2);
    for (unsigned i = 0; i < 100 * G_N_ELEMENTS(kinds); i++) {
        run_before(kinds[i / 100].before);
        run_burst(0, kinds[i / 100].from_cpu, 100000, 2 + kinds[i / 100].cost);
        run_burst(0, XEN_XCMISS_NO_CPU, 100000, 2);
    }

    json_auto_t *run = finish_rows();

    for (unsigned i = 0; i < G_N_ELEMENTS(kinds); i++)
        assert_figure(result_of(run, kinds[i].cause), kinds[i].cost, 0.02);
    assert_figure(result_of(run, "migration"), (1100 + 5 * COST) / 4.0, 0.02);
    assert_int_equal(json_array_size(json_object_get(run, "rewarm")), G_N_ELEMENTS(kinds) + 1);
}

static void a_few_slices_give_bounds_and_none_give_no_row(void **unused G_GNUC_UNUSED)
{
    begin(11, 8);
    take_turns((struct guest){.lines = COST}, 30, 0.2, XEN_XCMISS_END_PREEMPTED);

    json_auto_t *run = finish_rows();

    assert_holds(result_of(run, "preemption"), truth());
    assert_no_figure(result_of(run, "preemption"), "too few slices");
    assert_int_equal(json_array_size(json_object_get(run, "rewarm")), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slice_that_ends_warm_gives_a_figure),
        cmocka_unit_test(a_slice_that_ends_cold_gives_bounds),
        cmocka_unit_test(the_bounds_hold_for_any_size_and_slice),
        cmocka_unit_test(a_streamer_loses_a_cacheful_at_most),
        cmocka_unit_test(steady_misses_are_not_taken_for_a_cost),
        cmocka_unit_test(a_level_rate_is_not_taken_for_a_warm_one),
        cmocka_unit_test(the_bounds_hold_through_phases),
        cmocka_unit_test(other_work_at_another_time_is_no_warm_rate),
        cmocka_unit_test(misses_after_a_wake_up_are_not_taken_for_a_cost),
        cmocka_unit_test(a_sleeper_is_compared_with_itself),
        cmocka_unit_test(a_sleeper_that_fills_the_cache_is_pinned_down),
        cmocka_unit_test(only_like_bursts_of_one_vcpu_are_compared),
        cmocka_unit_test(causes_and_distances_are_kept_apart),
        cmocka_unit_test(a_few_slices_give_bounds_and_none_give_no_row),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
