/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/report/view.h"

#include <math.h>

int views_read_chunk(struct view *const *views, size_t count, struct analysis *analysis,
                     struct recording *recording)
{
    const struct batch *batch;
    int status;

    analysis_update(analysis);
    while ((status = recording_next_batch(recording, &batch)) > 0)
        for (size_t i = 0; i < count; i++)
            if (views[i]->take_batch(views[i], batch) < 0)
                return -1;
    for (size_t i = 0; i < count && !status; i++)
        status = views[i]->end_chunk ? views[i]->end_chunk(views[i]) : 0;
    return status;
}

struct table *view_table(struct view *view, const struct interval *interval,
                         const struct summary *summary)
{
    struct view_output output = {table_new(), interval, summary, view};

    g_clear_pointer(&view->further, g_array_unref);
    if (interval->window.interval_ns)
        table_column(output.table, "time", NULL, ALIGN_RIGHT);
    view->end_interval(view, &output);
    return output.table;
}

static void clear_further(void *further)
{
    table_free(((struct further_table *)further)->table);
}

struct table *view_add_table(struct view_output *output, const char *key, const char *title)
{
    struct further_table further = {key, title, table_new()};
    struct view *view = output->view;

    if (!view->further) {
        view->further = g_array_new(FALSE, FALSE, sizeof(further));
        g_array_set_clear_func(view->further, clear_further);
    }
    g_array_append_val(view->further, further);
    return further.table;
}

void view_free(struct view *view)
{
    g_clear_pointer(&view->further, g_array_unref);
    view->free(view);
}

void view_row(struct view_output *output)
{
    if (output->interval->window.interval_ns)
        table_real(output->table, output->interval->to_ns / 1e9, 3);
}

double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : NAN;
}
