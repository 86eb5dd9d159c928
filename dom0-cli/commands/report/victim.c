/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/report/victim.h"

#include <math.h>

#include "analysis/blame.h"
#include "analysis/costs.h"
#include "analysis/neighbours.h"

/* What the MPKI without a suspect needs. */
enum {
    MIN_SAMPLES_WITHOUT = 10
};
#define MIN_SHARE_WITHOUT 0.02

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

static double mpki_without(const struct samples *samples, const struct neighbour *neighbour)
{
    struct activity rest = samples->total.activity;

    activity_add(&rest, &neighbour->with.activity, -1);
    if (samples->added - neighbour->samples < MIN_SAMPLES_WITHOUT ||
        rest.instructions < MIN_SHARE_WITHOUT * samples->total.activity.instructions)
        return NAN;
    return activity_mpki(&rest);
}

static void add_columns(struct table *table)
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

static void add_row(const struct samples *samples, struct view_output *output,
                    const struct suspect *suspect)
{
    const struct neighbour *neighbour = suspect->neighbour;
    struct table *table = output->table;
    double with = activity_mpki(&neighbour->with.activity);
    double without = mpki_without(samples, neighbour), own = neighbour->total.activity.misses;

    view_row(output);
    table_id(table, neighbour->total.domain->id);
    table_text(table, neighbour->total.domain->name);
    table_real(table, suspect->added, 2);
    if (isnan(suspect->added))
        table_null(table);
    else
        table_textf(table, "%.2f to %.2f", suspect->at_least, suspect->at_most);
    table_real(table,
               percent(neighbour->with.activity.instructions, samples->total.activity.instructions),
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

static void end_interval(struct view *view, struct view_output *output)
{
    struct victim *victim = (struct victim *)view;
    g_autoptr(Samples) samples = victim->samples;
    g_autoptr(GArray) suspects = blame_rank(samples, take_rewarm(victim));

    g_free(view->finding);
    view->finding = blame_finding(samples, suspects, victim->name);
    add_columns(output->table);
    array_foreach (const struct suspect, suspect, suspects)
        if (domain_matches(suspect->neighbour->total.domain, view->analysis->glob))
            add_row(samples, output, suspect);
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
