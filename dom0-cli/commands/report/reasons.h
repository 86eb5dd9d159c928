/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Misses by how slices began, by their priority, and by their length. */
#pragma once

#include "commands/report/view.h"

enum {
    LENGTH_CLASSES = 9
};

extern const char *const length_labels[LENGTH_CLASSES];

struct view *reasons_view(const struct analysis *analysis);

/* For the interval that ended last. NaN for a class with no slices. */
const double *reasons_mpki_by_length(const struct view *view);

/* A label for a slice's origin and pick. */
const char *beginning_label(unsigned origin, unsigned pick);
const char *priority_label(unsigned pick);
