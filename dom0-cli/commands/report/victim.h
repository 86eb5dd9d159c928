/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of the neighbours that may cause a victim's misses. */
#pragma once

#include "commands/report/view.h"

/* The victim is every domain that `glob` matches. The analysis must have misses and instructions.
 */
struct view *victim_view(const struct analysis *analysis, const char *glob);
