/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The vendors' names that need no table: of the events that we count, and those that libpfm4 has
 * wrong. */
#pragma once

#include "events/vendor.h"

/* `cores` is one enum core, or several. */
bool names_find(unsigned cores, const char *name, struct vendor_event *event);
void names_add_events(enum core core, GTree *events);
