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

static void move_key(json_t *from, const char *key, json_t *to)
{
    json_object_set(to, key, json_object_get(from, key));
    json_object_del(from, key);
}

json_t *view_json(const struct table *table, const struct summary *summary)
{
    json_t *rows = table_json(table);

    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        json_auto_t *counts = json_object(), *metrics = json_object();

        for (unsigned event = 0; event < summary->events->count; event++)
            move_key(row, summary->events->events[event].name, counts);
        if (json_object_size(counts))
            json_object_set(row, "counts", counts);
        if (!json_object_get(row, metric_info[METRIC_CPU].key))
            continue;
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            move_key(row, metric_info[metric].key, metrics);
        json_object_set(row, "metrics", metrics);
    }
    return rows;
}

double mpki(double misses, double instructions)
{
    return instructions > 0 ? 1000 * misses / instructions : NAN;
}

double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : NAN;
}
