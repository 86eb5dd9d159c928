/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/wording.h"

#include <math.h>

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_LOWER] = "lower",
        [VERDICT_HIGHER] = "higher",
        [VERDICT_EQUIVALENT] = "equivalent",
        [VERDICT_INCONCLUSIVE] = "inconclusive",
    };

    return names[verdict];
}

const char *test_name(const struct finding *finding)
{
    if (isnan(finding->estimate.p))
        return NULL;
    return finding->estimate.paired ? "paired" : "welch";
}

static void append_doubts(GString *text, const struct comparison *comparison,
                          const struct finding *finding)
{
    const struct question *question = finding->question;

    if (finding->length_moved)
        g_string_append(text, comparison_length_change(comparison, finding->side) > 0
                                  ? ", in longer runs"
                                  : ", in shorter runs");
    else if (finding->cpu_moved && measure_is_count(question->measure) &&
             !question->subject->fixed_work)
        g_string_append(text, ", CPU% moved");
}

char *verdict_text(const struct comparison *comparison, const struct finding *finding)
{
    GString *text = g_string_new(verdict_name(finding->verdict) ?: "-");

    if (!finding->available[0] && !finding->available[1])
        g_string_assign(text, "not measured");
    else if (!finding->available[0] || !finding->available[1])
        g_string_printf(
            text, "only in %s",
            comparison_side(comparison, finding->available[0] ? 0 : finding->side)->name);
    if (finding->verdict == VERDICT_EQUIVALENT && finding->all_zero)
        g_string_append(text, ", always 0");
    if (finding_gain(finding))
        g_string_append(text, finding_gain(finding) > 0 ? " (better)" : " (worse)");
    if (finding_differs(finding) && finding->within_margin)
        g_string_append_printf(text, ", within %g%%", 100 * comparison->margin);
    if (finding->runs_needed > MOST_RUNS_NEEDED)
        g_string_append_printf(text, ", needs n>%u", finding->runs_needed - 1);
    else if (finding->runs_needed)
        g_string_append_printf(text, ", needs n=%u", finding->runs_needed);
    if (finding_differs(finding))
        append_doubts(text, comparison, finding);
    return g_string_free(text, FALSE);
}

char *title_text(const struct comparison *comparison)
{
    const struct read_experiment *first = side_experiment(comparison_side(comparison, 0));
    const struct read_experiment *last = first;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool one_sweep = first->sweep && comparison->sides->len > 2;

    for (guint i = 1; i < comparison->sides->len; i++) {
        last = side_experiment(comparison_side(comparison, i));
        one_sweep &= last->sweep == first->sweep;
        g_ptr_array_add(names, comparison_side(comparison, i)->name);
    }
    if (one_sweep)
        return g_strdup_printf("Sweep of %s from %s to %s", first->sweep, first->value,
                               last->value);

    g_autofree char *others = names_text(names, 2);

    return g_strdup_printf("%s against %s", others, comparison_side(comparison, 0)->name);
}

char *cpu_text(const struct comparison *comparison)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < comparison->sides->len; i++) {
        const char *brand = comparison_side(comparison, i)->cpu_brand;

        if (g_hash_table_add(seen, (char *)(brand ?: "not recorded")))
            g_string_append_printf(text, "%s%s", i ? "; " : "", brand ?: "not recorded");
    }
    return g_string_free(text, FALSE);
}

static void append_runs(GString *text, const struct comparison *comparison)
{
    const struct side *baseline = comparison_side(comparison, 0);
    unsigned fewest = UINT_MAX, most = 0;
    g_autofree char *cpu = cpu_text(comparison);

    for (guint i = 0; i < comparison->sides->len; i++) {
        fewest = MIN(fewest, comparison_side(comparison, i)->runs->len);
        most = MAX(most, comparison_side(comparison, i)->runs->len);
    }
    g_string_append_printf(text, "Each variant was run %u", fewest);
    if (most > fewest)
        g_string_append_printf(text, " to %u", most);
    g_string_append_printf(text, " time%s and measured with xcmiss", most > 1 ? "s" : "");
    if (baseline->cpu_brand)
        g_string_append_printf(text, " on %s", cpu);
    g_string_append_c(text, '.');
}

static void append_correction(GString *text, const struct comparison *comparison)
{
    size_t others = comparison->tests[false], primary = comparison->tests[true];

    if (others + primary > 1)
        g_string_append_printf(text,
                               " Holm's method holds the chance of any false difference to %g%%",
                               100 * SIGNIFICANCE);
    if (others && primary)
        g_string_append_printf(
            text, ", with %g%% for the %zu primary test%s and %g%% for the %zu other%s.",
            100 * SIGNIFICANCE * PRIMARY_SHARE, primary, primary > 1 ? "s" : "",
            100 * SIGNIFICANCE * (1 - PRIMARY_SHARE), others, others > 1 ? "s" : "");
    else if (others + primary > 1)
        g_string_append_printf(text, " over %zu tests.", others + primary);
}

char *method_text(const struct comparison *comparison)
{
    static const char *const test_titles[2][2] = {
        {NULL, "Welch's t test"},
        {"a paired t test", "a paired t test, or Welch's where runs had no partner,"}};
    bool paired = false, welch = false, zeros = false;
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < comparison->questions->len; i++)
        for (guint side = 1; side < comparison->sides->len; side++) {
            const struct finding *finding =
                question_finding(comparison_question(comparison, i), side);

            paired |= test_name(finding) && finding->estimate.paired;
            welch |= test_name(finding) && !finding->estimate.paired;
            zeros |= test_name(finding) && !finding->estimate.logarithmic;
        }
    append_runs(text, comparison);
    g_string_append(text, " Values are geometric means.");
    if (!paired && !welch)
        return g_string_free(text, FALSE);
    g_string_append_printf(text,
                           " Each ratio to %s has a 95%% confidence interval from %s on the "
                           "logarithms of the runs' values.",
                           comparison_side(comparison, 0)->name, test_titles[paired][welch]);
    if (zeros)
        g_string_append(text, " A metric with a zero or negative value has no logarithm, so it "
                              "uses arithmetic means and Fieller's interval for the ratio.");
    append_correction(text, comparison);
    g_string_append_printf(text,
                           " The intervals are not corrected for multiple tests. Equivalent means "
                           "that two one-sided tests put the ratio within %g%% of 1.",
                           100 * comparison->margin);
    return g_string_free(text, FALSE);
}
