/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What blame_rank found, in words and as a table, the same for report and for top. */
#pragma once

#include "analysis/blame.h"
#include "render/table.h"

/* A sentence or two. It holds names, so it is users' text. The caller frees it. */
char *blame_finding(const struct samples *samples, const GArray *suspects, const char *victim);

void suspect_columns(struct table *table);
void suspect_cells(struct table *table, const struct samples *samples,
                   const struct suspect *suspect);
