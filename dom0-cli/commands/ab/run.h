/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One run: a variant's setup, the warm-up, the measurement, and putting the host back. */
#pragma once

#include "commands/ab/runner.h"

/* Stores the run and returns 0; or stores what went wrong, and returns RUN_FAILED or -1. */
int run_make(struct runner *runner, const struct planned_run *planned);
