/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one variant's run may leave behind for the next. Hosts are as model/host.h describes. */
#pragma once

#include "commands/ab/experiment.h"

/* Points `before` at any guest made anew under its old name, so that it is restored too. */
void leftovers_follow_names(json_t *before, const json_t *now);

/* Fails if pools or guests differ in a way that restoring settings did not mend. */
int leftovers_check(const json_t *before, const json_t *after, const struct experiment *experiment);
