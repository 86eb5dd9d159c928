/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes samples of a victim and its neighbours from a recording's slices. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/samples.h"

struct neighbours;

/* The victim is all the domains that the analysis selects. It must have misses and instructions. */
struct neighbours *neighbours_new(const struct analysis *analysis);
void neighbours_free(struct neighbours *neighbours);

void neighbours_add(struct neighbours *neighbours, const struct batch *batch);

/* After a chunk's last batch: adds the samples that are now complete. */
int neighbours_end_chunk(struct neighbours *neighbours, struct samples *samples);
