/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/answers.h"

#include <math.h>
#include <string.h>

enum {
    MOST_CHANGES = 4, /* That get a sentence each. */
    MOST_LISTED = 3,  /* In one sentence. */
};

static const char *side_name(const struct comparison *comparison, unsigned side)
{
    return comparison_side(comparison, side)->name;
}

/* "web1's MPKI" */
static char *question_text(const struct question *question)
{
    const char *label = question->measure->label;
    bool is_named_score =
        question->measure->kind == MEASURE_SCORE && !g_str_has_prefix(label, "score");
    const char *ending = is_named_score ? " score" : "";

    if (question->measure->kind == MEASURE_SECONDS)
        return g_strdup("the length of a run");
    if (question->subject->kind == ABOUT_HOST)
        return g_strconcat("the host's ", label, ending, NULL);
    return g_strconcat(question->subject->name, "'s ", label, ending, NULL);
}

/* "19% lower" or "3.1 times as high" */
static struct shown show_move(const struct finding *finding)
{
    struct shown change = show_change(finding->estimate.ratio), shown;

    if (isnan(finding->estimate.ratio))
        g_strlcpy(shown.text, finding->verdict == VERDICT_LOWER ? "lower" : "higher",
                  sizeof(shown.text));
    else if (*change.text == 'x')
        snprintf(shown.text, sizeof(shown.text), "%.16s times as high", change.text + 1);
    else
        snprintf(shown.text, sizeof(shown.text), "%.16s %s", change.text + 1,
                 *change.text == '-' ? "lower" : "higher");
    return shown;
}

/* "0.81 ms" */
static void append_value(GString *text, const struct finding *finding, int which)
{
    const struct measure *measure = finding->question->measure;
    const char *unit = measure_shown_unit(measure);

    g_string_append(text, show_value(measure_shown(measure, finding->estimate.mean[which])).text);
    if (unit)
        g_string_append_printf(text, " %s", unit);
}

/* Beside a change that is beyond the margin, one within it is not worth a word. */
static bool is_told(const struct finding *finding, const struct finding *largest)
{
    return finding_differs(finding) && (!finding->within_margin || largest->within_margin);
}

/* With several sides: which of them went each way. */
static void append_sides(GString *text, const struct comparison *comparison,
                         const struct finding *largest)
{
    const struct question *question = largest->question;
    const char *before = "";

    for (enum verdict verdict = VERDICT_LOWER; verdict <= VERDICT_HIGHER; verdict++) {
        g_autoptr(GPtrArray) sides = g_ptr_array_new();

        for (guint side = 1; side < comparison->sides->len; side++)
            if (question_finding(question, side)->verdict == verdict &&
                is_told(question_finding(question, side), largest))
                g_ptr_array_add(sides, (char *)side_name(comparison, side));
        if (!sides->len)
            continue;

        g_autofree char *names = names_text(sides, MOST_LISTED);

        g_string_append_printf(
            text, "%s%s with %s", before, verdict == VERDICT_LOWER ? "lower" : "higher",
            sides->len + 1 == comparison->sides->len ? "every other variant" : names);
        before = ", and ";
    }
}

static unsigned count_changes(const struct comparison *comparison, const struct finding *largest)
{
    unsigned count = 0;

    for (guint side = 1; side < comparison->sides->len; side++)
        count += is_told(question_finding(largest->question, side), largest);
    return count;
}

static char *change_sentence(const struct comparison *comparison, const struct finding *largest)
{
    g_autofree char *what = question_text(largest->question);
    GString *text = g_string_new(NULL);

    g_string_printf(text, "%s is ", what);
    if (count_changes(comparison, largest) > 1) {
        append_sides(text, comparison, largest);
        g_string_append(text, ". It changes most with ");
    } else {
        g_string_append_printf(text, "%s with ", show_move(largest).text);
    }
    g_string_append_printf(text, "%s: ", side_name(comparison, largest->side));
    append_value(text, largest, 1);
    g_string_append(text, ", against ");
    append_value(text, largest, 0);
    g_string_append_printf(text, " with %s", side_name(comparison, 0));
    if (largest->length_moved)
        g_string_append(text, ", but in runs of another length");
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static int largest_first(const void *left, const void *right)
{
    double a = finding_size(*(struct finding *const *)left);
    double b = finding_size(*(struct finding *const *)right);

    return (a < b) - (a > b);
}

/* Keeps the findings of the largest changes, in their order, and at least one of each metric. */
static void keep_largest(GPtrArray *changes)
{
    g_autoptr(GPtrArray) ranked = g_ptr_array_copy(changes, NULL, NULL);
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) metrics = g_hash_table_new(NULL, NULL);
    guint count = 0;

    g_ptr_array_sort(ranked, largest_first);
    for (guint i = 0; i < ranked->len && g_hash_table_size(kept) < MOST_CHANGES; i++)
        if (g_hash_table_add(metrics,
                             (char *)((struct finding *)ranked->pdata[i])->question->measure->name))
            g_hash_table_add(kept, ranked->pdata[i]);
    for (guint i = 0; i < ranked->len && g_hash_table_size(kept) < MOST_CHANGES; i++)
        g_hash_table_add(kept, ranked->pdata[i]);
    for (guint i = 0; i < changes->len; i++)
        if (g_hash_table_contains(kept, changes->pdata[i]))
            changes->pdata[count++] = changes->pdata[i];
    g_ptr_array_set_size(changes, count);
}

static void add_changes(GPtrArray *answers, const struct comparison *comparison, GPtrArray *changes)
{
    guint all = changes->len;

    keep_largest(changes);
    for (guint i = 0; i < changes->len; i++)
        g_ptr_array_add(answers, change_sentence(comparison, changes->pdata[i]));
    if (all > changes->len)
        g_ptr_array_add(answers,
                        g_strdup_printf("%u more %s: see the table.", all - changes->len,
                                        all - changes->len > 1 ? "rows differ" : "row differs"));
}

/* What a side's findings say of its misses and of their price. Each is the largest, or NULL. */
struct trade {
    const struct finding *saving, *latency, *score, *fairness;
};

/*
 * Findings come with the primary ones first. Among those that are alike in that, the one of
 * `preferred` goes first, and then a guest's before the host's.
 */
static bool goes_before(const struct finding *later, const struct finding *earlier,
                        const struct row_subject *preferred)
{
    const struct question *a = later->question, *b = earlier->question;

    if (a->primary != b->primary)
        return false;
    if ((a->subject == preferred) != (b->subject == preferred))
        return a->subject == preferred;
    if (a->subject->kind != b->subject->kind)
        return a->subject->kind < b->subject->kind;
    return a->measure->name == b->measure->name && finding_size(later) > finding_size(earlier);
}

static const struct finding *largest_saving(const struct comparison *comparison, unsigned side)
{
    const struct finding *saving = NULL;

    for (guint i = 0; i < comparison->questions->len; i++) {
        const struct finding *finding = question_finding(comparison_question(comparison, i), side);
        bool saves = finding->verdict == VERDICT_LOWER && !finding->length_moved &&
                     measure_is_of_misses(finding->question->measure);

        if (saves && (!saving || goes_before(finding, saving, NULL)))
            saving = finding;
    }
    return saving;
}

/* Fairness is steady enough for a change in its third decimal to show, and that is no price. */
static const struct finding *largest_price(const struct comparison *comparison,
                                           const struct finding *saving, enum measure_kind kind)
{
    const struct finding *price = NULL;

    for (guint i = 0; i < comparison->questions->len; i++) {
        const struct finding *finding =
            question_finding(comparison_question(comparison, i), saving->side);

        if (finding->question->measure->kind != kind || finding_gain(finding) >= 0 ||
            (kind == MEASURE_FAIRNESS && finding->within_margin))
            continue;
        if (!price || goes_before(finding, price, saving->question->subject))
            price = finding;
    }
    return price;
}

static struct trade trade_of(const struct comparison *comparison, unsigned side)
{
    const struct finding *saving = largest_saving(comparison, side);

    if (!saving)
        return (struct trade){0};
    return (struct trade){saving, largest_price(comparison, saving, MEASURE_LATENCY),
                          largest_price(comparison, saving, MEASURE_SCORE),
                          largest_price(comparison, saving, MEASURE_FAIRNESS)};
}

static char *move_text(const struct finding *finding)
{
    g_autofree char *what = question_text(finding->question);

    return g_strdup_printf("%s is %s", what, show_move(finding).text);
}

static char *trade_sentence(const struct comparison *comparison, const GPtrArray *sides,
                            const struct trade *trade)
{
    const struct finding *prices[] = {trade->latency, trade->score, trade->fairness};
    g_autoptr(GPtrArray) worse = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *names = names_text(sides, MOST_LISTED), *saved = move_text(trade->saving);
    g_autofree char *example =
        g_strdup_printf("with %s, ", side_name(comparison, trade->saving->side));

    for (unsigned i = 0; i < G_N_ELEMENTS(prices); i++)
        if (prices[i])
            g_ptr_array_add(worse, move_text(prices[i]));

    g_autofree char *price = names_text(worse, G_N_ELEMENTS(prices));

    return g_strdup_printf("Misses fall at a price with %s: %s%s, but %s, which is worse.", names,
                           sides->len > 1 ? example : "", saved, price);
}

static void add_trade(GPtrArray *answers, const struct comparison *comparison)
{
    g_autoptr(GPtrArray) sides = g_ptr_array_new();
    struct trade largest = {0};

    for (guint side = 1; side < comparison->sides->len; side++) {
        struct trade trade = trade_of(comparison, side);

        if (!trade.saving || !(trade.latency || trade.score || trade.fairness))
            continue;
        g_ptr_array_add(sides, (char *)side_name(comparison, side));
        if (!largest.saving || finding_size(trade.saving) > finding_size(largest.saving))
            largest = trade;
    }
    if (largest.saving)
        g_ptr_array_add(answers, trade_sentence(comparison, sides, &largest));
}

/* The questions that do not differ on any side. */
struct remainder {
    GPtrArray *equivalent, *open; /* Their names. */
    unsigned runs_needed;         /* The fewest that would settle one of those that are open. */
};

static void add_to_remainder(struct remainder *remainder, const struct comparison *comparison,
                             const struct question *question)
{
    bool equivalent = true;

    for (guint side = 1; side < comparison->sides->len; side++) {
        const struct finding *finding = question_finding(question, side);

        equivalent &= finding->verdict == VERDICT_EQUIVALENT;
        if (finding->runs_needed)
            remainder->runs_needed = MIN(remainder->runs_needed, finding->runs_needed);
    }
    g_ptr_array_add(equivalent ? remainder->equivalent : remainder->open, question_text(question));
}

static void add_remainder(GPtrArray *answers, const struct comparison *comparison,
                          const struct remainder *remainder)
{
    g_autofree char *equivalent = names_text(remainder->equivalent, MOST_LISTED);
    g_autofree char *open = names_text(remainder->open, MOST_LISTED);
    g_autofree char *advice =
        g_strdup_printf("; about %u runs a side should settle %s", remainder->runs_needed,
                        remainder->open->len > 1 ? "one of them" : "it");

    if (remainder->equivalent->len)
        g_ptr_array_add(answers, g_strdup_printf("There is no change of %g%% or more in %s.",
                                                 100 * comparison->margin, equivalent));
    if (remainder->open->len)
        g_ptr_array_add(answers,
                        g_strdup_printf("The runs give no verdict on %s%s.", open,
                                        remainder->runs_needed <= MOST_RUNS_NEEDED ? advice : ""));
}

/* So that "no change" in what was asked is not taken for no change at all. */
static void add_others(GPtrArray *answers, const struct comparison *comparison, unsigned first)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    for (guint i = first; i < comparison->questions->len; i++) {
        const struct question *question = comparison_question(comparison, i);
        const struct finding *largest = question_largest_change(comparison, question);

        if (largest && !largest->within_margin && !largest->length_moved)
            g_ptr_array_add(names, question_text(question));
    }

    g_autofree char *list = names_text(names, MOST_LISTED);

    if (names->len)
        g_ptr_array_add(answers, g_strdup_printf("Of the other rows, %s %s.", list,
                                                 names->len > 1 ? "differ" : "differs"));
}

GPtrArray *answers_collect(const struct comparison *comparison)
{
    GPtrArray *answers = g_ptr_array_new_with_free_func(g_free);
    unsigned leading = comparison->primaries ?: comparison->questions->len;
    g_autoptr(GPtrArray) changes = g_ptr_array_new();
    g_autoptr(GPtrArray) equivalent = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) open = g_ptr_array_new_with_free_func(g_free);
    struct remainder remainder = {equivalent, open, .runs_needed = UINT_MAX};

    for (guint i = 0; i < leading; i++) {
        const struct question *question = comparison_question(comparison, i);
        const struct finding *largest = question_largest_change(comparison, question);

        if (largest)
            g_ptr_array_add(changes, (void *)largest);
        else
            add_to_remainder(&remainder, comparison, question);
    }
    add_changes(answers, comparison, changes);
    add_trade(answers, comparison);
    add_remainder(answers, comparison, &remainder);
    if (!changes->len)
        add_others(answers, comparison, leading);
    for (guint i = 0; i < answers->len; i++)
        if (g_str_has_prefix(answers->pdata[i], "the "))
            *(char *)answers->pdata[i] = 'T';
    return answers;
}
