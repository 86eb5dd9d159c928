/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/finding.h"

#include <math.h>

#include "base/units.h"

enum {
    MOST_NAMED = 3,
    /* The MPKI without a suspect needs this many samples, and this share of the instructions. */
    MIN_SAMPLES_WITHOUT = 10
};
#define MIN_SHARE_WITHOUT 0.02

/* Two significant digits are all that an estimate deserves. */
static struct shown show_mpki(double mpki)
{
    return show_fixed(mpki, mpki > 0 ? CLAMP(1 - floor(log10(mpki)), 0, 6) : 0);
}

static const char *name_of(const struct suspect *suspect)
{
    return suspect->neighbour->total.domain->name;
}

/* NULL if there is none. */
static const struct suspect *first_with(const GArray *suspects, enum evidence_kind evidence)
{
    array_foreach (const struct suspect, suspect, suspects)
        if (suspect->evidence == evidence)
            return suspect;
    return NULL;
}

static char *name_culprits(const GArray *suspects, const char *misses)
{
    const struct suspect *all = (const struct suspect *)suspects->data;
    GString *text = g_string_new(NULL);
    unsigned count = 1;
    double rest = 0;

    while (count < suspects->len && !isnan(all[count].added))
        count++;

    /* What the re-warm cost proves is only its lower bound. */
    bool open = all->evidence == EVIDENCE_EVICTS && all->at_most > 1.5 * all->added;

    g_string_printf(text, "%s probably causes %s%s of %s", name_of(all), open ? "at least " : "",
                    show_mpki(all->added).text, misses);
    for (unsigned i = 1; i < MIN(count, MOST_NAMED); i++)
        g_string_append_printf(text, ", %s%s another %s", i == count - 1 ? "and " : "",
                               name_of(&all[i]), show_mpki(all[i].added).text);
    for (unsigned i = MOST_NAMED; i < count; i++)
        rest += all[i].added;
    if (count > MOST_NAMED)
        g_string_append_printf(text, ", and %u more %s between them", count - MOST_NAMED,
                               show_mpki(rest).text);
    g_string_append_c(text, '.');
    return g_string_free(text, FALSE);
}

static char *explain_nobody(const GArray *suspects, const char *victim, const char *misses)
{
    const struct suspect *tangled = first_with(suspects, EVIDENCE_TANGLED);
    const struct suspect *same_load = first_with(suspects, EVIDENCE_SAME_LOAD);
    const struct suspect *steady = first_with(suspects, EVIDENCE_TOO_STEADY);
    GString *text = g_string_new(NULL);

    /* They come first, and there are at least two. */
    if (tangled)
        g_string_printf(text,
                        "%s rise and fall with the misses of both %s and %s, which are too much "
                        "alike to be told apart. Pause one of them now and then to find out.",
                        misses, name_of(tangled), name_of(tangled + 1));
    else if (first_with(suspects, EVIDENCE_TOO_FEW_SAMPLES))
        g_string_printf(text, "It takes a longer measurement to tell who causes %s.", misses);
    else
        g_string_printf(text, "There is no evidence that a neighbour causes any of %s.", misses);
    if (same_load)
        g_string_append_printf(text,
                               " They rise and fall with the misses of %s, but %s also uses the "
                               "cache more at those times, so its own load may explain them.",
                               name_of(same_load), victim);
    if (steady && !tangled)
        g_string_append_printf(text,
                               " The miss rate of %s hardly changes, so its effect cannot be seen: "
                               "pause it now and then to find out.",
                               name_of(steady));
    return g_string_free(text, FALSE);
}

char *blame_finding(const struct samples *samples, const GArray *suspects, const char *victim)
{
    if (!samples->added)
        return g_strdup_printf("%s did not run long enough to tell who causes its misses.", victim);
    if (!suspects->len)
        return g_strdup_printf("No other domain ran on a cache that %s used.", victim);

    g_autofree char *misses =
        g_strdup_printf("%s's %s misses per 1,000 instructions", victim,
                        show_mpki(activity_mpki(&samples->total.activity)).text);

    if (isnan(g_array_index(suspects, struct suspect, 0).added))
        return explain_nobody(suspects, victim, misses);
    return name_culprits(suspects, misses);
}

static double mpki_without(const struct samples *samples, const struct neighbour *neighbour)
{
    struct activity rest = samples->total.activity;

    activity_add(&rest, &neighbour->with.activity, -1);
    if (samples->added - neighbour->samples < MIN_SAMPLES_WITHOUT ||
        rest.instructions < MIN_SHARE_WITHOUT * samples->total.activity.instructions)
        return NAN;
    return activity_mpki(&rest);
}

void suspect_columns(struct table *table)
{
    table_column(table, "id", "ID", ALIGN_RIGHT);
    table_column(table, "name", "NAME", ALIGN_LEFT);
    table_column(table, "added_mpki", "ADDS MPKI", ALIGN_RIGHT);
    table_column(table, NULL, "95% INTERVAL", ALIGN_RIGHT);
    table_column(table, "present_percent", "PRESENT%", ALIGN_RIGHT);
    table_column(table, "mpki_with", NULL, ALIGN_RIGHT);
    table_column(table, "mpki_without", NULL, ALIGN_RIGHT);
    table_column(table, "mpki_rise", NULL, ALIGN_RIGHT);
    table_column(table, "own_misses", "OWN MISSES", ALIGN_RIGHT);
    table_column(table, "pieces", NULL, ALIGN_RIGHT);
    table_column(table, "added_mpki_low", NULL, ALIGN_RIGHT);
    table_column(table, "added_mpki_high", NULL, ALIGN_RIGHT);
    table_column(table, "evidence", "EVIDENCE", ALIGN_LEFT);
}

void suspect_cells(struct table *table, const struct samples *samples,
                   const struct suspect *suspect)
{
    const struct neighbour *neighbour = suspect->neighbour;
    double with = activity_mpki(&neighbour->with.activity);
    double without = mpki_without(samples, neighbour), own = neighbour->total.activity.misses;

    table_id(table, neighbour->total.domain->id);
    table_text(table, neighbour->total.domain->name);
    table_real(table, suspect->added, 2);
    if (isnan(suspect->added))
        table_null(table);
    else
        table_textf(table, "%.2f to %.2f", suspect->at_least, suspect->at_most);
    table_real(table,
               100 * neighbour->with.activity.instructions / samples->total.activity.instructions,
               1);
    table_real(table, with, 2);
    table_real(table, without, 2);
    table_real(table, with - without, 2);
    table_shown(table, round(own), show_scaled(own).text);
    table_count(table, neighbour->samples);
    table_real(table, suspect->at_least, 2);
    table_real(table, suspect->at_most, 2);
    table_text(table, evidence_labels[suspect->evidence]);
}
