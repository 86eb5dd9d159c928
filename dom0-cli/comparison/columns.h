/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures of a run's rows, packed by column. A comparison holds hundreds of thousands. */
#pragma once

#include "model/run.h"

/* A column with no values takes no room, and one that loses nothing as floats takes half. */
struct columns {
    float *narrow[FIGURE_COUNT];
    double *wide[FIGURE_COUNT];
};

/* `rows` are struct figures. */
void columns_init(struct columns *columns, const GArray *rows);
void columns_clear(struct columns *columns);

bool columns_have(const struct columns *columns, int figure);
double columns_at(const struct columns *columns, unsigned row, int figure);
