/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The vendors' own event names, from libpfm4. The library is started by the first call. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Whether the installed libpfm4 has this table. NULL is no table. */
bool vendor_has_table(const char *table);

/*
 * Sets `select` with its privilege bits and returns 1; returns 0 if the table has no event of that
 * name; or fails with the reason alone.
 */
int vendor_encode(const char *table, const char *name, uint64_t *select);

/* Maps each EVENT or EVENT:UMASK of the table to its description, in order. The caller frees it. */
GTree *vendor_events(const char *table);
