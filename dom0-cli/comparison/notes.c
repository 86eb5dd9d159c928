/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/notes.h"

#include "comparison/wording.h"
#include "model/summary.h"

enum {
    MOST_NAMES = 8
};

/* The subjects of one note: each once, and not so many that the note drowns. */
struct subjects {
    GHashTable *seen;
    GString *text;
};

G_GNUC_PRINTF(2, 3)
static void mention(struct subjects *subjects, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *subject = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    if (!subjects->seen) {
        subjects->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        subjects->text = g_string_new(NULL);
    }
    if (g_hash_table_add(subjects->seen, subject) &&
        g_hash_table_size(subjects->seen) <= MOST_NAMES)
        g_string_append_printf(subjects->text, "%s%s", subjects->text->len ? ", " : "", subject);
}

/* Adds a note if there are subjects, and releases them. */
static void conclude(GPtrArray *notes, struct subjects *subjects, const char *statement)
{
    if (!subjects->seen)
        return;

    guint count = g_hash_table_size(subjects->seen);

    if (count > MOST_NAMES)
        g_string_append_printf(subjects->text, " and %u more", count - MOST_NAMES);
    g_ptr_array_add(notes, g_strdup_printf("%s: %s.", statement, subjects->text->str));
    g_hash_table_unref(subjects->seen);
    g_string_free(subjects->text, TRUE);
}

/* Says which side a finding is of, where that is not plain. */
static char *place_of(const struct comparison *comparison, const struct finding *finding)
{
    if (comparison->sides->len == 2)
        return g_strdup(finding->domain);
    return g_strdup_printf("%s in %s", finding->domain,
                           comparison_side(comparison, finding->side)->name);
}

static void note_cpu_moves(const struct comparison *comparison, GPtrArray *notes)
{
    struct subjects moved = {0};

    for (guint i = 0; i < comparison->cpu_moves->len; i++) {
        const struct finding *share =
            &g_array_index(comparison->cpu_moves, struct cpu_move, i).share;
        g_autofree char *place = place_of(comparison, share);

        mention(&moved, "%s (%s%% to %s%%)", place, show_value(share->estimate.mean[0]).text,
                show_value(share->estimate.mean[1]).text);
    }
    conclude(notes, &moved,
             "CPU share moved, which by itself moves misses, so read MPKI and the score too");
}

static void note_lengths(const struct comparison *comparison, GArray *measures, GPtrArray *notes)
{
    double shortest, longest;
    const char *effect = NULL;

    if (lengths_agree(comparison->runs, &shortest, &longest))
        return;
    array_foreach (const struct measure, measure, measures) {
        if (measure->kind == MEASURE_TOTAL)
            effect = "Totals compare only if each run did the same work; else use --metric EVENT/s";
        else if (!effect && measure_is_count(measure))
            effect = "Counts are per second; if each run did the same work, --metric EVENT "
                     "compares totals";
    }
    if (effect)
        g_ptr_array_add(notes, g_strdup_printf("The runs differ in length, from %s to %s s. %s.",
                                               show_value(shortest).text, show_value(longest).text,
                                               effect));
}

static void note_sides(const struct comparison *comparison, GPtrArray *notes)
{
    struct subjects single = {0}, copies = {0}, itself = {0}, uniform = {0};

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
    conclude(notes, &single, "One run shows no noise, so give a folder of several for a verdict");
    conclude(notes, &itself, "Not tested, as these are the baseline's own runs");
    conclude(notes, &uniform, "Runs that are equal in every figure, as copies are, show no noise");
    conclude(notes, &copies, "Left out, as copies of other runs");
}

static void note_runs(const struct comparison *comparison, GPtrArray *notes)
{
    struct subjects intervals = {0}, incomplete = {0}, merged = {0}, filtered = {0};
    struct subjects changed = {0};

    for (guint i = 0; i < comparison->runs->len; i++) {
        const struct stored_run *run = comparison->runs->pdata[i];

        if (run->intervals > 1)
            mention(&intervals, "%s (%u)", run->path, run->intervals);
        if (run->incomplete)
            mention(&incomplete, "%s (%s s)", run->path, show_value(run->seconds).text);
        if (run->pools_changed)
            mention(&changed, "%s", run->path);
        if (run->filtered)
            mention(&filtered, "%s", run->path);
        for (guint j = 0; j < run->names->len; j++) {
            const struct figures *figures = g_hash_table_lookup(run->domains, run->names->pdata[j]);

            if (figures->several_ids)
                mention(&merged, "%s", (char *)run->names->pdata[j]);
        }
    }
    conclude(notes, &intervals, "Intervals are not samples, so each file was added up to one run");
    conclude(notes, &incomplete, "Incomplete recordings, which count as far as they go");
    conclude(notes, &changed, "Pools or scheduler settings changed during the run");
    conclude(notes, &merged, "Domains of one name in one run, as after a reboot, were added up");
    conclude(notes, &filtered, "Made with --domain, so other domains may have run unlisted");
}

static void note_findings(const struct comparison *comparison, GPtrArray *notes)
{
    struct subjects one_sided = {0}, gaps = {0}, unpaired = {0}, zeros = {0};

    for (guint i = 0; i < comparison->findings->len; i++) {
        const struct finding *finding = comparison_finding(comparison, i);
        const struct side *sides[2] = {comparison_side(comparison, 0),
                                       comparison_side(comparison, finding->side)};
        g_autofree char *place = place_of(comparison, finding);

        for (int s = 0; s < 2; s++) {
            if (!finding->available[s])
                mention(&one_sided, "%s in %s", finding->domain, sides[s]->name);
            else if (finding->available[s] < sides[s]->runs->len)
                mention(&gaps, "%s in %s", finding->domain, sides[s]->name);
            if (finding->used[s] < finding->available[s])
                mention(&unpaired, "%u of %s", finding->available[s] - finding->used[s],
                        sides[s]->name);
        }
        if (!finding->estimate.logarithmic && !finding->all_zero && finding->estimate.runs)
            mention(&zeros, "%s of %s", finding->measure.label, place);
    }
    conclude(notes, &one_sided, "Absent or not measured, which is not zero");
    conclude(notes, &gaps, "Absent or not measured in some runs, which n leaves out");
    conclude(notes, &unpaired, "Runs left out because their partner is missing");
    conclude(notes, &zeros,
             "With values of 0 or less, so with arithmetic means and Fieller's interval");
}

GPtrArray *notes_collect(const struct comparison *comparison, GArray *measures)
{
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);

    note_cpu_moves(comparison, notes);
    note_lengths(comparison, measures, notes);
    note_sides(comparison, notes);
    note_runs(comparison, notes);
    note_findings(comparison, notes);
    return notes;
}
