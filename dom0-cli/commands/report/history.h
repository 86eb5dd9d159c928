/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each domain's MPKI and latency over time, from the exact totals. */
#pragma once

#include "commands/report/view.h"

/* It makes no table. A step is the window's interval, or else as short as leaves them few. */
struct view *history_view(struct analysis *analysis, struct window window);

/* A panel for the domain of each struct row. Call it after the last chunk. */
void history_plot(struct view *view, const GArray *rows, FILE *out);
