/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/report/victim.h"

#include <math.h>

#include "analysis/costs.h"
#include "analysis/finding.h"
#include "analysis/neighbours.h"

struct victim {
    struct view view;
    struct analysis analysis; /* The view's own selects suspects. This one selects the victim. */
    bool in_chunk;
    struct costs *costs;
    struct neighbours *neighbours;
    struct samples *samples;
    const char *name;
};

static void enter_chunk(struct victim *victim)
{
    if (!victim->in_chunk)
        analysis_update(&victim->analysis);
    victim->in_chunk = true;
}

static int take_batch(struct view *view, const struct batch *batch)
{
    struct victim *victim = (struct victim *)view;

    enter_chunk(victim);
    neighbours_add(victim->neighbours, batch);
    return costs_add(victim->costs, batch);
}

static int end_chunk(struct view *view)
{
    struct victim *victim = (struct victim *)view;

    enter_chunk(victim);
    victim->in_chunk = false;
    return neighbours_end_chunk(victim->neighbours, victim->samples);
}

/* Less the share of the slices that followed the victim's own vCPUs. */
static struct rewarm_mpki take_rewarm(struct victim *victim)
{
    g_autoptr(GArray) domains = costs_take(victim->costs);
    double instructions = 0, at_least = 0, at_most = 0;

    array_foreach (const struct domain_costs, costs, domains) {
        const struct estimate *preemption = &costs->rewarm[CAUSE_PREEMPTION];
        const struct estimate *dom0 = &costs->rewarm[CAUSE_DOM0];

        for (enum origin origin = 0; origin < ORIGINS; origin++)
            instructions += costs->began[origin].instructions;
        if (preemption->slices) {
            at_least += fmax(
                preemption->at_least * preemption->slices - costs->began[AFTER_SIBLING].misses, 0);
            at_most += preemption->at_most * preemption->slices;
        }
        if (dom0->slices) {
            at_least += dom0->at_least * dom0->slices;
            at_most += dom0->at_most * dom0->slices;
        }
    }
    return (struct rewarm_mpki){metric_of(METRIC_MPKI, at_least, instructions),
                                metric_of(METRIC_MPKI, at_most, instructions)};
}

static void end_interval(struct view *view, struct view_output *output)
{
    struct victim *victim = (struct victim *)view;
    g_autoptr(Samples) samples = victim->samples;
    g_autoptr(GArray) suspects = blame_rank(samples, take_rewarm(victim));

    g_free(view->finding);
    view->finding = blame_finding(samples, suspects, victim->name);
    suspect_columns(output->table);
    array_foreach (const struct suspect, suspect, suspects) {
        if (!domain_matches(suspect->neighbour->total.domain, view->analysis->glob))
            continue;
        view_row(output);
        suspect_cells(output->table, samples, suspect);
    }
    victim->samples = samples_new();
}

static void victim_free(struct view *view)
{
    struct victim *victim = (struct victim *)view;

    samples_free(victim->samples);
    neighbours_free(victim->neighbours);
    costs_free(victim->costs);
    analysis_free(&victim->analysis);
    g_free((char *)view->title);
    g_free(view->finding);
    g_free(victim);
}

/* The one name that the matching domains have, or else the pattern. */
static const char *name_of(const struct recording *recording, const char *glob)
{
    const struct domain *domain;
    const char *name = NULL;
    GHashTableIter iterator;

    g_hash_table_iter_init(&iterator, recording->domains);
    while (g_hash_table_iter_next(&iterator, NULL, (void **)&domain)) {
        if (!domain_matches(domain, glob))
            continue;
        if (name && !g_str_equal(name, domain->name))
            return glob;
        name = domain->name;
    }
    return name ?: glob;
}

struct view *victim_view(const struct analysis *analysis, const char *glob)
{
    const struct recording *recording = analysis->recording;
    struct victim *victim = g_new0(struct victim, 1);

    victim->name = name_of(recording, glob);
    victim->view = (struct view){
        .key = "suspects",
        .title = g_strdup_printf("Who shared a cache with %s", victim->name),
        .caption = "ADDS MPKI is how much lower the victim's MPKI would be without that domain's "
                   "misses. To confirm it, pause the domain or move it to another cache.",
        .analysis = analysis,
        .take_batch = take_batch,
        .end_chunk = end_chunk,
        .end_interval = end_interval,
        .free = victim_free,
    };
    analysis_init(&victim->analysis, recording, glob,
                  recording->events.events[analysis->misses].name);
    victim->costs = costs_new(&victim->analysis);
    victim->neighbours = neighbours_new(&victim->analysis);
    victim->samples = samples_new();
    return &victim->view;
}
