/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The words for what blame.c found. */
#include <math.h>

#include "analysis/blame.h"
#include "base/units.h"

enum {
    MOST_NAMED = 3
};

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
                               " They move with those of %s, but so does the use that %s itself "
                               "makes of the cache.",
                               name_of(same_load), victim);
    if (steady && !tangled)
        g_string_append_printf(
            text, " %s misses too steadily to tell: pause it now and then to find out.",
            name_of(steady));
    return g_string_free(text, FALSE);
}

char *blame_finding(const struct samples *samples, const GArray *suspects, const char *victim)
{
    if (!samples->added)
        return g_strdup_printf("There is no sample in which %s ran.", victim);
    if (!suspects->len)
        return g_strdup_printf("No other domain ran on a cache that %s used.", victim);

    g_autofree char *misses =
        g_strdup_printf("%s's %s misses per 1,000 instructions", victim,
                        show_mpki(activity_mpki(&samples->total.activity)).text);

    if (isnan(g_array_index(suspects, struct suspect, 0).added))
        return explain_nobody(suspects, victim, misses);
    return name_culprits(suspects, misses);
}
