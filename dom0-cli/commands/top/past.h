/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each vCPU did in the recent intervals, and where: enough to tell who evicts whom. */
#pragma once

#include "analysis/samples.h"
#include "commands/top/places.h"
#include "model/summary.h"

struct past;

struct past *past_new(void);
void past_free(struct past *past); /* Takes NULL too. */

/* Takes every domain of the summary's usage, whatever its glob. The oldest intervals make room. */
void past_add(struct past *past, const struct summary *summary, GHashTable *domains,
              const struct places *places);

/* A sample for each interval, or NULL if no MPKI is counted. They last until the next past_add. */
struct samples *past_samples(const struct past *past, uint32_t victim_serial);

uint64_t past_length_ns(const struct past *past);
