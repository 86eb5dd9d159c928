/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/notes.h"

/* What one note is about: each name once. */
struct mentions {
    GHashTable *seen;
    GPtrArray *names;
};

G_GNUC_PRINTF(2, 3)
static void mention(struct mentions *mentions, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    if (!mentions->seen) {
        mentions->seen = g_hash_table_new(g_str_hash, g_str_equal);
        mentions->names = g_ptr_array_new_with_free_func(g_free);
    }
    if (!g_hash_table_contains(mentions->seen, name)) {
        g_hash_table_add(mentions->seen, name);
        g_ptr_array_add(mentions->names, g_steal_pointer(&name));
    }
}

/* Adds a note if anything was mentioned, and releases the mentions. */
static void conclude(struct comparison *comparison, struct mentions *mentions, const char *fact,
                     const char *advice)
{
    if (!mentions->seen)
        return;

    g_autofree char *names = names_text(mentions->names, MOST_NAMES);

    comparison_note(comparison, "%s: %s. %s.", fact, names, advice);
    g_hash_table_unref(mentions->seen);
    g_ptr_array_unref(mentions->names);
}

static void note_cpu_moves(struct comparison *comparison)
{
    struct mentions moved = {0};

    array_foreach (const struct finding, share, comparison->cpu_moves) {
        bool several = comparison->sides->len > 2;

        if (!share->question->subject->fixed_work && share->question->subject->kind != ABOUT_DOM0)
            mention(&moved, "%s%s%s (%s%% to %s%%)", share->question->subject->name,
                    several ? " in " : "",
                    several ? comparison_side(comparison, share->side)->name : "",
                    show_value(share->estimate.mean[0]).text,
                    show_value(share->estimate.mean[1]).text);
    }
    conclude(comparison, &moved, "These guests got a different share of the CPU",
             "A guest that runs less also misses less, so judge it by its MPKI and its score");
}

/* By default, the count that does compare stands just above the one that does not. */
static void note_lengths(struct comparison *comparison)
{
    struct mentions totals = {0}, rates = {0};

    for (guint i = 0; i < comparison->questions->len; i++) {
        const struct question *question = comparison_question(comparison, i);

        if (!question->primary && !comparison->named_metrics)
            continue;
        for (guint side = 1; side < comparison->sides->len; side++)
            if (question_finding(question, side)->length_moved)
                mention(question->subject->fixed_work ? &rates : &totals, "%s",
                        question->subject->name);
    }
    conclude(
        comparison, &totals,
        "The runs differ in length, and these domains may have done more work in the longer ones",
        "Compare counts per second, with --metric EVENT/s");
    conclude(comparison, &rates,
             "The runs differ in length, but these domains did the same work in each",
             "Compare totals, with --metric EVENT");
}

static void note_sides(struct comparison *comparison)
{
    struct mentions single = {0}, copies = {0}, itself = {0}, uniform = {0};

    for (guint i = 0; i < comparison->sides->len; i++) {
        const struct side *side = comparison_side(comparison, i);

        if (side->runs->len == 1)
            mention(&single, "%s", side->name);
        if (side_is_uniform(side))
            mention(&uniform, "%s", side->name);
        if (i && comparison_is_with_itself(comparison, i))
            mention(&itself, "%s", side->name);
        for (guint j = 0; j < side->skipped->len; j++)
            mention(&copies, "%s", (char *)side->skipped->pdata[j]);
    }
    conclude(comparison, &single, "These sides have only one run, so their noise is unknown",
             "For a verdict, give a folder of several runs");
    conclude(comparison, &itself,
             "These sides were not tested, because they hold the baseline's own runs",
             "Check the paths");
    conclude(comparison, &uniform,
             "The runs of these sides are equal in every figure, so they look like copies",
             "Measure each run anew");
    conclude(comparison, &copies, "These files are copies of other runs, and are left out",
             "Remove them");
}

static void note_runs(struct comparison *comparison)
{
    struct mentions intervals = {0}, incomplete = {0}, rebooted = {0}, changed = {0};

    for (guint i = 0; i < comparison->runs->len; i++) {
        const struct stored_run *run = comparison->runs->pdata[i];

        if (run->intervals > 1)
            mention(&intervals, "%s (%u)", run->path, run->intervals);
        if (run->incomplete)
            mention(&incomplete, "%s (%s s)", run->path, show_value(run->seconds).text);
        if (run->pools_changed)
            mention(&changed, "%s", run->path);
        for (guint j = 0; j < run->rebooted->len; j++)
            mention(&rebooted, "%s in %s", (char *)run->rebooted->pdata[j], run->path);
    }
    conclude(comparison, &intervals,
             "These files hold the intervals of one measurement, so each counts as one run",
             "For latency and fairness, measure with 'xcmiss stat'");
    conclude(comparison, &incomplete,
             "These runs ended early, and only the part that was measured counts",
             "Repeat them if the workload has phases");
    conclude(comparison, &changed, "Pools or scheduler settings changed during the run",
             "Repeat it, unless the workload is meant to do that");
    conclude(comparison, &rebooted, "A guest rebooted during the run, and its counts were added up",
             "Repeat the run, unless the reboot was intended");
}

static void note_findings(struct comparison *comparison)
{
    struct mentions one_sided = {0}, gaps = {0}, unpaired = {0};

    for (guint i = 0; i < comparison->questions->len; i++) {
        const struct question *question = comparison_question(comparison, i);

        /* A domain that seldom waits may have no wait in a run, and that is no fault. */
        if (question->measure->kind == MEASURE_LATENCY && !question->primary)
            continue;
        for (guint side = 1; side < comparison->sides->len; side++)
            for (int s = 0; s < 2 && question->subject->kind != ABOUT_POOL; s++) {
                const struct finding *finding = question_finding(question, side);
                const struct side *own = comparison_side(comparison, s ? side : 0);

                if (finding->available[s] < own->runs->len)
                    mention(finding->available[s] ? &gaps : &one_sided, "%s in %s",
                            question->subject->name, own->name);
                if (finding->used[s] < finding->available[s])
                    mention(&unpaired, "%u of %s", finding->available[s] - finding->used[s],
                            own->name);
            }
    }
    conclude(comparison, &one_sided, "These domains were absent, idle or not measured",
             "Check that the sides ran the same guests");
    conclude(
        comparison, &gaps, "These domains were absent, idle or not measured in some runs",
        "Those runs are left out of their rows, so check that the domains ran as you intended");
    conclude(comparison, &unpaired,
             "Some runs are left out, because the other run of their pair is missing",
             "'xcmiss ab' makes the missing runs");
}

void notes_collect(struct comparison *comparison)
{
    note_cpu_moves(comparison);
    note_lengths(comparison);
    note_sides(comparison);
    note_runs(comparison);
    note_findings(comparison);
}
