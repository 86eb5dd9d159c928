/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each domain's extra misses after a preemption and after a migration. */
#pragma once

#include "commands/report/view.h"

/* The analysis must have misses and instructions. */
struct view *rewarm_view(const struct analysis *analysis);
