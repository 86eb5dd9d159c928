/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cache references tell a cause from a neighbour whose misses only follow the victim's. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "analysis/blame.h"
#include "base/units.h"

#include <cmocka.h>

enum {
    SAMPLES = 200,
    MAX_NEIGHBOURS = 100
};

#define SAMPLE_NS (100 * NS_PER_MS)

/* Per 1,000 instructions, in the quiet phases and in the loud ones. All guests change together. */
struct habit {
    double references[2], misses[2];
    double noise;
};

static const struct habit streamer = {{2, 30}, {2, 30}, 0.2};
static const struct habit resident = {{40, 40}, {1, 12}, 0.01};
static const struct habit turns_to_stream = {{40, 30}, {0.1, 30}, 0.05};

static struct activity act(const struct habit *habit, bool loud, GRand *dice)
{
    double noise = habit->misses[loud] * g_rand_double_range(dice, -habit->noise, habit->noise);
    double mpki = habit->misses[loud] + noise, thousands = SAMPLE_NS / (1000 + 80 * mpki);

    return (struct activity){mpki * thousands, (habit->references[loud] + noise) * thousands,
                             1000 * thousands};
}

/* Each neighbour has a habit, and the evidence that is expected against it. */
struct neighbour_case {
    const struct habit *habit;
    enum evidence_kind expected;
    bool on_core;
};

static void check(const struct habit *victim, const struct neighbour_case *cases, size_t count)
{
    struct domain *domains = g_new0(struct domain, count);
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    g_autoptr(Samples) samples = samples_new();
    bool loud = false;

    for (unsigned i = 0; i < SAMPLES; i++) {
        struct exposure exposures[MAX_NEIGHBOURS];

        loud ^= g_rand_double(dice) < 0.2;
        for (size_t n = 0; n < count; n++) {
            struct activity activity = act(cases[n].habit, loud, dice);

            exposures[n] = (struct exposure){&domains[n], activity,
                                             .misses_on_core = cases[n].on_core * activity.misses};
        }
        samples_add(samples, SAMPLE_NS,
                    &(struct victim_sample){act(victim, loud, dice), .cpu_ns = SAMPLE_NS},
                    exposures, count);
    }

    g_autoptr(GArray) suspects = blame_rank(samples, (struct rewarm_mpki){0});

    assert_int_equal(suspects->len, count);
    array_foreach (const struct suspect, suspect, suspects) {
        enum evidence_kind expected = cases[suspect->neighbour->total.domain - domains].expected;

        assert_string_equal(evidence_labels[suspect->evidence], evidence_labels[expected]);
        assert_int_equal(!isnan(suspect->added), expected == EVIDENCE_RISES);
    }
    g_free(domains);
}

static void a_streamer_is_blamed_for_a_resident_guest(void **state G_GNUC_UNUSED)
{
    check(&resident, &(struct neighbour_case){&streamer, EVIDENCE_RISES, false}, 1);
}

/* Its misses are as many as the streamer's, so their number does not clear it. */
static void a_resident_guest_is_not_blamed_for_a_streamer(void **state G_GNUC_UNUSED)
{
    static const struct habit evicted = {{40, 40}, {1, 35}, 0.01};

    check(&streamer, &(struct neighbour_case){&evicted, EVIDENCE_SUFFERS, false}, 1);
}

/* Its misses follow the victim's more closely than the culprit's do. */
static void a_fellow_sufferer_does_not_hide_the_culprit(void **state G_GNUC_UNUSED)
{
    const struct neighbour_case cases[] = {{&resident, EVIDENCE_SUFFERS, false},
                                           {&streamer, EVIDENCE_RISES, false}};

    check(&resident, cases, G_N_ELEMENTS(cases));
}

static void a_culprit_need_not_make_more_references(void **state G_GNUC_UNUSED)
{
    check(&resident, &(struct neighbour_case){&turns_to_stream, EVIDENCE_RISES, false}, 1);
}

static void guests_that_serve_one_load_are_not_blamed(void **state G_GNUC_UNUSED)
{
    check(&streamer, &(struct neighbour_case){&streamer, EVIDENCE_SAME_LOAD, false}, 1);
}

/* Lines that it loses from the core's own caches become references. */
static void a_neighbour_on_the_core_may_raise_the_victims_references(void **state G_GNUC_UNUSED)
{
    static const struct habit fits_l2 = {{0.1, 3}, {0.1, 3}, 0.05};

    check(&fits_l2, &(struct neighbour_case){&streamer, EVIDENCE_RISES, true}, 1);
}

/* There are too many for all to be in the fit. */
static void steady_streamers_do_not_crowd_out_the_culprit(void **state G_GNUC_UNUSED)
{
    static const struct habit steady = {{90, 90}, {90, 90}, 0.01};
    struct neighbour_case cases[MAX_NEIGHBOURS] = {{&streamer, EVIDENCE_RISES, false}};

    for (unsigned i = 1; i < MAX_NEIGHBOURS; i++)
        cases[i] = (struct neighbour_case){&steady, EVIDENCE_TOO_STEADY, false};
    check(&resident, cases, MAX_NEIGHBOURS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_streamer_is_blamed_for_a_resident_guest),
        cmocka_unit_test(a_resident_guest_is_not_blamed_for_a_streamer),
        cmocka_unit_test(a_fellow_sufferer_does_not_hide_the_culprit),
        cmocka_unit_test(a_culprit_need_not_make_more_references),
        cmocka_unit_test(guests_that_serve_one_load_are_not_blamed),
        cmocka_unit_test(steady_streamers_do_not_crowd_out_the_culprit),
        cmocka_unit_test(a_neighbour_on_the_core_may_raise_the_victims_references),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
