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
    struct view_output output = {table_new(), interval, summary};

    if (interval->window.interval_ns)
        table_column(output.table, "time", NULL, ALIGN_RIGHT);
    view->end_interval(view, &output);
    return output.table;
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
