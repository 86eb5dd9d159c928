/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/why.h"

#include <math.h>
#include <string.h>

#include "analysis/costs.h"
#include "base/fail.h"
#include "recording/reader.h"

/* One domain in one recording. */
struct recorded {
    unsigned side;
    double seconds, instructions;
    struct recorded_slices {
        double slices, misses;
        double rewarm, at_least, at_most; /* Of all those slices together. */
    } began[BEGINNINGS];
};

static enum beginning beginning_of(enum origin origin)
{
    switch (origin) {
    case AFTER_SIBLING:
    case AFTER_OTHER:
        return BEGAN_PREEMPTED;
    case AFTER_MIGRATION:
        return BEGAN_MIGRATED;
    case AFTER_DOM0:
        return BEGAN_AFTER_DOM0;
    case AFTER_ITSELF:
        return BEGAN_WARM;
    default:
        return BEGAN_UNKNOWN;
    }
}

static void add_costs(struct recorded *recorded, const struct domain_costs *costs)
{
    static const enum cause causes[] = {[BEGAN_PREEMPTED] = CAUSE_PREEMPTION,
                                        [BEGAN_MIGRATED] = CAUSE_MIGRATION,
                                        [BEGAN_AFTER_DOM0] = CAUSE_DOM0};
    double slices[BEGINNINGS] = {0};

    for (enum origin origin = 0; origin < ORIGINS; origin++) {
        slices[beginning_of(origin)] += costs->began[origin].slices;
        recorded->began[beginning_of(origin)].misses += costs->began[origin].misses;
        recorded->instructions += costs->began[origin].instructions;
    }
    for (enum beginning i = 0; i < BEGINNINGS; i++) {
        struct recorded_slices *began = &recorded->began[i];
        const struct estimate *cost = i < G_N_ELEMENTS(causes) ? &costs->rewarm[causes[i]] : NULL;

        if (!slices[i])
            continue;
        began->slices += slices[i];
        began->rewarm += cost ? slices[i] * cost->misses : NAN;
        began->at_least += cost ? slices[i] * cost->at_least : NAN;
        began->at_most += cost ? slices[i] * cost->at_most : NAN;
    }
}

/* `by_domain` maps the name of each domain that is to be explained to its struct recorded. */
static int read_recording(GHashTable *by_domain, const struct stored_run *run, const char *path)
{
    g_autoptr(Recording) recording = recording_open(path);
    g_autoptr(GArray) all_costs = recording ? costs_of_recording(recording) : NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    if (!all_costs)
        return -1;
    array_foreach (const struct domain_costs, costs, all_costs) {
        GArray *runs = g_hash_table_lookup(by_domain, domain_label(costs->domain->name));
        struct recorded blank = {.side = run->side, .seconds = run->seconds};

        if (!runs)
            continue;
        if (g_hash_table_add(seen, runs))
            g_array_append_val(runs, blank);
        add_costs(&g_array_index(runs, struct recorded, runs->len - 1), costs);
    }
    return 0;
}

/* NULL if the run has none. */
static char *recording_path(const struct stored_run *run)
{
    g_autofree char *folder = g_path_get_dirname(run->path);

    if (run->is_recording)
        return g_strdup(run->path);
    return run->experiment.recording ? g_build_filename(folder, run->experiment.recording, NULL)
                                     : NULL;
}

static void read_recordings(struct comparison *comparison, GHashTable *by_domain)
{
    const char *first_failure = NULL;
    unsigned failures = 0;

    for (guint i = 0; i < comparison->runs->len; i++) {
        g_autofree char *path = recording_path(comparison->runs->pdata[i]);

        if (path && read_recording(by_domain, comparison->runs->pdata[i], path) < 0 && !failures++)
            first_failure = failure_keep().message;
    }
    if (failures)
        comparison_note(comparison,
                        "%u of the recordings cannot be read, so they are left out of the "
                        "explanation. The first: %s.",
                        failures, first_failure);
}

/* Adds each run's slices a second to `rates`. */
static struct beginning_figures pool_runs_of(const GArray *runs, unsigned side,
                                             enum beginning beginning, GArray *rates)
{
    struct recorded_slices sum = {0};
    double seconds = 0, instructions = 0;

    array_foreach (const struct recorded, run, runs) {
        const struct recorded_slices *began = &run->began[beginning];
        struct observation rate = {began->slices / run->seconds, 1 / run->seconds};

        if (run->side != side)
            continue;
        seconds += run->seconds;
        instructions += run->instructions;
        sum.slices += began->slices;
        sum.misses += began->misses;
        sum.rewarm += began->rewarm;
        sum.at_least += began->at_least;
        sum.at_most += began->at_most;
        g_array_append_val(rates, rate);
    }
    return (struct beginning_figures){
        sum.slices / seconds,    1000 * sum.slices / instructions, 1000 * sum.misses / instructions,
        sum.rewarm / sum.slices, sum.at_least / sum.slices,        sum.at_most / sum.slices};
}

static void explain(struct comparison *comparison, const struct finding *finding,
                    const GArray *runs)
{
    struct explanation explanation = {.finding = finding};

    for (enum beginning i = 0; i < BEGINNINGS; i++) {
        g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(struct observation));
        g_autoptr(GArray) after = g_array_new(FALSE, FALSE, sizeof(struct observation));

        explanation.figures[i][0] = pool_runs_of(runs, 0, i, before);
        explanation.figures[i][1] = pool_runs_of(runs, finding->side, i, after);
        if (!isfinite(explanation.figures[i][0].mpki + explanation.figures[i][1].mpki))
            return;

        struct sample samples[] = {{(void *)before->data, before->len},
                                   {(void *)after->data, after->len}};
        struct ratio count = ratio_estimate(samples, false, comparison->margin);
        bool is_small = fabs(log(count.ratio)) < log1p(comparison->margin);

        if (count.p < SIGNIFICANCE && !is_small)
            explanation.count_change[i] = count.difference < 0 ? -1 : 1;
    }
    g_array_append_val(comparison->explanations, explanation);
}

void explain_changes(struct comparison *comparison)
{
    g_autoptr(GHashTable) by_domain =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) questions = g_ptr_array_new();

    for (guint i = 0; i < comparison->questions->len; i++) {
        struct question *question = comparison_question(comparison, i);

        if (strcmp(question->measure->name, "mpki") != 0 || question->subject->kind != ABOUT_GUEST)
            continue;
        g_ptr_array_add(questions, question);
        g_hash_table_insert(by_domain, (char *)question->subject->name,
                            g_array_new(FALSE, FALSE, sizeof(struct recorded)));
    }
    if (questions->len)
        read_recordings(comparison, by_domain);
    for (guint i = 0; i < questions->len; i++) {
        const struct question *question = questions->pdata[i];

        for (guint side = 1; side < comparison->sides->len; side++)
            explain(comparison, question_finding(question, side),
                    g_hash_table_lookup(by_domain, question->subject->name));
    }
}
