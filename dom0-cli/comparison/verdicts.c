/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/verdicts.h"

#include <math.h>

#include "comparison/holm.h"
#include "comparison/questions.h"

/* What all questions share, with room for the values of one. */
struct tester {
    struct comparison *comparison;
    bool *testable;               /* By side. */
    int *partners;                /* By a run's number: that of the baseline's run in its pair. */
    struct observation *baseline; /* By a run's number; NAN between questions. */
    GArray *all[2], *paired[2];   /* Every value of each side, and those of whole pairs. */
};

static void tester_init(struct tester *tester, struct comparison *comparison)
{
    const struct side *baseline = comparison_side(comparison, 0);

    tester->comparison = comparison;
    tester->testable = g_new(bool, comparison->sides->len);
    for (guint side = 1; side < comparison->sides->len; side++)
        tester->testable[side] =
            !comparison_is_with_itself(comparison, side) &&
            !(side_is_uniform(baseline) && side_is_uniform(comparison_side(comparison, side)));
    tester->partners = g_new(int, comparison->runs->len);
    tester->baseline = g_new(struct observation, comparison->runs->len);
    for (guint i = 0; i < comparison->runs->len; i++) {
        const struct stored_run *run = comparison->runs->pdata[i];
        const struct stored_run *partner = g_hash_table_lookup(baseline->pairs, run->pair);

        tester->partners[i] = partner ? (int)partner->number : -1;
        tester->baseline[i].value = NAN;
    }
    for (int s = 0; s < 2; s++) {
        tester->all[s] = g_array_new(FALSE, FALSE, sizeof(struct observation));
        tester->paired[s] = g_array_new(FALSE, FALSE, sizeof(struct observation));
    }
}

static void tester_clear(struct tester *tester)
{
    g_free(tester->testable);
    g_free(tester->partners);
    g_free(tester->baseline);
    for (int s = 0; s < 2; s++) {
        g_array_unref(tester->all[s]);
        g_array_unref(tester->paired[s]);
    }
}

/* Takes a side's values, from the subject's run at `next` on. Returns where the next side begins.
 */
static guint gather(struct tester *tester, const struct question *question, unsigned side,
                    guint next)
{
    const GPtrArray *runs = question->subject->runs;

    g_array_set_size(tester->all[side > 0], 0);
    g_array_set_size(tester->paired[0], 0);
    g_array_set_size(tester->paired[1], 0);
    for (; next < runs->len && ((struct stored_run *)runs->pdata[next])->side == side; next++) {
        const struct stored_run *run = runs->pdata[next];
        int partner = tester->partners[run->number];
        struct observation own =
            comparison_observe(tester->comparison, run, question->subject, question->measure);

        if (isnan(own.value))
            continue;
        g_array_append_val(tester->all[side > 0], own);
        if (side == 0) {
            tester->baseline[run->number] = own;
        } else if (partner >= 0 && !isnan(tester->baseline[partner].value)) {
            g_array_append_val(tester->paired[0], tester->baseline[partner]);
            g_array_append_val(tester->paired[1], own);
        }
    }
    return next;
}

/*
 * Pairs cancel drift, and a run whose partner is missing would bring it back. So only whole pairs
 * count, unless that would discard most of the smaller side; then every run counts, unpaired.
 */
static void estimate(struct tester *tester, struct finding *finding)
{
    unsigned pairs = tester->paired[0]->len;
    bool by_pairs = pairs >= 2 && 2 * pairs >= MIN(tester->all[0]->len, tester->all[1]->len);
    bool testable = tester->testable[finding->side];
    struct ratio *ratio = &finding->estimate;
    struct sample samples[2];

    finding->all_zero = true;
    for (int s = 0; s < 2; s++) {
        GArray *used = by_pairs ? tester->paired[s] : tester->all[s];

        array_foreach (const struct observation, seen, used)
            finding->all_zero &= seen->value == 0;
        finding->available[s] = tester->all[s]->len;
        finding->used[s] = used->len;
        samples[s] = sample_of(used, finding->question->measure);
    }
    *ratio = ratio_estimate(samples, by_pairs, tester->comparison->margin);
    if (ratio->runs > 1)
        finding->verdict =
            testable && finding->all_zero ? VERDICT_EQUIVALENT : VERDICT_INCONCLUSIVE;
    if (!testable || finding->all_zero)
        ratio->low = ratio->high = ratio->p = ratio->p_equivalent = NAN;
}

static bool depends_on_length(const struct question *question)
{
    return measure_is_count(question->measure) &&
           question->subject->fixed_work != (question->measure->kind == MEASURE_TOTAL);
}

static void test(struct tester *tester, struct question *question)
{
    guint baseline_end = gather(tester, question, 0, 0), next = baseline_end;

    for (guint side = 1; side < tester->comparison->sides->len; side++) {
        struct finding *finding = &question->findings[side - 1];

        next = gather(tester, question, side, next);
        estimate(tester, finding);
        finding->length_moved =
            depends_on_length(question) && comparison_length_change(tester->comparison, side);
    }
    for (guint i = 0; i < baseline_end; i++)
        tester->baseline[((struct stored_run *)question->subject->runs->pdata[i])->number].value =
            NAN;
}

/* The level at which the first test of a group is made. */
static double strictest_level(const struct comparison *comparison, bool primary)
{
    double share = primary ? PRIMARY_SHARE : 1 - PRIMARY_SHARE;

    return SIGNIFICANCE * (comparison->tests[!primary] ? share : 1) /
           MAX(comparison->tests[primary], 1);
}

static void judge(const struct comparison *comparison, struct finding *finding)
{
    const struct ratio *estimate = &finding->estimate;

    if (isnan(estimate->p))
        return;

    /* With few tests left, Holm alone would pass an interval that visibly leaves the margin. */
    finding->within_margin = finding->p_equivalent_adjusted < SIGNIFICANCE &&
                             estimate->low >= 1 / (1 + comparison->margin) &&
                             estimate->high <= 1 + comparison->margin;
    if (finding->p_adjusted < SIGNIFICANCE)
        finding->verdict = estimate->difference < 0 ? VERDICT_LOWER : VERDICT_HIGHER;
    else if (finding->within_margin)
        finding->verdict = VERDICT_EQUIVALENT;
    else
        finding->runs_needed =
            ratio_runs_needed(estimate, strictest_level(comparison, finding->question->primary));
}

static void judge_all(struct comparison *comparison)
{
    size_t each = comparison->sides->len - 1, count = comparison->questions->len * each;
    g_autofree double *different = g_new(double, count), *equivalent = g_new(double, count);

    for (size_t i = 0; i < count; i++) {
        const struct question *question = comparison_question(comparison, i / each);

        different[i] = question->findings[i % each].estimate.p;
        equivalent[i] = question->findings[i % each].estimate.p_equivalent;
        comparison->tests[question->primary] += !isnan(different[i]);
    }
    holm_adjust(different, comparison->primaries * each, count, PRIMARY_SHARE);
    holm_adjust(equivalent, comparison->primaries * each, count, PRIMARY_SHARE);
    for (size_t i = 0; i < count; i++) {
        struct finding *finding = &comparison_question(comparison, i / each)->findings[i % each];

        finding->p_adjusted = different[i];
        finding->p_equivalent_adjusted = equivalent[i];
        judge(comparison, finding);
    }
}

/*
 * Beside a difference, a move of the CPU share that might explain it is worth a warning. Alone it
 * is a claim, and must stand the correction for the number of tests.
 */
static bool has_moved(const struct comparison *comparison, const struct finding *share,
                      const GPtrArray *questions)
{
    const struct ratio *estimate = &share->estimate;
    double least = fmin(estimate->mean[0], estimate->mean[1]);
    double most = fmax(estimate->mean[0], estimate->mean[1]);
    double tests = MAX(comparison->tests[0] + comparison->tests[1], comparison->subjects->len);

    if (!(most > least * (1 + comparison->margin)) || estimate->p >= SIGNIFICANCE)
        return false;
    for (guint i = 0; i < questions->len; i++)
        if (finding_differs(question_finding(questions->pdata[i], share->side)))
            return true;
    return !(estimate->p * tests >= SIGNIFICANCE * (1 - PRIMARY_SHARE));
}

/* `questions` are the subject's. */
static void find_cpu_moves(struct tester *tester, const struct row_subject *subject,
                           const GPtrArray *questions)
{
    struct comparison *comparison = tester->comparison;
    struct question *share =
        question_new(comparison, subject, measure_named(comparison->measures, "cpu"));
    guint earlier = comparison->cpu_moves->len;

    test(tester, share);
    for (guint i = 0; i + 1 < comparison->sides->len; i++) {
        if (!has_moved(comparison, &share->findings[i], questions))
            continue;
        g_array_append_val(comparison->cpu_moves, share->findings[i]);
        for (guint j = 0; j < questions->len; j++)
            ((struct question *)questions->pdata[j])->findings[i].cpu_moved = true;
    }
    if (comparison->cpu_moves->len > earlier)
        g_ptr_array_add(comparison->cpu_shares, share);
    else
        g_free(share);
}

void verdicts_reach(struct comparison *comparison)
{
    g_autoptr(GHashTable) by_subject =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    struct tester tester;

    tester_init(&tester, comparison);
    for (guint i = 0; i < comparison->subjects->len; i++)
        g_hash_table_insert(by_subject, comparison->subjects->pdata[i], g_ptr_array_new());
    for (guint i = 0; i < comparison->questions->len; i++) {
        struct question *question = comparison_question(comparison, i);

        test(&tester, question);
        g_ptr_array_add(g_hash_table_lookup(by_subject, question->subject), question);
    }
    judge_all(comparison);
    for (guint i = 0; i < comparison->subjects->len; i++) {
        const struct row_subject *subject = comparison->subjects->pdata[i];

        find_cpu_moves(&tester, subject, g_hash_table_lookup(by_subject, subject));
    }
    tester_clear(&tester);
}
