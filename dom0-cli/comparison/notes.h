/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Notes: each is there because the reader should do something about it. */
#pragma once

#include "comparison/comparison.h"

void notes_collect(struct comparison *comparison);
