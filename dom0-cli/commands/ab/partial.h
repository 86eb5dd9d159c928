/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An experiment in parts, for hosts that something else boots: by PXE, or several at once. */
#pragma once

#include "commands/ab/runner.h"

/* Prints, as JSON, the runs that the folder lacks and what each must boot. */
int partial_list(const struct runner *runner);

/* Leaves in the plan only one pair's runs of these variants, or of all; the running Xen must be
 * theirs. */
int partial_select(struct runner *runner, uint64_t pair, const GPtrArray *variants);
