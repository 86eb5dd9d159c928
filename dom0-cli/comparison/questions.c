/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/questions.h"

#include <gsl/gsl_rstat.h>
#include <math.h>
#include <string.h>

#include "base/fail.h"
#include "comparison/primary.h"

#define LENGTH_TOLERANCE 1.005

enum {
    MAX_FINDINGS = 500000
};

struct asker {
    struct comparison *comparison;
    GArray *choices;
    GArray *primaries; /* struct primary */
    const struct measure *cpu, *instructions, *seconds;
    bool lengths_agree; /* So closely that totals compare as rates do. */
    bool sides_differ;  /* In the length of their runs. */
    GHashTable *found;  /* The measures of choices that some subject has a value for. */

    /* The subject at hand. */
    const struct row_subject *subject;
    guint first_question;
};

struct question *question_new(const struct comparison *comparison,
                              const struct row_subject *subject, const struct measure *measure)
{
    guint findings = comparison->sides->len - 1;
    struct question *question = g_malloc0(sizeof(*question) + findings * sizeof(struct finding));

    question->subject = subject;
    question->measure = measure;
    for (guint i = 0; i < findings; i++)
        question->findings[i] = (struct finding){.question = question, .side = i + 1};
    return question;
}

static void survey_lengths(struct asker *asker)
{
    const struct comparison *comparison = asker->comparison;
    double shortest = INFINITY, longest = 0;

    for (guint i = 0; i < comparison->runs->len; i++) {
        const struct stored_run *run = comparison->runs->pdata[i];

        shortest = fmin(shortest, run->seconds);
        longest = fmax(longest, run->seconds);
    }
    asker->lengths_agree = longest <= shortest * LENGTH_TOLERANCE;
    for (guint side = 1; side < comparison->sides->len; side++)
        asker->sides_differ |= comparison_length_change(comparison, side) != 0;
}

/* A domain with a fixed job runs about as many instructions, however long that takes it. */
static bool did_fixed_work(const struct asker *asker, const struct row_subject *subject)
{
    if (!asker->instructions || asker->lengths_agree)
        return false;

    gsl_rstat_workspace *totals = gsl_rstat_alloc(), *rates = gsl_rstat_alloc();

    for (guint i = 0; i < subject->runs->len; i++) {
        const struct stored_run *run = subject->runs->pdata[i];
        double total =
            comparison_observe(asker->comparison, run, subject, asker->instructions).value;

        if (total > 0) {
            gsl_rstat_add(log(total), totals);
            gsl_rstat_add(log(total / run->seconds), rates);
        }
    }

    bool is_fixed = gsl_rstat_variance(totals) < gsl_rstat_variance(rates) / 2;

    gsl_rstat_free(totals);
    gsl_rstat_free(rates);
    return is_fixed;
}

/* How many sides have a value, counting no further than 2. */
static unsigned sides_with_values(const struct asker *asker, const struct measure *measure)
{
    const GPtrArray *runs = asker->subject->runs;
    const struct stored_run *first = NULL;

    for (guint i = 0; i < runs->len; i++) {
        const struct stored_run *run = runs->pdata[i];

        if (first && run->side == first->side)
            continue;
        if (isnan(comparison_observe(asker->comparison, run, asker->subject, measure).value))
            continue;
        if (first)
            return 2;
        first = run;
    }
    return first != NULL;
}

static bool is_same_metric(const struct measure *a, const struct measure *b)
{
    return a == b || (a->score_key && a->score_key == b->score_key);
}

/* Returns whether any run has a value. */
static bool ask(struct asker *asker, const struct measure *measure, bool primary)
{
    GPtrArray *questions = asker->comparison->questions;

    if (measure->kind == MEASURE_SECONDS && asker->subject->kind != ABOUT_HOST)
        return false;

    bool has_values = sides_with_values(asker, measure);

    for (guint i = asker->first_question; i < questions->len; i++) {
        struct question *earlier = questions->pdata[i];

        if (is_same_metric(earlier->measure, measure)) {
            earlier->primary |= primary;
            return has_values;
        }
    }

    /* A count that is null throughout keeps its row, or it would go missing unremarked. */
    if (has_values || (measure_is_count(measure) && sides_with_values(asker, asker->cpu))) {
        struct question *question = question_new(asker->comparison, asker->subject, measure);

        question->primary = primary;
        g_ptr_array_add(questions, question);
    }
    return has_values;
}

static bool ask_scores(struct asker *asker, const struct measure *selector, bool primary)
{
    const GArray *scores = asker->subject->scores;
    bool qualified = g_str_has_prefix(selector->name, "score:"), any = false;

    array_foreach (const struct score, score, scores)
        qualified |= score->workload != g_array_index(scores, struct score, 0).workload;
    array_foreach (const struct score, score, scores)
        if (measure_selects(selector, score))
            any |= ask(asker, measure_of_score(asker->comparison->measures, score, qualified),
                       primary);
    return any;
}

static bool ask_metric(struct asker *asker, const struct measure *measure, bool primary)
{
    if (measure->kind == MEASURE_SCORE)
        return ask_scores(asker, measure, primary);
    return ask(asker, measure, primary);
}

/* Where runs differ in length, totals compare for a fixed job, and rates for any other. */
static void ask_count(struct asker *asker, const struct choice *choice)
{
    if (asker->lengths_agree || asker->subject->fixed_work)
        ask(asker, choice->measure, false);
    if (!asker->lengths_agree)
        ask(asker, choice->rate, false);
    if (asker->sides_differ)
        ask(asker, choice->measure, false);
}

static void ask_subject(struct asker *asker, struct row_subject *subject)
{
    asker->subject = subject;
    asker->first_question = asker->comparison->questions->len;
    subject->fixed_work = did_fixed_work(asker, subject);
    array_foreach (const struct choice, choice, asker->choices) {
        if (choice->rate)
            ask_count(asker, choice);
        else if (ask_metric(asker, choice->measure, false))
            g_hash_table_add(asker->found, (void *)choice->measure);
    }
    if (asker->sides_differ && !asker->comparison->named_metrics)
        ask(asker, asker->seconds, false);
    array_foreach (struct primary, primary, asker->primaries)
        if (primary_is_about(primary, subject))
            primary->found |= ask_metric(asker, primary->measure, true);
}

/* Marks the first row of a subject, which is its MPKI where there is one. */
static void mark_defaults_of(struct asker *asker, bool (*is_wanted)(const struct row_subject *),
                             bool with_costs)
{
    const GPtrArray *questions = asker->comparison->questions;

    for (guint i = 0; i < questions->len; i++) {
        struct question *question = questions->pdata[i];
        enum measure_kind kind = question->measure->kind;
        bool leads =
            !i || comparison_question(asker->comparison, i - 1)->subject != question->subject;

        asker->subject = question->subject;
        if (is_wanted(question->subject) && (leads || (with_costs && kind == MEASURE_LATENCY)) &&
            sides_with_values(asker, question->measure) > 1) {
            question->primary = true;
            asker->comparison->primaries++;
        }
    }
}

static bool runs_a_workload(const struct row_subject *subject)
{
    return subject->has_workload && subject->kind != ABOUT_HOST;
}

static bool is_guest(const struct row_subject *subject)
{
    return subject->kind == ABOUT_GUEST;
}

static bool is_host(const struct row_subject *subject)
{
    return subject->kind == ABOUT_HOST;
}

static void mark_defaults(struct asker *asker)
{
    struct comparison *comparison = asker->comparison;

    for (guint i = 0; i < comparison->questions->len; i++) {
        struct question *question = comparison_question(comparison, i);

        question->primary = comparison->named_metrics || question->measure->kind == MEASURE_SCORE;
    }
    if (comparison->named_metrics)
        return;
    mark_defaults_of(asker, runs_a_workload, true);
    if (!comparison->primaries)
        mark_defaults_of(asker, is_guest, false);
    if (!comparison->primaries)
        mark_defaults_of(asker, is_host, false);
}

static int primary_first(const void *left, const void *right)
{
    return (*(struct question *const *)right)->primary - (*(struct question *const *)left)->primary;
}

static int ask_all(struct asker *asker, const struct compare_options *options)
{
    struct comparison *comparison = asker->comparison;

    survey_lengths(asker);
    for (guint i = 0; i < comparison->subjects->len; i++) {
        ask_subject(asker, comparison->subjects->pdata[i]);
        if ((size_t)comparison->questions->len * (comparison->sides->len - 1) > MAX_FINDINGS)
            return fail("that makes more than %d rows: give fewer sides, or choose with --domain "
                        "and --metric",
                        MAX_FINDINGS);
    }
    array_foreach (const struct choice, choice, asker->choices)
        if (options->metrics && !choice->rate &&
            !g_hash_table_contains(asker->found, choice->measure))
            return fail("no run has a value for the metric '%s'", choice->measure->name);
    if (!comparison->questions->len)
        return fail("the runs have no measured figures");
    if (primaries_check_found(comparison, asker->primaries, options) < 0)
        return -1;
    if (!comparison->declared)
        mark_defaults(asker);
    g_ptr_array_sort(comparison->questions, primary_first); /* It is stable. */
    comparison->primaries = 0;
    for (guint i = 0; i < comparison->questions->len; i++)
        comparison->primaries += comparison_question(comparison, i)->primary;
    return 0;
}

int questions_ask(struct comparison *comparison, const struct compare_options *options)
{
    struct measures *measures = comparison->measures;
    g_autoptr(GArray) choices = measures_choose(measures, options->metrics);
    g_autoptr(GArray) primaries = choices ? primaries_read(comparison, choices, options) : NULL;
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);

    if (!primaries)
        return -1;

    struct asker asker = {
        .comparison = comparison,
        .choices = choices,
        .primaries = primaries,
        .cpu = measure_named(measures, "cpu"),
        .instructions =
            measure_named(measures, "instructions") ?: measure_named(measures, "instructions:u"),
        .seconds = measure_named(measures, "seconds"),
        .found = found,
    };

    return ask_all(&asker, options);
}
