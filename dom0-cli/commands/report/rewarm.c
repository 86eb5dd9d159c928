/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/report/rewarm.h"

#include "analysis/costs.h"

static const char *const cause_labels[CAUSES] = {"preemption", "migration", "dom0"};

static const char *const basis_labels[] = {
    [BASIS_WARM_SLICES] = "warm slices",     [BASIS_LATE_PIECES] = "late pieces",
    [BASIS_SLICE_LENGTHS] = "slice lengths", [TOO_FEW_SLICES] = "too few slices",
    [NO_WARM_RATE] = "no warm rate",         [TOO_UNCERTAIN] = "too uncertain",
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
    table_column(table, "cause", "AFTER", ALIGN_LEFT);
    table_column(table, "slices", "SLICES", ALIGN_RIGHT);
    table_column(table, "extra_misses", "EXTRA MISSES", ALIGN_RIGHT);
    table_column(table, "margin", "+/-", ALIGN_RIGHT);
    table_column(table, "explained_percent", "EXPLAINS%", ALIGN_RIGHT);
    table_column(table, "basis", "BASIS", ALIGN_LEFT);
}

static void add_rows(struct view_output *output, const struct domain_costs *costs)
{
    struct table *table = output->table;
    double misses = 0;

    for (enum origin origin = 0; origin < ORIGINS; origin++)
        misses += costs->began[origin].misses;
    for (enum cause cause = 0; cause < CAUSES; cause++) {
        struct estimate estimate = costs->rewarm[cause];
        double explained = estimate.misses < 0 ? 0 : estimate.misses * estimate.slices;

        if (cause == CAUSE_DOM0 && !estimate.slices)
            continue;
        view_row(output);
        table_id(table, costs->domain->id);
        table_text(table, costs->domain->name);
        table_text(table, cause_labels[cause]);
        table_count(table, estimate.slices);
        table_real(table, estimate.misses, 0);
        table_real(table, estimate.margin, 0);
        table_real(table, percent(explained, misses), 1);
        table_text(table, basis_labels[estimate.basis]);
    }
}

static void end_interval(struct view *view, struct view_output *output)
{
    g_autoptr(GArray) domains = costs_take(((struct rewarm *)view)->costs);

    add_columns(output->table);
    array_foreach (const struct domain_costs, costs, domains)
        add_rows(output, costs);
}

static void rewarm_free(struct view *view)
{
    costs_free(((struct rewarm *)view)->costs);
    g_free(view);
}

struct view *rewarm_view(const struct analysis *analysis)
{
    struct rewarm *rewarm = g_new0(struct rewarm, 1);

    rewarm->view = (struct view){
        .key = "rewarm",
        .title = "Re-warm cost",
        .caption =
            "Estimated extra misses of a slice after a preemption, a migration, or an "
            "interruption by dom0 alone, with a 95% interval and the share of the domain's "
            "misses that they explain. A lower bound if slices end before the cache is warm.",
        .analysis = analysis,
        .take_batch = take_batch,
        .end_interval = end_interval,
        .free = rewarm_free,
    };
    rewarm->costs = costs_new(analysis);
    return &rewarm->view;
}
