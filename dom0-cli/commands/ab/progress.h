/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How far an experiment has come, how long it has to go, and what it found. */
#pragma once

#include "base/format.h"
#include "commands/ab/bench.h"

/* How many of the steps from `from` on have no run. */
unsigned progress_missing(const struct folder *folder, const GArray *steps, unsigned from);

/* Starts the clock of the next step. It is part of the state, so that it runs through a reboot. */
void progress_restart(struct folder *folder);

/* Counts the time on that clock as one step's, and restarts it. */
int progress_count(struct folder *folder);

/* `left` steps are to come, this one included. */
void progress_announce(struct bench *bench, const GArray *steps, unsigned index, unsigned left);

/* Prints and stores the comparison of the runs that there are. Fails if some are missing. */
int progress_conclude(struct bench *bench, const GArray *steps, enum format format);
