/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/blame.h"

#include <math.h>

#include "analysis/fit.h"
#include "model/metrics.h"

#define SMALL 0.1  /* Of what the worst culprit adds. */
#define MINOR 0.25 /* Of a whole, or of the largest of its parts. */

const char *const evidence_labels[EVIDENCE_KINDS] = {
    [EVIDENCE_RISES] = "moves with it",
    [EVIDENCE_EVICTS] = "re-warm cost",
    [EVIDENCE_NONE] = "none",
    [EVIDENCE_TOO_FEW_SAMPLES] = "too few samples",
    [EVIDENCE_TOO_FEW_MISSES] = "too few misses",
    [EVIDENCE_TOO_SMALL] = "too small",
    [EVIDENCE_TOO_STEADY] = "too steady",
    [EVIDENCE_TANGLED] = "tangled",
    [EVIDENCE_SUFFERS] = "suffers too",
    [EVIDENCE_SAME_LOAD] = "same load",
};

double activity_mpki(const struct activity *activity)
{
    return metric_of(METRIC_MPKI, activity->misses, activity->instructions);
}

static double own_misses(const struct suspect *suspect)
{
    return suspect->neighbour->total.activity.misses;
}

double suspect_own_mpki(const struct samples *samples, const struct suspect *suspect)
{
    return metric_of(METRIC_MPKI, own_misses(suspect), samples->total.activity.instructions);
}

bool suspect_is_blamed(const struct suspect *suspect)
{
    return suspect->evidence == EVIDENCE_RISES || suspect->evidence == EVIDENCE_EVICTS;
}

static int compare_suspects(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;

    if (suspect_is_blamed(a) != suspect_is_blamed(b))
        return suspect_is_blamed(b) - suspect_is_blamed(a);
    if (suspect_is_blamed(a) && a->added != b->added)
        return a->added > b->added ? -1 : 1;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return (own_misses(a) < own_misses(b)) - (own_misses(a) > own_misses(b));
}

static GArray *list_suspects(const struct samples *samples)
{
    GArray *suspects = g_array_new(FALSE, FALSE, sizeof(struct suspect));
    double least = NEGLIGIBLE * samples->total.activity.misses / MAX_EVICTIONS;

    array_foreach (const struct neighbour, neighbour, samples->neighbours) {
        struct suspect suspect = {neighbour, EVIDENCE_TOO_FEW_SAMPLES, NAN, NAN, NAN, 0};

        if (own_misses(&suspect) <= least)
            suspect.evidence = EVIDENCE_TOO_FEW_MISSES;
        g_array_append_val(suspects, suspect);
    }
    return suspects;
}

/*
 * A neighbour that always runs before the victim, and always misses, shows in no fit. The victim's
 * re-warm cost proves the harm. What the fit leaves of it goes to those that missed meanwhile.
 *
 * Dividing it by their misses is only a guess: the others may miss because of the same culprit. So
 * each may have caused all of it, and at least what is left if every other miss evicted a line.
 */
static void blame_by_rewarm(const struct samples *samples, GArray *suspects,
                            struct rewarm_mpki rewarm)
{
    double mpki = activity_mpki(&samples->total.activity), all = 0, largest = 0;
    double likely = rewarm.at_least;
    struct rewarm_mpki left = rewarm;

    array_foreach (const struct suspect, suspect, suspects) {
        all += suspect->neighbour->total.misses_meanwhile;
        largest = fmax(largest, suspect->neighbour->total.misses_meanwhile);
        if (!suspect_is_blamed(suspect))
            continue;
        likely -= suspect->added;
        left.at_least -= suspect->at_most;
        left.at_most -= suspect->at_least;
    }

    bool needs_more = left.at_least > fmax(NEGLIGIBLE * mpki, MINOR * rewarm.at_least);

    array_foreach (struct suspect, suspect, suspects) {
        double misses = suspect->neighbour->total.misses_meanwhile, share = misses / all;
        double others = metric_of(METRIC_MPKI, all - misses, samples->total.activity.instructions);
        double least = fmin(left.at_least - others, share * left.at_least);

        if (!(likely > 0) || !misses || misses < MINOR * largest ||
            share * likely > MAX_EVICTIONS_OF_HITS * suspect_own_mpki(samples, suspect))
            continue;
        if (!suspect_is_blamed(suspect) && needs_more)
            *suspect = (struct suspect){suspect->neighbour, .evidence = EVIDENCE_EVICTS};
        if (!suspect_is_blamed(suspect))
            continue;
        suspect->added = fmin(suspect->added + share * likely, mpki);
        suspect->at_least = fmin(suspect->at_least + fmax(least, 0), mpki);
        suspect->at_most = fmin(suspect->at_most + left.at_most, mpki);
    }
}

/* The fit is of straight lines. Where the truth bends, it makes that up from small neighbours. */
static void keep_in_proportion(const struct samples *samples, GArray *suspects)
{
    double largest = 0, all = 0;

    array_foreach (const struct suspect, suspect, suspects)
        largest = fmax(largest, suspect->added);
    array_foreach (struct suspect, suspect, suspects) {
        if (suspect->added < SMALL * largest)
            *suspect = (struct suspect){suspect->neighbour, EVIDENCE_TOO_SMALL, NAN, NAN, NAN,
                                        suspect->score};
        if (suspect_is_blamed(suspect))
            all += suspect->added;
    }

    double excess = all / activity_mpki(&samples->total.activity);

    array_foreach (struct suspect, suspect, suspects) {
        if (!suspect_is_blamed(suspect) || excess <= 1)
            continue;
        suspect->added /= excess;
        suspect->at_least /= excess;
    }
}

GArray *blame_rank(struct samples *samples, struct rewarm_mpki rewarm)
{
    GArray *suspects = list_suspects(samples);

    samples_even_out(samples);
    blame_by_fit(samples, suspects);
    blame_by_rewarm(samples, suspects, rewarm);
    keep_in_proportion(samples, suspects);
    g_array_sort(suspects, compare_suspects);
    return suspects;
}
