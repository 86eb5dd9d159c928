/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/report/rewarm.h"

#include "base/fail.h"
#include "commands/report/estimator.h"
#include "commands/report/joiner.h"

/* dom0's interruptions stand apart: the recorder causes many, and they would dilute the rest. */
enum cause {
    PREEMPTION,
    MIGRATION,
    INTERRUPTION,
    CAUSES,
    WARM = CAUSES,
    UNCLASSED
};

enum {
    MAX_SAMPLES = 1 << 17 /* About 330 MiB. */
};

static const char *const cause_labels[CAUSES] = {"preemption", "migration", "dom0"};

static const char *const basis_labels[] = {
    [BASIS_WARM_SLICES] = "warm slices",     [BASIS_LATE_PIECES] = "late pieces",
    [BASIS_SLICE_LENGTHS] = "slice lengths", [TOO_FEW_SLICES] = "too few slices",
    [NO_WARM_RATE] = "no warm rate",         [TOO_UNCERTAIN] = "too uncertain",
};

struct evidence {
    const struct domain *domain;
    struct slice_sums *samples[WARM + 1];
    struct moments late_pieces;
    double misses; /* In the classed slices: what a share is of. */
};

struct rewarm {
    struct view view;
    struct joiner *joiner;
    GArray *evidence; /* By domain. */
    unsigned samples;
};

static void take_slice(void *context, const struct whole_slice *slice)
{
    static const enum cause causes[ORIGINS] = {
        [AFTER_ITSELF] = WARM,      [AFTER_DOM0] = INTERRUPTION,   [AFTER_SIBLING] = PREEMPTION,
        [AFTER_OTHER] = PREEMPTION, [AFTER_MIGRATION] = MIGRATION, [ORIGIN_UNKNOWN] = UNCLASSED,
    };
    struct rewarm *rewarm = context;
    const struct analysis *analysis = rewarm->view.analysis;
    struct evidence *evidence =
        &g_array_index(rewarm->evidence, struct evidence, slice->domain->index);
    enum cause cause = slice->whole ? causes[slice->origin] : UNCLASSED;

    evidence->domain = slice->domain->info;
    evidence->misses += slice->counts[analysis->misses];
    if (slice->has_late)
        moments_add(&evidence->late_pieces, slice->late_counts[analysis->instructions],
                    slice->late_counts[analysis->misses]);
    if (cause == UNCLASSED)
        return;
    if (!evidence->samples[cause]) {
        evidence->samples[cause] = g_new0(struct slice_sums, 1);
        rewarm->samples++;
    }
    sample_add(evidence->samples[cause], slice->duration_ns, slice->counts[analysis->instructions],
               slice->counts[analysis->misses]);
}

static int take_batch(struct view *view, const struct batch *batch)
{
    struct rewarm *rewarm = (struct rewarm *)view;

    g_array_set_size(rewarm->evidence, view->analysis->domains->len);
    joiner_add(rewarm->joiner, batch);
    if (rewarm->samples > MAX_SAMPLES)
        return fail("there are too many domains to estimate at once: use --domain or --from/--to");
    return 0;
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

static void add_rows(struct view_output *output, const struct evidence *evidence)
{
    struct table *table = output->table;

    for (enum cause cause = 0; cause < CAUSES; cause++) {
        struct estimate estimate = estimate_rewarm(evidence->samples[cause],
                                                   evidence->samples[WARM], &evidence->late_pieces);
        double explained = estimate.misses < 0 ? 0 : estimate.misses * estimate.slices;

        if (cause == INTERRUPTION && !estimate.slices)
            continue;
        view_row(output);
        table_id(table, evidence->domain->id);
        table_text(table, evidence->domain->name);
        table_text(table, cause_labels[cause]);
        table_count(table, estimate.slices);
        table_real(table, estimate.misses, 0);
        table_real(table, estimate.margin, 0);
        table_real(table, percent(explained, evidence->misses), 1);
        table_text(table, basis_labels[estimate.basis]);
    }
}

static int compare_domains(const void *left, const void *right)
{
    const struct domain *a = ((const struct evidence *)left)->domain;
    const struct domain *b = ((const struct evidence *)right)->domain;

    return !a || !b ? !a - !b : a->id - b->id;
}

static void evidence_clear(void *data)
{
    struct evidence *evidence = data;

    for (unsigned i = 0; i < G_N_ELEMENTS(evidence->samples); i++)
        g_free(evidence->samples[i]);
}

static void end_interval(struct view *view, struct view_output *output)
{
    struct rewarm *rewarm = (struct rewarm *)view;

    joiner_flush(rewarm->joiner);
    g_array_sort(rewarm->evidence, compare_domains);
    add_columns(output->table);
    for (guint i = 0; i < rewarm->evidence->len; i++)
        if (g_array_index(rewarm->evidence, struct evidence, i).domain)
            add_rows(output, &g_array_index(rewarm->evidence, struct evidence, i));
    g_array_set_size(rewarm->evidence, 0);
    rewarm->samples = 0;
}

static void rewarm_free(struct view *view)
{
    struct rewarm *rewarm = (struct rewarm *)view;

    joiner_free(rewarm->joiner);
    g_array_unref(rewarm->evidence);
    g_free(rewarm);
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
    rewarm->joiner = joiner_new(analysis, take_slice, rewarm);
    rewarm->evidence = g_array_new(FALSE, TRUE, sizeof(struct evidence));
    g_array_set_clear_func(rewarm->evidence, evidence_clear);
    return &rewarm->view;
}
