/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Suggestions for mistyped names. */
#pragma once

/* Insertions, deletions, replacements and swaps of neighbours each count 1, in any letter case. */
unsigned edit_distance(const char *a, const char *b);

/*
 * The one of the NULL-terminated `names` that takes the fewest edits to reach from `typed`,
 * ignoring letter case; the first, if several tie. NULL if none is close enough to be what was
 * meant.
 */
const char *nearest(const char *typed, const char *const *names);
