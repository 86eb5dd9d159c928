/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/report/reasons.h"

#include <math.h>
#include <string.h>

#include "analysis/joiner.h"
#include "model/slice.h"

enum {
    BEGAN_STOLEN = ORIGINS,
    BEGINNINGS,
    PRIORITIES = XEN_XCMISS_PICK_REASON + 1,
    LENGTH_UNKNOWN = LENGTH_CLASSES,
    LENGTHS
};

static const char *const beginning_labels[BEGINNINGS] = {
    [AFTER_ITSELF] = "after itself",
    [AFTER_DOM0] = "after dom0 only",
    [AFTER_SIBLING] = "after its own domain",
    [AFTER_OTHER] = "after another domain",
    [AFTER_MIGRATION] = "migrated",
    [BEGAN_STOLEN] = "stolen",
    [ORIGIN_UNKNOWN] = "unknown",
};

/* The bounds keep clear of the usual time slices: 1, 10, 30 and 100 ms. */
static const uint64_t length_bounds_us[LENGTH_CLASSES - 1] = {10,   50,   200,   700,
                                                              2500, 7000, 20000, 70000};
const char *const length_labels[LENGTH_CLASSES] = {
    "under 10 us", "10-50 us", "50-200 us", "0.2-0.7 ms", "0.7-2.5 ms",
    "2.5-7 ms",    "7-20 ms",  "20-70 ms",  "over 70 ms",
};

struct sum {
    uint64_t slices, cpu_ns, counts[MAX_EVENTS];
};

struct reasons {
    struct view view;
    struct joiner *joiner;
    struct sum cells[BEGINNINGS][PRIORITIES][LENGTHS];
    double mpki_by_length[LENGTH_CLASSES];
};

static unsigned beginning_of(unsigned origin, unsigned pick)
{
    return pick & XEN_XCMISS_PICK_STOLEN ? BEGAN_STOLEN : origin;
}

const char *beginning_label(unsigned origin, unsigned pick)
{
    return beginning_labels[beginning_of(origin, pick)];
}

const char *priority_label(unsigned pick)
{
    return priority_name(pick) ?: "unknown";
}

static void take_slice(void *context, const struct whole_slice *slice)
{
    struct reasons *reasons = context;
    unsigned length = 0;

#pragma GCC unroll 8
    for (unsigned i = 0; i < G_N_ELEMENTS(length_bounds_us); i++)
        length += slice->duration_ns >= length_bounds_us[i] * NS_PER_US;

    struct sum *sum =
        &reasons
             ->cells[beginning_of(slice->origin, slice->pick)][slice->pick & XEN_XCMISS_PICK_REASON]
                    [slice->whole ? length : LENGTH_UNKNOWN];

    sum->slices++;
    sum->cpu_ns += slice->duration_ns;
#pragma GCC unroll 8
    for (unsigned event = 0; event < MAX_EVENTS; event++)
        sum->counts[event] += slice->counts[event];
}

static int take_batch(struct view *view, const struct batch *batch)
{
    joiner_add(((struct reasons *)view)->joiner, batch);
    return 0;
}

static void sum_add(struct sum *sum, const struct sum *part)
{
    sum->slices += part->slices;
    sum->cpu_ns += part->cpu_ns;
    for (unsigned event = 0; event < MAX_EVENTS; event++)
        sum->counts[event] += part->counts[event];
}

static double count_of(const struct sum *sum, int event)
{
    return event < 0 ? NAN : (double)sum->counts[event];
}

static double sum_mpki(const struct analysis *analysis, const struct sum *sum)
{
    return metric_of(METRIC_MPKI, count_of(sum, analysis->misses),
                     count_of(sum, analysis->instructions));
}

static void add_columns(const struct analysis *analysis, struct table *table)
{
    const struct event_set *events = &analysis->recording->events;

    table_column(table, "by", "BY", ALIGN_LEFT);
    table_column(table, "class", "CLASS", ALIGN_LEFT);
    table_column(table, "slices", "SLICES", ALIGN_RIGHT);
    table_column(table, "cpu_ns", NULL, ALIGN_RIGHT);
    table_column(table, NULL, "TIME%", ALIGN_RIGHT);
    for (int i = 0; i < (int)events->count; i++)
        table_column(table, events->events[i].name,
                     analysis->misses < 0 || i == analysis->misses ? events->events[i].name : NULL,
                     ALIGN_RIGHT);
    table_column(table, "miss_share_percent", "SHARE%", ALIGN_RIGHT);
    table_column(table, "misses_per_slice", "PER SLICE", ALIGN_RIGHT);
    table_column(table, "mpki", "MPKI", ALIGN_RIGHT);
}

static void add_row(const struct analysis *analysis, struct view_output *output, const char *by,
                    const char *label, const struct sum *sum, const struct sum *all)
{
    struct table *table = output->table;
    double misses = count_of(sum, analysis->misses);

    if (!sum->slices)
        return;
    view_row(output);
    table_text(table, by);
    table_text(table, label);
    table_count(table, sum->slices);
    table_count(table, sum->cpu_ns);
    table_real(table, percent(sum->cpu_ns, all->cpu_ns), 1);
    for (unsigned i = 0; i < analysis->recording->events.count; i++)
        table_count(table, sum->counts[i]);
    table_real(table, percent(misses, count_of(all, analysis->misses)), 1);
    table_shown(table, misses / sum->slices, show_scaled(misses / sum->slices).text);
    table_real(table, sum_mpki(analysis, sum), 2);
}

static void end_interval(struct view *view, struct view_output *output)
{
    static const unsigned order[BEGINNINGS] = {AFTER_ITSELF,  AFTER_DOM0,      AFTER_SIBLING,
                                               AFTER_OTHER,   AFTER_MIGRATION, BEGAN_STOLEN,
                                               ORIGIN_UNKNOWN};
    struct reasons *reasons = (struct reasons *)view;
    const struct analysis *analysis = view->analysis;
    struct sum all = {0}, began[BEGINNINGS] = {0}, priority[PRIORITIES] = {0};
    struct sum length[LENGTHS] = {0};

    joiner_flush(reasons->joiner);
    for (unsigned b = 0; b < BEGINNINGS; b++)
        for (unsigned p = 0; p < PRIORITIES; p++)
            for (unsigned l = 0; l < LENGTHS; l++) {
                sum_add(&all, &reasons->cells[b][p][l]);
                sum_add(&began[b], &reasons->cells[b][p][l]);
                sum_add(&priority[p], &reasons->cells[b][p][l]);
                sum_add(&length[l], &reasons->cells[b][p][l]);
            }
    memset(reasons->cells, 0, sizeof(reasons->cells));

    add_columns(analysis, output->table);
    for (unsigned i = 0; i < BEGINNINGS; i++)
        add_row(analysis, output, "began", beginning_labels[order[i]], &began[order[i]], &all);
    for (unsigned i = 1; i <= PRIORITIES; i++)
        add_row(analysis, output, "priority", priority_label(i), &priority[i % PRIORITIES], &all);
    for (unsigned i = 0; i < LENGTH_CLASSES; i++) {
        add_row(analysis, output, "length", length_labels[i], &length[i], &all);
        reasons->mpki_by_length[i] = sum_mpki(analysis, &length[i]);
    }
    add_row(analysis, output, "length", "unknown", &length[LENGTH_UNKNOWN], &all);
    add_row(analysis, output, "all", "all", &all, &all);
}

const double *reasons_mpki_by_length(const struct view *view)
{
    return ((const struct reasons *)view)->mpki_by_length;
}

static void reasons_free(struct view *view)
{
    joiner_free(((struct reasons *)view)->joiner);
    g_free(view);
}

struct view *reasons_view(const struct analysis *analysis)
{
    struct reasons *reasons = g_new0(struct reasons, 1);

    reasons->view = (struct view){
        .key = "reasons",
        .title = "By reason",
        .caption = "The same slices are split three ways: by how they began, by priority and by "
                   "length. Only credit and credit2 report a priority.",
        .analysis = analysis,
        .take_batch = take_batch,
        .end_interval = end_interval,
        .free = reasons_free,
    };
    reasons->joiner = joiner_new(analysis, take_slice, reasons);
    return &reasons->view;
}
