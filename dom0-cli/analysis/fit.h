/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fit of a victim's MPKI on its neighbours' miss rates, and the checks on what it finds. */
#pragma once

#include "analysis/blame.h"

/*
 * The victim's misses for each of a neighbour's. A miss evicts one line, so it is seldom over 1.
 * But a loop that just fits the cache can lose a whole set to one line.
 */
#define MAX_EVICTIONS 1.5
#define MAX_EVICTIONS_OF_HITS 16

/* The share of the victim's misses below which nobody is blamed. */
#define NEGLIGIBLE 0.02

/* Sets each suspect's evidence, and the figures of those that it blames. */
void blame_by_fit(const struct samples *samples, GArray *suspects);
