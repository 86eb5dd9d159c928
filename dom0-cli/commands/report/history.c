/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/report/history.h"

#include <math.h>

#include "render/plot.h"

enum {
    MAX_STEPS = 120
};

/* One domain in one step. */
struct point {
    float misses,
        p99_ns; /* Misses are per 1,000 instructions if those were counted, else a second. */
    unsigned step;
};

struct history {
    struct view view;
    struct analysis *analysis;
    uint64_t step_ns, step_number;
    unsigned steps;
    double edges[MAX_STEPS + 1];
    struct usage usage; /* Of the last step, until it ends. */
    GPtrArray *points;  /* By domain, a GArray of struct point. */
};

static int skip_batch(struct view *view G_GNUC_UNUSED, const struct batch *batch G_GNUC_UNUSED)
{
    return 0;
}

static GArray *points_of(struct history *history, const struct domain *domain)
{
    unsigned index = analysis_domain(history->analysis, domain->serial)->index;

    while (history->points->len <= index)
        g_ptr_array_add(history->points, g_array_new(FALSE, FALSE, sizeof(struct point)));
    return history->points->pdata[index];
}

static double misses_of(const struct analysis *analysis, const struct summary *summary,
                        const struct tally *tally)
{
    if (analysis->misses < 0)
        return NAN;
    if (analysis->instructions < 0)
        return metric_of(METRIC_MISS_RATE, tally->counts[analysis->misses], summary->elapsed_ns);
    return metric_of(METRIC_MPKI, tally->counts[analysis->misses],
                     tally->counts[analysis->instructions]);
}

static void end_step(struct history *history)
{
    const struct analysis *analysis = history->analysis;
    struct summary summary;

    summary_init(&summary, &history->usage, &analysis->recording->events,
                 analysis->recording->domains, analysis->glob, BY_DOMAIN);
    array_foreach (const struct row, row, summary.domains) {
        struct point point = {misses_of(analysis, &summary, &row->tally),
                              summary_figure(&summary, row, FIGURE_LATENCY + LATENCY_P99),
                              history->steps - 1};

        g_array_append_vals(points_of(history, row->domain), &point, 1);
    }
    summary_free(&summary);
    usage_reset(&history->usage);
}

static int end_chunk(struct view *view)
{
    struct history *history = (struct history *)view;
    const struct recording *recording = view->analysis->recording;
    uint64_t number = (recording->start_ns + recording->end_ns) / 2 / history->step_ns;

    if (!history->steps) {
        history->edges[history->steps++] = recording->start_ns / 1e9;
    } else if (number != history->step_number && history->steps < MAX_STEPS) {
        end_step(history);
        history->steps++;
    }
    history->step_number = number;
    history->edges[history->steps] = recording->end_ns / 1e9;
    usage_add(&history->usage, &recording->chunk.usage);
    return 0;
}

static struct shown show_misses(double misses)
{
    return misses < 1 ? show_fixed(misses, 2) : show_scaled(misses);
}

void history_plot(struct view *view, const GArray *rows, FILE *out)
{
    struct history *history = (struct history *)view;
    const struct analysis *analysis = view->analysis;
    double misses[MAX_STEPS], p99_ns[MAX_STEPS];
    const struct series series[] = {
        {analysis->instructions < 0 ? "misses a second" : "MPKI", misses, show_misses},
        {"p99 wait", p99_ns, show_ns},
    };
    size_t first = analysis->misses < 0, end = 1 + analysis->recording->has_waits;

    end_step(history);
    fputs("<div class=\"panels\">\n", out);
    array_foreach (const struct row, row, rows) {
        const GArray *points = points_of(history, row->domain);

        for (unsigned step = 0; step < history->steps; step++)
            misses[step] = p99_ns[step] = NAN;
        array_foreach (const struct point, point, points) {
            misses[point->step] = point->misses;
            p99_ns[point->step] = point->p99_ns;
        }
        plot_panel(out, row->domain->name, history->edges, history->steps, series + first,
                   end - first);
    }
    fputs("</div>\n", out);
}

static void history_free(struct view *view)
{
    struct history *history = (struct history *)view;

    usage_free(&history->usage);
    g_ptr_array_unref(history->points);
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
    history->points = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    usage_init(&history->usage);
    return &history->view;
}
