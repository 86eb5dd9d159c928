/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison of recordings names the cause that the test built into them. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "base/file.h"
#include "comparison/why_text.h"
#include "recording/run.h"
#include "support/scratch.h"
#include "support/script.h"

#include <cmocka.h>

enum {
    GUEST = 1,
    OTHER,
    RUNS = 3,
    SLICES = 1200,
    SLICE_NS = 1000000,
    INSTRUCTIONS = 1000000,
};

/* The guest sleeps between its slices, and after every so many another domain runs meanwhile. */
struct behaviour {
    unsigned preempted_every;
    double cost, warm_mpki;
};

static void record(const char *path, struct behaviour behaviour, GRand *dice)
{
    struct script script;

    script_begin(&script, 1, 1, 2, UINT64_MAX);
    script_domain(&script, GUEST, 1, "web");
    script_domain(&script, OTHER, 2, "other");
    script_checkpoint(&script, NULL);
    for (unsigned i = 0; i < SLICES; i++) {
        bool preempted = g_rand_int_range(dice, 0, (int)behaviour.preempted_every) == 0;
        double misses = behaviour.warm_mpki * INSTRUCTIONS / 1000 + preempted * behaviour.cost;

        script_run(&script, 0, preempted ? OTHER : IDLE_SERIAL,
                   SLICE_NS + g_rand_int_range(dice, 0, 999), INSTRUCTIONS, 0,
                   XEN_XCMISS_END_BLOCKED);
        script_run(&script, 0, GUEST, SLICE_NS, INSTRUCTIONS,
                   misses * g_rand_double_range(dice, 0.99, 1.01), XEN_XCMISS_END_BLOCKED);
    }
    script_checkpoint(&script, "done");
    assert_int_equal(file_copy(script.path, path), 0);
    script_free(&script);
}

/* As ab stores them: each run's JSON, which names its recording. */
static void make_side(const char *name, struct behaviour behaviour)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(*name);

    for (int pair = 0; pair < RUNS; pair++) {
        g_autofree char *recording = g_strdup_printf("%s/recordings/%d.xcm", name, pair);
        g_autofree char *path = g_strdup_printf("%s/%d.json", name, pair);

        scratch_write(recording, "%s", "");
        record(recording, behaviour, dice);

        json_auto_t *run = recording_run(recording);

        json_object_del(run, "recording");
        json_object_set_new(run, "experiment",
                            json_pack("{ss}", "recording", strchr(recording, '/') + 1));
        assert_int_equal(json_dump_file(run, path, 0), 0);
    }
}

static struct comparison *compare_with(struct behaviour changed)
{
    make_side("a", (struct behaviour){2, 8000, 1});
    make_side("b", changed);
    return compare_paths((char *[]){"a", "b", NULL}, &(struct compare_options){0});
}

static void check_explanation(struct behaviour changed, const char *count, const char *cost)
{
    struct comparison *comparison = compare_with(changed);
    g_autoptr(GPtrArray) shown = explanations_to_show(comparison);

    assert_int_equal(shown->len, 1);

    const struct explanation *explanation = shown->pdata[0];
    g_autofree char *text = explanation_text(comparison, explanation);

    assert_contains(text, count);
    assert_contains(text, cost);
    for (int s = 0; s < 2; s++) {
        double mpki = 0;

        for (enum beginning i = 0; i < BEGINNINGS; i++)
            mpki += explanation->figures[i][s].mpki;
        assert_float_equal(mpki / explanation->finding->estimate.mean[s], 1, 0.01);
    }
    assert_float_equal(explanation->figures[BEGAN_PREEMPTED][1].rewarm / changed.cost, 1, 0.2);
    comparison_free(comparison);
}

static void fewer_preemptions(void **state)
{
    (void)state;
    check_explanation((struct behaviour){8, 8000, 1}, "web has fewer preemptions",
                      "the same cost each");
}

static void cheaper_preemptions(void **state)
{
    (void)state;
    check_explanation((struct behaviour){2, 3000, 1}, "no clear change in preemptions",
                      "a lower cost each");
}

/* A neighbour on the same cache adds misses to every slice, the preempted ones included. */
static void more_misses_while_warm(void **state)
{
    (void)state;
    check_explanation((struct behaviour){2, 8000, 6}, "With b, web",
                      "misses more while its cache is warm");
}

static void a_lost_recording_is_noted(void **state)
{
    (void)state;
    comparison_free(compare_with((struct behaviour){8, 8000, 1}));
    scratch_write("b/recordings/1.xcm", "damaged");

    struct comparison *comparison =
        compare_paths((char *[]){"a", "b", NULL}, &(struct compare_options){0});

    assert_contains(comparison->notes->pdata[0], "1 of the recordings cannot be read");
    assert_true(comparison->explanations->len > 0);
    comparison_free(comparison);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(fewer_preemptions, scratch_enter, scratch_leave),
        cmocka_unit_test_setup_teardown(cheaper_preemptions, scratch_enter, scratch_leave),
        cmocka_unit_test_setup_teardown(more_misses_while_warm, scratch_enter, scratch_leave),
        cmocka_unit_test_setup_teardown(a_lost_recording_is_noted, scratch_enter, scratch_leave),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
