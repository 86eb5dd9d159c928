/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The few sentences that a comparison opens with. */
#pragma once

#include "comparison/comparison.h"

/* The caller frees the array. */
GPtrArray *answers_collect(const struct comparison *comparison);
