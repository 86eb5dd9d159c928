/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/costs.h"

#include <string.h>

#include "base/fail.h"

enum {
    WARM = CAUSES,
    UNCLASSED,
    MAX_SAMPLES = 1 << 17 /* About 330 MiB. */
};

struct evidence {
    const struct domain *domain;
    struct slice_total began[ORIGINS];
    struct slice_sums *samples[WARM + 1];
    struct moments late_pieces;
};

struct costs {
    const struct analysis *analysis;
    struct joiner *joiner;
    GArray *evidence; /* By domain. */
    unsigned samples;
};

static void take_slice(void *context, const struct whole_slice *slice)
{
    static const unsigned causes[ORIGINS] = {
        [AFTER_ITSELF] = WARM,
        [AFTER_DOM0] = CAUSE_DOM0,
        [AFTER_SIBLING] = CAUSE_PREEMPTION,
        [AFTER_OTHER] = CAUSE_PREEMPTION,
        [AFTER_MIGRATION] = CAUSE_MIGRATION,
        [ORIGIN_UNKNOWN] = UNCLASSED,
    };
    struct costs *costs = context;
    const struct analysis *analysis = costs->analysis;
    struct evidence *evidence =
        &g_array_index(costs->evidence, struct evidence, slice->domain->index);
    struct slice_total *total = &evidence->began[slice->origin];
    unsigned cause = slice->whole ? causes[slice->origin] : UNCLASSED;

    evidence->domain = slice->domain->info;
    total->slices++;
    total->instructions += slice->counts[analysis->instructions];
    total->misses += slice->counts[analysis->misses];
    if (slice->has_late)
        moments_add(&evidence->late_pieces, slice->late_counts[analysis->instructions],
                    slice->late_counts[analysis->misses]);
    if (cause == UNCLASSED)
        return;
    if (!evidence->samples[cause]) {
        evidence->samples[cause] = g_new0(struct slice_sums, 1);
        costs->samples++;
    }
    sample_add(evidence->samples[cause], slice->duration_ns, slice->counts[analysis->instructions],
               slice->counts[analysis->misses]);
}

static void evidence_clear(void *data)
{
    struct evidence *evidence = data;

    for (unsigned i = 0; i < G_N_ELEMENTS(evidence->samples); i++)
        g_free(evidence->samples[i]);
}

struct costs *costs_new(const struct analysis *analysis)
{
    struct costs *costs = g_new0(struct costs, 1);

    costs->analysis = analysis;
    costs->joiner = joiner_new(analysis, take_slice, costs);
    costs->evidence = g_array_new(FALSE, TRUE, sizeof(struct evidence));
    g_array_set_clear_func(costs->evidence, evidence_clear);
    return costs;
}

void costs_free(struct costs *costs)
{
    joiner_free(costs->joiner);
    g_array_unref(costs->evidence);
    g_free(costs);
}

int costs_add(struct costs *costs, const struct batch *batch)
{
    g_array_set_size(costs->evidence, costs->analysis->domains->len);
    joiner_add(costs->joiner, batch);
    if (costs->samples > MAX_SAMPLES)
        return fail("there are too many domains to estimate at once: use --domain or --from/--to");
    return 0;
}

static int compare_domains(const void *left, const void *right)
{
    const struct domain_costs *a = left, *b = right;

    return a->domain->id - b->domain->id;
}

GArray *costs_take(struct costs *costs)
{
    GArray *results = g_array_new(FALSE, FALSE, sizeof(struct domain_costs));

    joiner_flush(costs->joiner);
    array_foreach (const struct evidence, evidence, costs->evidence) {
        struct domain_costs result = {.domain = evidence->domain};

        if (!evidence->domain)
            continue;
        memcpy(result.began, evidence->began, sizeof(result.began));
        for (enum cause cause = 0; cause < CAUSES; cause++)
            result.rewarm[cause] = estimate_rewarm(evidence->samples[cause],
                                                   evidence->samples[WARM], &evidence->late_pieces);
        g_array_append_val(results, result);
    }
    g_array_sort(results, compare_domains);
    g_array_set_size(costs->evidence, 0);
    costs->samples = 0;
    return results;
}

static int add_recording(struct costs *costs, struct analysis *analysis,
                         struct recording *recording)
{
    const struct batch *batch;
    int status;

    while ((status = recording_next_chunk(recording)) > 0) {
        analysis_update(analysis);
        while ((status = recording_next_batch(recording, &batch)) > 0)
            if (costs_add(costs, batch) < 0)
                return -1;
        if (status < 0)
            return -1;
    }
    return status;
}

GArray *costs_of_recording(struct recording *recording)
{
    struct analysis analysis;
    GArray *results = NULL;

    analysis_init(&analysis, recording, NULL, NULL);

    struct costs *costs = costs_new(&analysis);
    int status = analysis_need_mpki(&analysis, "the re-warm cost");

    if (status == 0)
        status = add_recording(costs, &analysis, recording);
    if (status == 0)
        results = costs_take(costs);
    costs_free(costs);
    analysis_free(&analysis);
    return results;
}
