/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libpfm4's names for events. The library is started by the first call. NULL is no table. */
#pragma once

#include "events/vendor.h"

/*
 * Returns 0 if the table has no such event, or fails with the reason alone. Otherwise returns 1,
 * and gives any `full_name` the library's own EVENT:UMASK:... for it, interned. The code has a
 * privilege bit only if the name asks for one level alone.
 */
int libpfm_find(const char *table, const char *name, struct vendor_event *event,
                const char **full_name);

/* Adds the name and description of each EVENT or EVENT:UMASK of the table. */
void libpfm_add_events(const char *table, GTree *events);
