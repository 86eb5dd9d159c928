/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/figure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "comparison/wording.h"

static double change_of(const struct comparison *comparison, const struct question *question)
{
    const struct finding *largest = question_largest_change(comparison, question);

    return largest ? finding_size(largest) : 0;
}

static int largest_first(const void *left, const void *right, void *comparison)
{
    double a = change_of(comparison, *(struct question *const *)left);
    double b = change_of(comparison, *(struct question *const *)right);

    return (a < b) - (a > b);
}

GPtrArray *drawing_questions(struct drawing *drawing, unsigned most)
{
    const struct comparison *comparison = drawing->comparison;
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    GPtrArray *questions = g_ptr_array_new();

    for (guint i = 0; i < comparison_printed(comparison); i++)
        g_ptr_array_add(ranked, comparison_question(comparison, i));
    g_ptr_array_sort_with_data(ranked, largest_first, (void *)comparison);
    for (guint i = 0; i < MIN(ranked->len, MAX(most, 1)); i++)
        g_hash_table_add(kept, ranked->pdata[i]);
    for (guint i = 0; i < ranked->len; i++)
        if (g_hash_table_contains(kept, comparison_question(comparison, i)))
            g_ptr_array_add(questions, comparison_question(comparison, i));
    drawing->left_out |= questions->len < ranked->len;
    return questions;
}

const struct question *find_question(const struct comparison *comparison,
                                     const struct row_subject *subject, const char *metric)
{
    for (guint i = 0; i < comparison->questions->len; i++) {
        const struct question *question = comparison_question(comparison, i);

        if (question->subject == subject && !strcmp(question->measure->name, metric))
            return question;
    }
    return NULL;
}

/* The interval of two runs can be vast, and must not squeeze everything else. */
void extent_add_level(struct extent *extent, struct level level)
{
    extent_add(extent, level.mean);
    if (isnan(level.low))
        return;
    extent_add(extent, level.mean > 0 ? fmax(level.low, level.mean / 2) : level.low);
    extent_add(extent, level.mean > 0 ? fmin(level.high, level.mean * 2) : level.high);
}

void caption_means(struct drawing *drawing)
{
    bool any_single = false;

    for (guint side = 0; side < drawing->comparison->sides->len; side++)
        any_single |= comparison_side(drawing->comparison, side)->runs->len == 1;
    chart_caption(&drawing->chart, any_single
                                       ? "Means with 95% intervals. Hollow: one run, no interval."
                                       : "Means with 95% intervals.");
}

char *question_heading(const struct question *question)
{
    return g_strconcat(question->subject->name, ": ", measure_title(question->measure), NULL);
}

double sides_width(const struct comparison *comparison)
{
    double width = 0;

    for (guint i = 0; i < comparison->sides->len; i++)
        width = fmax(width, chart_text_width(comparison_side(comparison, i)->name));
    return fmin(width, CHART_WIDTH / 3.0);
}

static enum plot_kind usual_kind(const struct comparison *comparison)
{
    const struct side *last = comparison_side(comparison, comparison->sides->len - 1);

    return comparison->sides->len > 2 && side_experiment(last)->sweep ? PLOT_SWEEP : PLOT_RATIOS;
}

int figure_write(const struct comparison *comparison, enum plot_kind kind, bool in_page, FILE *out)
{
    static int (*const draw[])(struct drawing *) = {[PLOT_RATIOS] = draw_ratios,
                                                    [PLOT_VALUES] = draw_values,
                                                    [PLOT_SWEEP] = draw_sweep,
                                                    [PLOT_TRADEOFF] = draw_tradeoff};
    struct drawing drawing = {.comparison = comparison};
    g_autofree char *title = title_text(comparison), *cpu = cpu_text(comparison);
    g_autofree char *machine = g_strconcat("CPU: ", cpu, NULL);

    chart_begin(&drawing.chart);
    if (draw[kind == PLOT_USUAL ? usual_kind(comparison) : kind](&drawing) < 0) {
        chart_discard(&drawing.chart);
        return -1;
    }
    if (comparison_side(comparison, 0)->cpu_brand)
        chart_caption(&drawing.chart, machine);
    if (drawing.left_out && in_page)
        chart_caption(&drawing.chart, "Only the rows with the largest changes are drawn.");
    else if (drawing.left_out)
        notice("the figure has room only for the rows with the largest changes: choose others with "
               "--domain or --metric");
    chart_end(&drawing.chart, title, out);
    return 0;
}
