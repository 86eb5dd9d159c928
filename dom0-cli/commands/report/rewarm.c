/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/report/rewarm.h"

#include <math.h>

#include "analysis/costs.h"

static const char *const cause_labels[CAUSES] = {"preemption", "migration", "dom0"};

static const char *const distance_labels[DISTANCES] = {
    [DISTANCE_CORE] = "same core",
    [DISTANCE_CACHE] = "same cache",
    [DISTANCE_NODE] = "other cache",
    [DISTANCE_FAR] = "other node",
};

static const char *const basis_labels[] = {
    [BASIS_WARM_SLICES] = "warm slices", [BASIS_LATE_PIECES] = "late pieces",
    [BASIS_NO_MISSES] = "no misses",     [TOO_FEW_SLICES] = "too few slices",
    [NO_WARM_RATE] = "no warm rate",     [TOO_UNCERTAIN] = "too uncertain",
};

struct rewarm {
    struct view view;
    struct costs *costs;
};

static int take_batch(struct view *view, const struct batch *batch)
{
    return costs_add(((struct rewarm *)view)->costs, batch);
}

static void add_columns(struct table *table)
{
    table_column(table, "id", "ID", ALIGN_RIGHT);
    table_column(table, "name", "NAME", ALIGN_LEFT);
    table_column(table, "cause", NULL, ALIGN_LEFT);
    table_column(table, NULL, "AFTER", ALIGN_LEFT);
    table_column(table, "slices", "SLICES", ALIGN_RIGHT);
    table_column(table, "extra_misses", "EXTRA MISSES", ALIGN_RIGHT);
    table_column(table, "margin", NULL, ALIGN_RIGHT);
    table_column(table, "explained_percent", NULL, ALIGN_RIGHT);
    table_column(table, "basis", NULL, ALIGN_LEFT);
    table_column(table, "at_least", "AT LEAST", ALIGN_RIGHT);
    table_column(table, "at_most", "AT MOST", ALIGN_RIGHT);
    table_column(table, NULL, "EXPLAINS%", ALIGN_RIGHT);
}

/* Of all the domain's misses. */
static double explained(const struct domain_costs *costs, const struct estimate *estimate,
                        double misses_each)
{
    double misses = 0;

    for (enum origin origin = 0; origin < ORIGINS; origin++)
        misses += costs->began[origin].misses;
    return percent(MIN(misses, misses_each * estimate->slices), misses);
}

static void add_share(struct table *table, double least, double most)
{
    if (isnan(least))
        table_null(table);
    else if (round(least) == round(most))
        table_textf(table, "%.0f", round(least));
    else
        table_textf(table, "%.0f-%.0f", round(least), round(most));
}

static void add_row(struct view_output *output, const struct domain_costs *costs,
                    const struct estimate *estimate, const char *cause, const char *indent)
{
    struct table *table = output->table;

    if (!estimate->slices)
        return;
    view_row(output);
    table_id(table, costs->domain->id);
    table_text(table, costs->domain->name);
    table_text(table, cause);
    table_textf(table, "%s%s", indent, cause);
    table_count(table, estimate->slices);
    if (isnan(estimate->misses))
        table_null(table);
    else
        table_shown(table, estimate->misses, show_count(round(estimate->misses)).text);
    table_real(table, estimate->margin, 0);
    table_real(table, explained(costs, estimate, estimate->misses), 1);
    table_text(table, basis_labels[estimate->basis]);
    table_count(table, estimate->at_least);
    table_count(table, estimate->at_most);
    add_share(table, explained(costs, estimate, estimate->at_least),
              explained(costs, estimate, estimate->at_most));
}

static void add_rows(struct view_output *output, const struct domain_costs *costs)
{
    for (enum cause cause = 0; cause < CAUSES; cause++) {
        add_row(output, costs, &costs->rewarm[cause], cause_labels[cause], "");
        for (enum distance i = 0; cause == CAUSE_MIGRATION && i < DISTANCES; i++)
            add_row(output, costs, &costs->by_distance[i], distance_labels[i], "  ");
    }
}

static void end_interval(struct view *view, struct view_output *output)
{
    g_autoptr(GArray) domains = costs_take(((struct rewarm *)view)->costs);

    add_columns(output->table);
    array_foreach (const struct domain_costs, costs, domains)
        add_rows(output, costs);
    g_clear_pointer(&view->finding, g_free);
    if (!table_row_count(output->table))
        view->finding = g_strdup("No vCPU had to re-warm its cache: none ran after another vCPU, "
                                 "or moved to another CPU.");
}

static void rewarm_free(struct view *view)
{
    costs_free(((struct rewarm *)view)->costs);
    g_free(view->finding);
    g_free(view);
}

struct view *rewarm_view(const struct analysis *analysis)
{
    struct rewarm *rewarm = g_new0(struct rewarm, 1);

    rewarm->view = (struct view){
        .key = "rewarm",
        .title = "Re-warm cost",
        .caption = "A vCPU must refill its cache after another guest or dom0 has used its CPU, or "
                   "after it has moved. The misses that this costs each slice lie between AT LEAST "
                   "and AT MOST. EXTRA MISSES is the middle, shown only if it is within 20% of "
                   "both. EXPLAINS% is the share of the domain's misses that went on refilling.",
        .analysis = analysis,
        .take_batch = take_batch,
        .end_interval = end_interval,
        .free = rewarm_free,
    };
    rewarm->costs = costs_new(analysis);
    return &rewarm->view;
}
