/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Misses and waits for each value that a scheduler gave its slices with xcmiss_tag(). */
#pragma once

#include "commands/report/view.h"

struct view *tags_view(const struct analysis *analysis);
