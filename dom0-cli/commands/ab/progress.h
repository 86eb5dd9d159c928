/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How far an experiment has come, how long it has to go, and what it found. */
#pragma once

#include "base/format.h"
#include "commands/ab/runner.h"

/* How many of the planned runs from index `from` on are not stored. */
unsigned progress_missing(const struct runner *runner, unsigned from);

/* The index of the first of those; the plan's length if there is none. */
unsigned progress_next(const struct runner *runner, unsigned from);

/* Starts the clock of the next run. It is part of the state, so that it runs through a reboot. */
void progress_restart(struct folder *folder);

/* Counts the time on that clock as one run's, and restarts it. */
int progress_count(struct folder *folder);

/* `left` runs are to come, this one included. */
void progress_announce(struct runner *runner, unsigned index, unsigned left);

/* Prints and stores the comparison of the runs that there are. Fails if some are missing. */
int progress_conclude(struct runner *runner, enum format format);

int progress_check_complete(const struct runner *runner);
