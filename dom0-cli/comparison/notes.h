/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "comparison/comparison.h"

/* Sentences on whatever could make a reader misread the findings. */
GPtrArray *notes_collect(const struct comparison *comparison, GArray *measures);
