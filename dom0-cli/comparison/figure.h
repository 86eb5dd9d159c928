/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "comparison/comparison.h"

/* An SVG element: each finding's ratio and interval on a logarithmic axis. */
void figure_write(const struct comparison *comparison, FILE *out);
