/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/report/tags.h"

#include <math.h>

#include "analysis/joiner.h"
#include "base/fail.h"

enum {
    TAGS = 1 << 16,
    MAX_TAGS = 4096 /* That are in use. Each takes a histogram. */
};

struct tagged {
    uint64_t slices, cpu_ns, counts[MAX_EVENTS];
    struct histogram waits;
};

struct tags {
    struct view view;
    struct joiner *joiner;
    unsigned used;
    struct tagged *by_tag[TAGS];
};

static void take_slice(void *context, const struct whole_slice *slice)
{
    struct tags *tags = context;
    struct tagged *tagged = tags->by_tag[slice->tag];

    if (!tagged && ++tags->used > MAX_TAGS)
        return;
    if (!tagged)
        tagged = tags->by_tag[slice->tag] = g_new0(struct tagged, 1);
    tagged->slices++;
    tagged->cpu_ns += slice->duration_ns;
    for (unsigned event = 0; event < MAX_EVENTS; event++)
        tagged->counts[event] += slice->counts[event];
    if (slice->wait_ns)
        histogram_add(&tagged->waits, slice->wait_ns);
}

static int take_batch(struct view *view, const struct batch *batch)
{
    struct tags *tags = (struct tags *)view;

    joiner_add(tags->joiner, batch);
    if (tags->used > MAX_TAGS)
        return fail("the slices have over %d different tags: '--by slice' gives them all",
                    MAX_TAGS);
    return 0;
}

static const char *const wait_keys[] = {[LATENCY_MEAN] = "latency_mean_ns",
                                        [LATENCY_P50] = "latency_p50_ns",
                                        [LATENCY_P99] = "latency_p99_ns",
                                        [LATENCY_P999] = "latency_p999_ns",
                                        [LATENCY_MAX] = "latency_max_ns"};

static void add_row(const struct analysis *analysis, struct view_output *output, unsigned tag,
                    const struct tagged *tagged)
{
    double misses = analysis->misses < 0 ? NAN : (double)tagged->counts[analysis->misses];
    double instructions = analysis->instructions < 0 ? 0 : tagged->counts[analysis->instructions];
    struct table *table = output->table;
    double waits[LATENCY_FIGURES];

    view_row(output);
    table_id(table, tag);
    table_count(table, tagged->slices);
    table_count(table, tagged->cpu_ns);
    for (unsigned i = 0; i < analysis->recording->events.count; i++)
        table_count(table, tagged->counts[i]);
    table_shown(table, misses / tagged->slices, show_scaled(misses / tagged->slices).text);
    table_real(table, metric_of(METRIC_MPKI, misses, instructions), 2);
    histogram_figures(&tagged->waits, waits);
    for (enum latency_figure figure = LATENCY_MEAN; figure < LATENCY_FIGURES; figure++)
        table_shown(table, waits[figure], show_ns(waits[figure]).text);
}

static void end_interval(struct view *view, struct view_output *output)
{
    struct tags *tags = (struct tags *)view;
    const struct event_set *events = &view->analysis->recording->events;
    struct table *table = output->table;

    joiner_flush(tags->joiner);
    table_column(table, "tag", "TAG", ALIGN_RIGHT);
    table_column(table, "slices", "SLICES", ALIGN_RIGHT);
    table_column(table, "cpu_ns", NULL, ALIGN_RIGHT);
    for (int i = 0; i < (int)events->count; i++) {
        bool shown = view->analysis->misses < 0 || i == view->analysis->misses;

        table_column(table, events->events[i].name, shown ? events->events[i].name : NULL,
                     ALIGN_RIGHT);
    }
    table_column(table, "misses_per_slice", "PER SLICE", ALIGN_RIGHT);
    table_column(table, "mpki", "MPKI", ALIGN_RIGHT);
    for (enum latency_figure figure = LATENCY_MEAN; figure < LATENCY_FIGURES; figure++)
        table_column(table, wait_keys[figure],
                     metric_info[metric_with_key(wait_keys[figure])].heading, ALIGN_RIGHT);
    for (unsigned tag = 0; tag < TAGS && tags->used; tag++) {
        if (!tags->by_tag[tag])
            continue;
        add_row(view->analysis, output, tag, tags->by_tag[tag]);
        g_clear_pointer(&tags->by_tag[tag], g_free);
        tags->used--;
    }
}

static void tags_free(struct view *view)
{
    struct tags *tags = (struct tags *)view;

    for (unsigned tag = 0; tag < TAGS; tag++)
        g_free(tags->by_tag[tag]);
    joiner_free(tags->joiner);
    g_free(tags);
}

struct view *tags_view(const struct analysis *analysis)
{
    struct tags *tags = g_new0(struct tags, 1);

    tags->view = (struct view){
        .key = "tags",
        .title = "By the scheduler's tag",
        .caption = "The columns from MEAN to MAX show how long vCPUs waited before these slices. "
                   "Tag 0 means that the scheduler gave no tag.",
        .analysis = analysis,
        .take_batch = take_batch,
        .end_interval = end_interval,
        .free = tags_free,
    };
    tags->joiner = joiner_new(analysis, take_slice, tags);
    return &tags->view;
}
