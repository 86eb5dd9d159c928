/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sorts millions of times, for which qsort's comparisons would be most of a report's cost. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct keyed {
    uint64_t key, value;
};

/* A stable sort by key. `spare` is an array of the same kind, and the two may change places. */
void sort_keyed(GArray **items, GArray **spare);
