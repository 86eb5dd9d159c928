/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each domain's misses over time, from the exact totals, in a bounded number of steps. */
#pragma once

#include "commands/report/view.h"

/* A view with no table. The analysis must have misses. */
struct view *history_view(struct analysis *analysis, struct window window);

/* The domains with the most misses get a line each, and the others share one. */
void history_plot(const struct view *view, FILE *out);
