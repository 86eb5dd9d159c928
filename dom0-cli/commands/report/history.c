/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/report/history.h"

#include "render/plot.h"

enum {
    MAX_STEPS = 200
};

struct track {
    const struct domain *domain;
    double total;
    unsigned first_step;
    GArray *misses; /* double, by step from first_step: short-lived domains take little room. */
};

struct history {
    struct view view;
    struct analysis *analysis;
    uint64_t step_ns, step_number;
    unsigned steps;
    double edges[MAX_STEPS + 1];
    GArray *tracks; /* By domain. */
};

static int skip_batch(struct view *view G_GNUC_UNUSED, const struct batch *batch G_GNUC_UNUSED)
{
    return 0;
}

static void add_misses(struct history *history, const struct analysed_domain *domain,
                       uint64_t misses)
{
    g_array_set_size(history->tracks, history->analysis->domains->len);

    struct track *track = &g_array_index(history->tracks, struct track, domain->index);

    if (!track->misses)
        *track = (struct track){domain->info, 0, history->steps - 1,
                                g_array_new(FALSE, TRUE, sizeof(double))};
    g_array_set_size(track->misses, history->steps - track->first_step);
    g_array_index(track->misses, double, track->misses->len - 1) += misses;
    track->total += misses;
}

static int end_chunk(struct view *view)
{
    struct history *history = (struct history *)view;
    const struct recording *recording = view->analysis->recording;
    const GArray *rows = recording->chunk.usage.vcpus;
    uint64_t number = (recording->start_ns + recording->end_ns) / 2 / history->step_ns;

    if (!history->steps)
        history->edges[0] = recording->start_ns / 1e9;
    if (!history->steps || (number != history->step_number && history->steps < MAX_STEPS))
        history->steps++;
    history->step_number = number;
    history->edges[history->steps] = recording->end_ns / 1e9;
    array_foreach (const struct vcpu_usage, row, rows) {
        const struct analysed_domain *domain = analysis_domain(history->analysis, row->serial);

        if (domain->role == ROLE_SELECTED && row->tally.counts[view->analysis->misses])
            add_misses(history, domain, row->tally.counts[view->analysis->misses]);
    }
    return 0;
}

static int compare_tracks(const void *left, const void *right)
{
    const struct track *a = left, *b = right;

    return (a->total < b->total) - (a->total > b->total);
}

void history_plot(const struct view *view, FILE *out)
{
    const struct history *history = (const struct history *)view;
    const struct analysis *analysis = view->analysis;
    g_autofree char *quantity =
        g_strconcat(analysis->recording->events.events[analysis->misses].name, " a second", NULL);
    double rates[MAX_PLOT_LINES][MAX_STEPS] = {0};
    struct plot_line lines[MAX_PLOT_LINES];
    size_t line_count = 0;

    g_array_sort(history->tracks, compare_tracks);
    for (guint i = 0; i < history->tracks->len; i++) {
        const struct track *track = &g_array_index(history->tracks, struct track, i);
        size_t line = MIN(i, MAX_PLOT_LINES - 1);

        if (!track->misses)
            break;
        lines[line] =
            (struct plot_line){i > line ? "(all others)" : track->domain->name, rates[line]};
        line_count = line + 1;
        for (guint j = 0, step = track->first_step; j < track->misses->len; j++, step++)
            rates[line][step] += g_array_index(track->misses, double, j) /
                                 MAX(history->edges[step + 1] - history->edges[step], 1e-9);
    }
    plot_steps(out, quantity, history->edges, history->steps, lines, line_count);
}

static void history_free(struct view *view)
{
    struct history *history = (struct history *)view;

    for (guint i = 0; i < history->tracks->len; i++)
        g_clear_pointer(&g_array_index(history->tracks, struct track, i).misses, g_array_unref);
    g_array_unref(history->tracks);
    g_free(history);
}

struct view *history_view(struct analysis *analysis, struct window window)
{
    struct history *history = g_new0(struct history, 1);
    uint64_t end_ns = MIN(window.to_ns, analysis->recording->duration_ns);
    uint64_t length_ns = end_ns - MIN(window.from_ns, end_ns);

    history->view = (struct view){
        .analysis = analysis,
        .take_batch = skip_batch,
        .end_chunk = end_chunk,
        .free = history_free,
    };
    history->analysis = analysis;
    history->step_ns = MAX(window.interval_ns, length_ns / (MAX_STEPS - 1) + 1);
    history->tracks = g_array_new(FALSE, TRUE, sizeof(struct track));
    return &history->view;
}
