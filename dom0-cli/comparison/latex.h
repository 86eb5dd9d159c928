/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table for a paper. It fits one column of two, and needs no package. */
#pragma once

#include "comparison/comparison.h"

void write_latex_floats(const struct comparison *comparison, FILE *out);
void write_latex_tabular(const struct comparison *comparison, FILE *out);
