/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The order of an experiment's runs. */
#pragma once

#include <stdio.h>

#include "base/units.h"
#include "commands/ab/experiment.h"

struct planned_run {
    unsigned pair; /* From 1. */
    const struct section *variant;
    unsigned delay_us; /* Before it starts. */
};

#define plan_at(plan, index) (&g_array_index(plan, struct planned_run, index))

/* An array of struct planned_run. Each pair is shuffled anew; adding pairs keeps the earlier ones.
 */
GArray *plan_runs(const struct experiment *experiment, uint32_t seed);

void plan_print(const struct experiment *experiment, uint32_t seed, FILE *out);

struct shown show_time(double seconds); /* 0.5 s, 40 s, 3 min 20 s, 2 h 05 min */
