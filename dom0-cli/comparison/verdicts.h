/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From each question's values to its findings. */
#pragma once

#include "comparison/comparison.h"

/* Fills in every finding, and the comparison's `tests` and `cpu_moves`. */
void verdicts_reach(struct comparison *comparison);
