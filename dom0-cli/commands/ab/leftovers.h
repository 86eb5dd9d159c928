/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one variant's run may leave behind for the next. */
#pragma once

#include "commands/ab/experiment.h"
#include "model/host.h"

/* Points `before` at any guest made anew under its old name, so that it is restored too. */
void leftovers_follow_names(struct host *before, const struct host *now);

/* Fails if pools or guests differ in a way that restoring settings did not mend. */
int leftovers_check(const struct host *before, const struct host *after,
                    const struct experiment *experiment);
