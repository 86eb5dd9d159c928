/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Experiment files: what they may say, how mistakes are named, and the order of their runs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail
#include <string.h>

#include "base/fail.h"
#include "commands/ab/plan.h"
#include "commands/ab/score.h"
#include "support/scratch.h"

#define TWO_VARIANTS "[variant a]\n[variant b]\nsetup = true\n"
#define TIMED "[experiment]\nduration = 1s\n"

static struct experiment *parse(const char *text, bool aa)
{
    scratch_write("x.ini", "%s", text);
    return experiment_read("x.ini", aa);
}

static const struct section *nth(const GArray *sections, unsigned index)
{
    return section_at(sections, index);
}

static const char *definition_of(const char *text)
{
    g_autoptr(Experiment) experiment = parse(text, false);
    json_auto_t *definition = experiment ? experiment_definition(experiment) : NULL;
    g_autofree char *json = json_dumps(definition, JSON_SORT_KEYS);

    return json ? g_intern_string(json) : failure_message();
}

static void the_way_it_was_typed_does_not_matter(void **state G_GNUC_UNUSED)
{
    const char *clean = definition_of("[experiment]\nwarmup = 2s\n[variant base]\n"
                                      "[variant short slice]\nsetup = xl sched-credit -s -t 1\n"
                                      "[workload web]\ndomain = web1\nrun = ./bench\n"
                                      "score = ([0-9.]+) requests/s\nbetter = higher\n");

    assert_contains(clean, "\"[variant short slice] setup\": [\"xl sched-credit -s -t 1\"]");
    assert_string_equal(
        clean,
        definition_of("\xef\xbb\xbf    [Experiment] ; first\r\n    WarmUp=2000 ms # why\r\n\r\n"
                      "\t# caf\xe9\r\n    [ variant \"base\" ]\r    [variant  short slice]\n"
                      "\xc2\xa0\xc2\xa0setup =\txl sched-credit -s -t 1  \r\n"
                      "    [workload web]\n    domain: 'web1'\n    run = ./bench\n"
                      "    score = ([0-9.]+) requests/s\n    better = Higher"));
}

static void commands_are_taken_whole(void **state G_GNUC_UNUSED)
{
    g_autofree char *filler = g_strnfill(50000, 'x');
    g_autofree char *command = g_strconcat("\"a\" ; B=1 echo '#' # ", filler, " ; end", NULL);
    g_autofree char *text = g_strconcat(TIMED "[variant a]\n[variant b]\nsetup = ", command,
                                        "\nsetup = one \\\n  [two]\nteardown = ends\\\\\n", NULL);
    struct experiment *experiment = parse(text, false);
    const struct section *variant = nth(experiment->variants, 1);

    assert_string_equal(variant->setup[0], command);
    assert_string_equal(variant->setup[1], "one \\\n[two]");
    assert_string_equal(variant->teardown[0], "ends\\\\");
    experiment_free(experiment);
}

static void mistakes_name_their_line_and_cure(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"[experiment]\n\npiars = 3", "line 3: there is no key 'piars': did you mean 'pairs'?"},
        {"[variant a]\nsetup = a \\\n b\nsetpu = c", "line 4: there is no key 'setpu': did you"},
        {"[variant a]\ncolour = red", "[variant] takes setup, teardown"},
        {"[variant a]\npairs = 3", "'pairs' belongs under [experiment]"},
        {"[varaint a]", "line 1: there is no section 'varaint': did you mean 'variant'?"},
        {"[variant a", "line 1: a heading"},
        {"[variant]", "needs a name"},
        {"[variant ../a]", "must not contain a /"},
        {"[variant a\033b]", "control character"},
        {"[variant a]\n[variant A]", "line 2: line 1 has [variant a] already"},
        {"pairs = 3", "needs a heading"},
        {"[experiment]\njust some words", "line 2: expected KEY = VALUE"},
        {"[experiment]\npairs = 3\npairs = 4", "line 3: [experiment] has 'pairs' twice"},
        {"[experiment]\npairs = 0", "from 1 to 10000"},
        {"[experiment]\npairs = 1,000", "not a whole number"},
        {"[experiment]\nwarmup = soon", "line 2: warmup: 'soon' is not a time"},
        {"[experiment]\nevents =", "no value"},
        {"[workload w]\nrun = caf\xe9", "line 2: this is not UTF-8"},
        {"[workload w]\nscore = [0-9]+", "in parentheses"},
        {"[workload w]\nscore = ([0-9]+", "line 2: score: "},
        {"[workload w]\nbetter = more", "higher, lower"},
        {"[variant a]\nxen-args = noreboot", "could not fall back"},
        {TIMED "[variant a]", "needs two"},
        {TWO_VARIANTS, "when a run ends"},
        {TWO_VARIANTS "[workload w]\ndomain = d", "line 4: [workload w] has no command"},
        {TWO_VARIANTS "[workload w]\nrun = x\nscore = (.)", "add better"},
        {TIMED TWO_VARIANTS "[workload w]\nrun = x", "drop the duration"},
        {TIMED TWO_VARIANTS "xen-args = a=$XCMISS_VALUE",
         "[variant b] uses XCMISS_VALUE, but has no"},
        {"[experiment]\nsweep = 1, 2", "'sweep' belongs under [variant NAME]"},
        {TIMED "[variant a]\nsweep = 1, 1\nsetup = x", "cannot make a variant for '1': line 3 has"},
        {TIMED "[variant a]\nsweep = ../1, 2\nsetup = x", "must not contain a /"},
        {TIMED "[variant a]\nsweep = 1, 2", "[variant a-2] has the same build, settings"},
        {TWO_VARIANTS "[workload w]\nrun = x\nbetter = lower\nscore = (.)\nscore.p99 = (.)",
         "add better.p99 = higher"},
        {TWO_VARIANTS "[workload w]\nrun = x\nunit.p98 = ms", "add score.p98 = PATTERN"},
        {"[workload w]\nscore.a = (.)\nscore.A = (.)", "[workload w] a has 'score' twice"},
        {TIMED TWO_VARIANTS "xen = build", "line 3: [variant a] has no 'xen'"},
        {TIMED "xen = nowhere\n" TWO_VARIANTS, "not a folder with xen.gz"},
        {TIMED TWO_VARIANTS "[variant c]\nsetup = true",
         "same build, settings and commands as [var"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_null(parse(cases[i][0], false));
        assert_contains(failure_message(), cases[i][1]);
    }
    assert_null(experiment_read("/dev/zero", false));
    assert_contains(failure_message(), "over 1 MiB");
}

static void builds_are_told_apart_by_id(void **state G_GNUC_UNUSED)
{
    const char *text =
        TIMED "xen-args = xcmiss=always\n[variant a]\nxen = a\n[variant b]\nxen = b\n";
    g_autofree char *other_args = g_strconcat(text, "xen_args = smt=off", NULL);

    scratch_write("a/xen.gz", "a");
    scratch_write("b/xen.gz", "b");
    scratch_write("a/build-id", "0123456789abcdef\n");
    scratch_write("b/build-id", "0123456789ABCDEF\r\n");
    assert_contains(definition_of(text), "has the same build 0123456789abcdef, settings");
    assert_contains(definition_of(other_args), "b] xen-args\": \"xcmiss=always smt=off\"");
    scratch_write("b/build-id", "fedcba9876543210\n");
    assert_contains(definition_of(text), "\"[variant b] xen\": \"fedcba9876543210\"");
}

static void a_sweep_makes_a_variant_for_each_value(void **state G_GNUC_UNUSED)
{
    g_autoptr(Experiment) experiment =
        parse(TIMED "xen-args = sched=credit\n[variant base]\n"
                    "[variant slice]\nsweep = 1,  0.5 30 # ms\nxen-args = "
                    "sched_credit_tslice_ms=${XCMISS_VALUE}",
              false);

    assert_int_equal(experiment->variants->len, 4);
    assert_true(experiment->reboots);
    assert_string_equal(nth(experiment->variants, 2)->name, "slice-0.5");
    assert_string_equal(nth(experiment->variants, 3)->xen_args,
                        "sched=credit sched_credit_tslice_ms=30");
}

static void a_sweep_may_be_typed_in_many_ways(void **state G_GNUC_UNUSED)
{
    const char *clean = definition_of(TIMED "[variant a]\nsetup = x\nsweep = 1, 2");

    assert_contains(clean, "[\"a-1\", \"a-2\"]");
    assert_string_equal(clean, definition_of(TIMED "[variant a]\nsetup = x\nsweep = \"1, 2\""));
    assert_string_equal(clean, definition_of(TIMED "[variant a]\nsetup = x\nsweep = 1,\u00a0 2,"));
    assert_string_equal(clean, definition_of(TIMED "[variant a]\nsetup = x\nSweep: 1\nsweep = 2"));
}

static void aa_doubles_the_first_variant(void **state G_GNUC_UNUSED)
{
    struct experiment *experiment = parse(TIMED "guests = one, \"t, wo\" three # four\n"
                                                "[variant a]\nsetup = first\n[variant b]",
                                          true);

    assert_int_equal(experiment->variants->len, 2);
    assert_string_equal(nth(experiment->variants, 1)->name, "a-again");
    assert_string_equal(nth(experiment->variants, 1)->setup[0], "first");
    assert_true(experiment_names_guest(experiment, "t, wo"));
    assert_true(experiment_names_guest(experiment, "three"));
    assert_false(experiment_names_guest(experiment, "four"));
    experiment_free(experiment);
}

static void each_pair_is_shuffled_fairly_and_repeatably(void **state G_GNUC_UNUSED)
{
    struct experiment *experiment =
        parse(TIMED "pairs = 3000\n" TWO_VARIANTS "[variant c]\nsetup = :", false);
    g_autoptr(GArray) plan = plan_runs(experiment, 7);
    g_autoptr(GArray) shorter = NULL;
    g_autoptr(GArray) reseeded = NULL;
    const struct planned_run *run = (const struct planned_run *)plan->data;
    unsigned a_first = 0, alike = 0;

    for (unsigned pair = 1; pair <= 3000; pair++, run += 3) {
        assert_int_equal(run[2].pair, pair);
        assert_int_equal(1 << (*run[0].variant->name - 'a') | 1 << (*run[1].variant->name - 'a') |
                             1 << (*run[2].variant->name - 'a'),
                         7);
        a_first += *run->variant->name == 'a';
    }
    assert_in_range(a_first, 900, 1100);

    experiment->general.pairs = 100;
    shorter = plan_runs(experiment, 7);
    reseeded = plan_runs(experiment, 8);
    for (unsigned i = 0; i < shorter->len; i++) {
        const struct section *variant = g_array_index(plan, struct planned_run, i).variant;

        assert_ptr_equal(g_array_index(shorter, struct planned_run, i).variant, variant);
        alike += g_array_index(reseeded, struct planned_run, i).variant == variant;
    }
    assert_in_range(alike, 50, 150);
    experiment_free(experiment);
}

static void a_score_is_a_whole_number_or_a_failure(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *pattern, *output;
        double score;
    } good[] = {
        {"([0-9.]+) requests/s", "10 requests/s\n12.5 requests/s\ndone\n", 12.5},
        {"^total: (\\S+)$", "total: -1.5e3\r\n", -1500},
        {"took ([0-9.]+)", "It took 0.25.", 0.25},
        {"^web,\\d+,(\\d+),", "web,7,0,3", 0},
        {"([0-9]+) ms", "run-7 ms", 7},
    };
    static const char *const bad[][2] = {
        {"([0-9.]+) requests/s", "nothing"},
        {"([0-9.]+) requests/s", "1,234.5 requests/s"},
        {"([0-9.]+) requests/s", "1.5e+06 requests/s"},
        {"([0-9.]+) requests/s", "gain: -3 requests/s"},
        {"([0-9]+) requests/s", "12.5 requests/s"},
        {"rate ([0-9.]+)", "rate 12,5"},
        {"rate (\\S+)", "rate nan"},
        {"rate (\\S+)", "rate 3k"},
        {"rate (\\d*)", "rate "},
        {"rate (\\d+)?", "rate x"},
    };
    double score;

    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        assert_int_equal(score_find(good[i].pattern, good[i].output, &score), 0);
        assert_true(score == good[i].score);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_int_equal(score_find(bad[i][0], bad[i][1], &score), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_way_it_was_typed_does_not_matter),
        cmocka_unit_test(commands_are_taken_whole),
        cmocka_unit_test(mistakes_name_their_line_and_cure),
        cmocka_unit_test(builds_are_told_apart_by_id),
        cmocka_unit_test(a_sweep_makes_a_variant_for_each_value),
        cmocka_unit_test(a_sweep_may_be_typed_in_many_ways),
        cmocka_unit_test(aa_doubles_the_first_variant),
        cmocka_unit_test(each_pair_is_shuffled_fairly_and_repeatably),
        cmocka_unit_test(a_score_is_a_whole_number_or_a_failure),
    };

    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
