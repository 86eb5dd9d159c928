/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/why_text.h"

#include <math.h>

/* A re-warm cost is good to about a fifth, so costs that are closer count as the same. */
#define SAME_COST 1.25

enum {
    MOST_EXPLAINED = 6
};

static const struct {
    const char *name, *events;
} beginnings[BEGINNINGS] = {
    [BEGAN_PREEMPTED] = {"after preemption", "preemptions"},
    [BEGAN_MIGRATED] = {"after migration", "migrations"},
    [BEGAN_AFTER_DOM0] = {"after dom0", "interruptions by dom0"},
    [BEGAN_WARM] = {"warm", NULL},
    [BEGAN_UNKNOWN] = {"unknown", NULL},
};

GPtrArray *explanations_to_show(const struct comparison *comparison)
{
    GPtrArray *shown = g_ptr_array_new();

    array_foreach (struct explanation, explanation, comparison->explanations) {
        const struct finding *finding = explanation->finding;

        if (shown->len < MOST_EXPLAINED && finding_differs(finding) &&
            finding == question_largest_change(comparison, finding->question))
            g_ptr_array_add(shown, explanation);
    }
    return shown;
}

/* The part of the MPKI that is re-warming. Where that is not pinned down, the middle of its bounds.
 */
static double rewarm_mpki(const struct beginning_figures *figures)
{
    double each =
        isnan(figures->rewarm) ? (figures->at_least + figures->at_most) / 2 : figures->rewarm;

    return isnan(each) ? 0 : each * figures->per_kilo_instruction;
}

static double rewarm_change(const struct explanation *explanation, enum beginning beginning)
{
    return rewarm_mpki(&explanation->figures[beginning][1]) -
           rewarm_mpki(&explanation->figures[beginning][0]);
}

/* The figure if the data pin it down, and else its bounds. */
static struct shown show_cost(const struct beginning_figures *figures)
{
    struct shown shown = show_scaled(figures->rewarm);

    if (isnan(figures->rewarm) && !isnan(figures->at_most))
        snprintf(shown.text, sizeof(shown.text), "%.12s to %.12s",
                 show_scaled(figures->at_least).text, show_scaled(figures->at_most).text);
    return shown;
}

static const char *cost_change(const struct beginning_figures figures[2])
{
    double low[2], high[2];

    for (int s = 0; s < 2; s++) {
        low[s] = isnan(figures[s].rewarm) ? figures[s].at_least : figures[s].rewarm;
        high[s] = isnan(figures[s].rewarm) ? figures[s].at_most : figures[s].rewarm;
    }
    if (high[1] <= SAME_COST * low[0] && high[0] <= SAME_COST * low[1])
        return "at about the same cost each";
    if (figures[1].at_least > figures[0].at_most)
        return "at a higher cost each";
    if (figures[0].at_least > figures[1].at_most)
        return "at a lower cost each";
    return "with no clear change in the cost of each";
}

static void append_cause(GString *text, const struct explanation *explanation,
                         enum beginning beginning)
{
    static const char *const counts[] = {"fewer", "no clear change in", "more"};
    const struct beginning_figures *figures = explanation->figures[beginning];

    g_string_append_printf(text, "%s %s (%s a second, against %s)",
                           counts[explanation->count_change[beginning] + 1],
                           beginnings[beginning].events, show_scaled(figures[1].per_second).text,
                           show_scaled(figures[0].per_second).text);
    if (!isnan(figures[0].at_most) && !isnan(figures[1].at_most))
        g_string_append_printf(text, ", %s (%s misses, against %s)", cost_change(figures),
                               show_cost(&figures[1]).text, show_cost(&figures[0]).text);
}

/* Whether the change in the warm rate is more than the bounds on the costs leave open. */
static bool is_warm_change_sure(const struct explanation *explanation, double warm_change)
{
    double doubt = 0;

    for (enum beginning i = 0; i < BEGINNINGS; i++)
        for (int s = 0; s < 2; s++) {
            const struct beginning_figures *figures = &explanation->figures[i][s];

            if (i == BEGAN_UNKNOWN)
                doubt += figures->mpki;
            else if (!isnan(figures->at_most))
                doubt += (figures->at_most - figures->at_least) / 2 * figures->per_kilo_instruction;
        }
    return fabs(warm_change) > doubt;
}

/*
 * Slices that begin cold also have the misses that they would have had warm. So a cause is weighed
 * by its re-warm cost, and what no cause accounts for is a change in the warm rate.
 */
char *explanation_text(const struct comparison *comparison, const struct explanation *explanation)
{
    const struct finding *finding = explanation->finding;
    GString *text = g_string_new(NULL);
    double warm_change = 0, largest = 0;
    const char *before = "";

    for (enum beginning i = 0; i < BEGINNINGS; i++) {
        warm_change += explanation->figures[i][1].mpki - explanation->figures[i][0].mpki -
                       rewarm_change(explanation, i);
        largest = fmax(largest, fabs(rewarm_change(explanation, i)));
    }
    largest = fmax(largest, fabs(warm_change));
    g_string_printf(text, "With %s, %s ", comparison_side(comparison, finding->side)->name,
                    finding->question->subject->name);
    for (enum beginning i = 0; beginnings[i].events; i++)
        if (fabs(rewarm_change(explanation, i)) > largest / 4) {
            g_string_append_printf(text, "%shas ", before);
            append_cause(text, explanation, i);
            before = ". It also ";
        }
    if (fabs(warm_change) >= largest / 4 && is_warm_change_sure(explanation, warm_change))
        g_string_append_printf(text, "%smisses %s while its cache is warm", before,
                               warm_change > 0 ? "more" : "less");
    else if (!*before)
        g_string_append(text, "changed, but the recordings do not show why");
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static struct table *new_table(void)
{
    static const char *const numbers[] = {
        "slices_per_second_a", "slices_per_second_b", "mpki_a",     "mpki_b",    "extra_misses_a",
        "extra_misses_b",      "at_least_a",          "at_least_b", "at_most_a", "at_most_b"};
    struct table *table = table_new();

    table_column(table, "domain", "DOMAIN", ALIGN_LEFT);
    table_column(table, "side", NULL, ALIGN_LEFT);
    table_column(table, "began", "SLICES THAT BEGAN", ALIGN_LEFT);
    for (unsigned i = 0; i < G_N_ELEMENTS(numbers); i++)
        table_column(table, numbers[i], NULL, ALIGN_RIGHT);
    table_column(table, NULL, "PER SECOND", ALIGN_RIGHT);
    table_column(table, NULL, "PART OF MPKI", ALIGN_RIGHT);
    table_column(table, NULL, "EXTRA MISSES EACH", ALIGN_RIGHT);
    return table;
}

static void add_rows(struct table *table, const struct comparison *comparison,
                     const struct explanation *explanation)
{
    for (enum beginning i = 0; i < BEGINNINGS; i++) {
        const struct beginning_figures *a = &explanation->figures[i][0], *b = a + 1;
        const double numbers[] = {a->per_second, b->per_second, a->mpki,     b->mpki,
                                  a->rewarm,     b->rewarm,     a->at_least, b->at_least,
                                  a->at_most,    b->at_most};

        if (a->per_second == 0 && b->per_second == 0)
            continue;
        table_text(table, explanation->finding->question->subject->name);
        table_text(table, comparison_side(comparison, explanation->finding->side)->name);
        table_text(table, beginnings[i].name);
        for (unsigned j = 0; j < G_N_ELEMENTS(numbers); j++)
            table_shown(table, numbers[j], "");
        table_textf(table, "%s -> %s", show_scaled(a->per_second).text,
                    show_scaled(b->per_second).text);
        table_textf(table, "%s -> %s", show_fixed(a->mpki, 2).text, show_fixed(b->mpki, 2).text);
        if (isnan(a->at_most) && isnan(b->at_most))
            table_null(table);
        else
            table_textf(table, "%s -> %s", show_cost(a).text, show_cost(b).text);
    }
}

struct table *explanations_table(const struct comparison *comparison, const GPtrArray *explanations)
{
    struct table *table = new_table();

    for (guint i = 0; explanations && i < explanations->len; i++)
        add_rows(table, comparison, explanations->pdata[i]);
    if (!explanations)
        array_foreach (const struct explanation, explanation, comparison->explanations)
            add_rows(table, comparison, explanation);
    return table;
}
