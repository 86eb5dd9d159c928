/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A workload's own result, picked out of what it printed. */
#pragma once

int score_check_pattern(const char *pattern);

/* The number in the pattern's first group, at its last match. `output` is valid UTF-8. */
int score_find(const char *pattern, const char *output, double *score);
