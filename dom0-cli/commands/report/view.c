/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/report/view.h"

#include <math.h>

int views_read_chunk(struct view *const *views, size_t count, struct scene *scene,
                     struct recording *recording)
{
    const struct batch *batch;
    int status;

    scene_update(scene);
    while ((status = recording_next_batch(recording, &batch)) > 0)
        for (size_t i = 0; i < count; i++)
            if (views[i]->take_batch(views[i], batch) < 0)
                return -1;
    for (size_t i = 0; i < count && !status; i++)
        status = views[i]->end_chunk ? views[i]->end_chunk(views[i]) : 0;
    return status;
}

struct table *view_table(struct view *view, const struct period *period,
                         const struct summary *summary)
{
    struct sheet sheet = {table_new(), period, summary};

    if (period->window.interval_ns)
        table_column(sheet.table, "time", NULL, ALIGN_RIGHT);
    view->end_period(view, &sheet);
    return sheet.table;
}

void sheet_row(struct sheet *sheet)
{
    if (sheet->period->window.interval_ns)
        table_real(sheet->table, sheet->period->to_ns / 1e9, 3);
}

double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : NAN;
}
