/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/fit.h"

#include <math.h>

#include "analysis/regression.h"
#include "model/metrics.h"

enum {
    MIN_SAMPLES = 12,
    MAX_CANDIDATES = 64,
    SAMPLES_PER_CANDIDATE = 3
};

/* The chance that any neighbour is blamed if none is to blame, and the most that one gets of it. */
#define FALSE_BLAME 0.03
#define MAX_LEVEL 0.025

/* The correlation above which two neighbours cannot be told apart. */
#define ALIKE 0.975

/* A rate is steady if its standard deviation is under this share of its mean. */
#define STEADY 0.1
/* A neighbour shares the victim's core if it has this share of its misses there. */
#define ON_CORE 0.25

struct spread {
    double mean, variance;
};

/* A neighbour that is in the fit. */
struct candidate {
    struct suspect *suspect;
    struct activity *rates; /* In each sample, per nanosecond. */
    double scale;           /* From a rate to the victim's MPKI, if each miss causes one. */
    double variance;
    unsigned column;
    bool fitted;
    bool may_be_cause; /* It was taken for a sufferer, but the victim's demand does not explain it.
                        */
};

struct inquiry {
    const struct samples *samples;
    unsigned length;
    GArray *candidates;
    struct regression *regression;
    double *references; /* The victim's, per 1,000 instructions; NULL if they were not counted. */
    double level;
};

static const struct victim_sample *sample_at(const struct samples *samples, unsigned index)
{
    return &g_array_index(samples->victim, struct victim_sample, index);
}

static void candidate_clear(void *data)
{
    g_free(((struct candidate *)data)->rates);
}

static unsigned index_of(const struct samples *samples, const struct suspect *suspect)
{
    return suspect->neighbour - (const struct neighbour *)samples->neighbours->data;
}

/* Of each neighbour's miss rate, over the victim's time. The caller frees it. */
static struct spread *measure_spreads(const struct samples *samples)
{
    struct spread *spreads = g_new0(struct spread, samples->neighbours->len);

    array_foreach (const struct neighbour_rate, rate, samples->rates) {
        double part = rate->weighted.misses / samples->total.cpu_ns;

        spreads[rate->neighbour].mean += part;
        spreads[rate->neighbour].variance +=
            part * rate->weighted.misses / sample_at(samples, rate->sample)->cpu_ns;
    }
    for (guint i = 0; i < samples->neighbours->len; i++)
        spreads[i].variance -= spreads[i].mean * spreads[i].mean;
    return spreads;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

    return (a->variance < b->variance) - (a->variance > b->variance);
}

/* The fit takes as many as the samples allow: those whose rates change the most. */
static void choose_candidates(struct inquiry *inquiry, GArray *suspects)
{
    GArray *candidates = inquiry->candidates;
    struct spread *spreads = measure_spreads(inquiry->samples);
    unsigned most = MIN(MAX_CANDIDATES, inquiry->length / SAMPLES_PER_CANDIDATE);

    array_foreach (struct suspect, suspect, suspects) {
        struct spread spread = spreads[index_of(inquiry->samples, suspect)];
        struct candidate candidate = {suspect, .variance = spread.variance, .fitted = true};

        if (suspect->evidence == EVIDENCE_TOO_FEW_MISSES)
            continue;
        if (spread.variance < STEADY * STEADY * spread.mean * spread.mean)
            suspect->evidence = EVIDENCE_TOO_STEADY;
        g_array_append_val(candidates, candidate);
    }
    g_free(spreads);
    g_array_sort(candidates, compare_candidates);
    for (guint i = 0; i < candidates->len; i++) {
        struct suspect *suspect = g_array_index(candidates, struct candidate, i).suspect;

        if (suspect->evidence == EVIDENCE_TOO_STEADY)
            continue;
        if (i < most)
            suspect->evidence = EVIDENCE_NONE;
        else if (most == MAX_CANDIDATES)
            suspect->evidence = EVIDENCE_TOO_FEW_MISSES;
    }
    g_array_set_size(candidates, MIN(candidates->len, most));
}

static void fill_rates(struct inquiry *inquiry)
{
    const struct samples *samples = inquiry->samples;
    struct activity **rates = g_new0(struct activity *, samples->neighbours->len);

    array_foreach (struct candidate, candidate, inquiry->candidates) {
        candidate->rates = g_new0(struct activity, inquiry->length);
        rates[index_of(samples, candidate->suspect)] = candidate->rates;
    }
    array_foreach (const struct neighbour_rate, rate, samples->rates)
        if (rates[rate->neighbour])
            activity_add(&rates[rate->neighbour][rate->sample], &rate->weighted,
                         1 / sample_at(samples, rate->sample)->cpu_ns);
    g_free(rates);
}

static void add_candidate(struct inquiry *inquiry, struct candidate *candidate)
{
    const struct samples *samples = inquiry->samples;
    g_autofree double *series = series_new(inquiry->length);
    double mean = 0;

    for (unsigned i = 0; i < inquiry->length; i++) {
        double weight =
            sample_at(samples, i)->activity.instructions / samples->total.activity.instructions;

        mean += weight * candidate->rates[i].misses;
    }
    candidate->scale = suspect_own_mpki(samples, candidate->suspect) / mean;
    for (unsigned i = 0; i < inquiry->length; i++)
        series[i] = candidate->scale * candidate->rates[i].misses;
    candidate->column = regression_add(inquiry->regression, series);
}

/* Wake-ups and moves bring misses of their own, and may keep step with a neighbour. */
static void add_victim(struct inquiry *inquiry)
{
    g_autofree double *mpki = series_new(inquiry->length);
    g_autofree double *wakeups = series_new(inquiry->length);
    g_autofree double *moves = series_new(inquiry->length);

    if (inquiry->samples->total.activity.references)
        inquiry->references = series_new(inquiry->length);
    for (unsigned i = 0; i < inquiry->length; i++) {
        const struct victim_sample *sample = sample_at(inquiry->samples, i);
        const struct activity *activity = &sample->activity;

        mpki[i] = activity_mpki(activity);
        wakeups[i] = sample->wakeups / activity->instructions;
        moves[i] = sample->moves / sample->cpu_ns;
        if (inquiry->references)
            inquiry->references[i] =
                metric_of(METRIC_MPKI, activity->references, activity->instructions);
    }
    inquiry->regression = regression_new(mpki, inquiry->length);
    regression_add_control(inquiry->regression, wakeups);
    regression_add_control(inquiry->regression, moves);
}

/*
 * Whether a neighbour's misses move because it asks more of the cache, in all or per instruction.
 * If they move while its references do not, it is losing hits, as a victim does.
 */
static bool demand_moves(const struct inquiry *inquiry, const struct candidate *candidate)
{
    g_autofree double *in_all = series_new(inquiry->length);
    g_autofree double *per_instruction = series_new(inquiry->length);
    struct activity mean = {0};

    for (unsigned i = 0; i < inquiry->length; i++)
        activity_add(&mean, &candidate->rates[i], 1.0 / inquiry->length);
    for (unsigned i = 0; i < inquiry->length; i++) {
        const struct activity *rate = &candidate->rates[i];

        in_all[i] = candidate->scale * rate->references;
        if (rate->instructions)
            per_instruction[i] =
                candidate->scale * fmin(rate->instructions, mean.instructions) *
                (rate->references / rate->instructions - mean.references / mean.instructions);
    }
    return regression_share(inquiry->regression, candidate->column, in_all) > 0.5 ||
           regression_share(inquiry->regression, candidate->column, per_instruction) > 0.5;
}

/* Why a candidate that moves with the victim is not its cause, or else EVIDENCE_RISES. */
static enum evidence_kind examine(const struct inquiry *inquiry, struct candidate *candidate)
{
    double evictions = regression_coefficient(inquiry->regression, candidate->column).value;

    if (!inquiry->references)
        return evictions > MAX_EVICTIONS ? EVIDENCE_TOO_FEW_MISSES : EVIDENCE_RISES;

    /* Eviction turns hits into misses. It adds references only by emptying the core's own caches.
     */
    const struct exposure *total = &candidate->suspect->neighbour->total;
    bool shares_core = total->misses_on_core > ON_CORE * total->activity.misses;
    bool loses_hits = regression_with_outcome(inquiry->regression, candidate->column,
                                              inquiry->references) < 0.75 * evictions;

    if (!demand_moves(inquiry, candidate)) {
        candidate->may_be_cause = loses_hits && evictions <= MAX_EVICTIONS;
        return EVIDENCE_SUFFERS;
    }
    if (!loses_hits && !shares_core)
        return EVIDENCE_SAME_LOAD;
    if (evictions > (loses_hits ? MAX_EVICTIONS_OF_HITS : MAX_EVICTIONS))
        return EVIDENCE_TOO_FEW_MISSES;
    return EVIDENCE_RISES;
}

static bool moves_with_victim(const struct inquiry *inquiry, const struct candidate *candidate)
{
    return candidate->fitted &&
           regression_is_positive(inquiry->regression, candidate->column, inquiry->level);
}

static void set_fitted(struct inquiry *inquiry, struct candidate *candidate, bool fitted)
{
    candidate->fitted = fitted;
    regression_include(inquiry->regression, candidate->column, fitted);
}

/* Those that only follow the victim leave the fit, where they would hide the true cause. */
static bool drop_followers(struct inquiry *inquiry)
{
    g_autoptr(GPtrArray) followers = g_ptr_array_new();

    array_foreach (struct candidate, candidate, inquiry->candidates) {
        if (!moves_with_victim(inquiry, candidate))
            continue;

        enum evidence_kind evidence = examine(inquiry, candidate);

        if (evidence == EVIDENCE_RISES)
            continue;
        candidate->suspect->evidence = evidence;
        g_ptr_array_add(followers, candidate);
    }
    for (guint i = 0; i < followers->len; i++)
        set_fitted(inquiry, followers->pdata[i], false);
    return followers->len;
}

static void mark_tangled(struct suspect *suspect)
{
    suspect->evidence = EVIDENCE_TANGLED;
    suspect->score = INFINITY;
}

/* How a fit splits an effect between two that are nearly the same is decided by its own errors. */
static struct suspect *find_twin(const struct inquiry *inquiry, const struct candidate *candidate,
                                 double added)
{
    array_foreach (const struct candidate, other, inquiry->candidates)
        if (other != candidate && other->fitted && !suspect_is_blamed(other->suspect) &&
            regression_correlation(inquiry->regression, candidate->column, other->column) > ALIKE &&
            MAX_EVICTIONS * suspect_own_mpki(inquiry->samples, other->suspect) > added / 2)
            return other->suspect;
    return NULL;
}

static bool blame_if_evident(const struct inquiry *inquiry, const struct candidate *candidate)
{
    struct suspect *suspect = candidate->suspect;

    if (suspect->evidence == EVIDENCE_TANGLED || !moves_with_victim(inquiry, candidate))
        return false;

    struct coefficient evictions = regression_coefficient(inquiry->regression, candidate->column);
    double own = suspect_own_mpki(inquiry->samples, suspect);
    double all = activity_mpki(&inquiry->samples->total.activity);

    if (evictions.value * own < NEGLIGIBLE * all)
        return false;

    struct suspect *twin = find_twin(inquiry, candidate, evictions.value * own);

    if (twin) {
        mark_tangled(suspect);
        mark_tangled(twin);
        return false;
    }
    suspect->evidence = EVIDENCE_RISES;
    suspect->added = fmin(evictions.value * own, all);
    suspect->at_least = CLAMP(suspect->added - evictions.margin * own, 0, all);
    suspect->at_most = fmin(suspect->added + evictions.margin * own, all);
    return true;
}

/* A neighbour that turns from a loop in the cache to a stream also seems only to lose hits. */
static bool blame_a_sufferer(struct inquiry *inquiry)
{
    array_foreach (struct candidate, candidate, inquiry->candidates) {
        if (!candidate->may_be_cause)
            continue;
        set_fitted(inquiry, candidate, true);
        if (regression_fit(inquiry->regression) && blame_if_evident(inquiry, candidate))
            return true;
        set_fitted(inquiry, candidate, false);
    }
    return false;
}

/* Neighbours that move together hide each other in the fit, though each would be blamed alone. */
static void find_tangle(struct inquiry *inquiry)
{
    g_autoptr(GPtrArray) tangled = g_ptr_array_new();

    array_foreach (const struct candidate, candidate, inquiry->candidates)
        regression_include(inquiry->regression, candidate->column, false);
    array_foreach (struct candidate, candidate, inquiry->candidates) {
        regression_include(inquiry->regression, candidate->column, true);
        if (regression_fit(inquiry->regression) && moves_with_victim(inquiry, candidate) &&
            examine(inquiry, candidate) == EVIDENCE_RISES)
            g_ptr_array_add(tangled, candidate->suspect);
        regression_include(inquiry->regression, candidate->column, false);
    }
    for (guint i = 0; tangled->len > 1 && i < tangled->len; i++)
        mark_tangled(tangled->pdata[i]);
}

static void weigh_candidates(struct inquiry *inquiry)
{
    bool blamed = false;

    do {
        if (!regression_fit(inquiry->regression))
            return;
    } while (drop_followers(inquiry));

    array_foreach (const struct candidate, candidate, inquiry->candidates) {
        if (!candidate->fitted)
            continue;

        double score = regression_score(inquiry->regression, candidate->column);

        /* Below this a score is chance, and their own misses rank them better. */
        candidate->suspect->score = score > 2 ? score : 0;
    }
    array_foreach (const struct candidate, candidate, inquiry->candidates)
        blamed |= blame_if_evident(inquiry, candidate);
    if (!blamed && !blame_a_sufferer(inquiry))
        find_tangle(inquiry);
}

void blame_by_fit(const struct samples *samples, GArray *suspects)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    struct inquiry inquiry = {samples, samples->victim->len, .candidates = candidates};

    g_array_set_clear_func(candidates, candidate_clear);
    if (inquiry.length < MIN_SAMPLES)
        return;
    choose_candidates(&inquiry, suspects);
    if (!candidates->len)
        return;
    inquiry.level = fmin(FALSE_BLAME / candidates->len, MAX_LEVEL);
    fill_rates(&inquiry);
    add_victim(&inquiry);
    array_foreach (struct candidate, candidate, candidates)
        add_candidate(&inquiry, candidate);
    weigh_candidates(&inquiry);
    regression_free(inquiry.regression);
    g_free(inquiry.references);
}
