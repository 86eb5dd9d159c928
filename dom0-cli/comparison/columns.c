/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/columns.h"

#include <math.h>

static void pack(struct columns *columns, const GArray *rows, int figure)
{
    const struct figures *row = (const void *)rows->data;
    bool any = false, fits = true;

    for (guint i = 0; i < rows->len; i++)
        if (!isnan(row[i].of[figure])) {
            any = true;
            fits &= (float)row[i].of[figure] == row[i].of[figure];
        }
    if (!any)
        return;
    if (fits) {
        columns->narrow[figure] = g_new(float, rows->len);
        for (guint i = 0; i < rows->len; i++)
            columns->narrow[figure][i] = row[i].of[figure];
    } else {
        columns->wide[figure] = g_new(double, rows->len);
        for (guint i = 0; i < rows->len; i++)
            columns->wide[figure][i] = row[i].of[figure];
    }
}

void columns_init(struct columns *columns, const GArray *rows)
{
    *columns = (struct columns){0};
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        pack(columns, rows, figure);
}

void columns_clear(struct columns *columns)
{
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        g_clear_pointer(&columns->narrow[figure], g_free);
        g_clear_pointer(&columns->wide[figure], g_free);
    }
}

bool columns_have(const struct columns *columns, int figure)
{
    return columns->narrow[figure] || columns->wide[figure];
}

double columns_at(const struct columns *columns, unsigned row, int figure)
{
    if (columns->narrow[figure])
        return columns->narrow[figure][row];
    return columns->wide[figure] ? columns->wide[figure][row] : NAN;
}
