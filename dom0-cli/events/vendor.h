/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The vendors' own names for events. They are looked up among those that xcmiss knows, then in the
 * vendors' JSON tables if the user has given any, and last in libpfm4.
 */
#pragma once

#include "events/events.h"
#include "events/models.h"

/* Strings last as long as the process. */
struct vendor_event {
    const char *name, *description;
    const char *source; /* "xcmiss", "table" or "libpfm4". */
    uint64_t code;
    uint64_t counters;   /* Those that the source allows. */
    const char *refusal; /* Why no counter can count it; or NULL. */
};

/* Returns 1, or 0 if that type of core has no event of that name; or fails with the reason alone.
 */
int vendor_find(const struct xen_xcmiss_info *pmu, unsigned type, const char *name,
                struct vendor_event *event);

/* Every event of the main cores, by vendor_key. NULL if the tables cannot be read. */
GTree *vendor_events(const struct xen_xcmiss_info *pmu);

/* An empty tree of struct vendor_event, and adding a copy of one unless its name is there. */
GTree *vendor_tree_new(void);
void vendor_tree_add(GTree *events, const struct vendor_event *event);

/* One spelling for a name: in capitals, with libpfm4's colon for the vendors' dot. */
const char *vendor_key(const char *name);

/* Frees the text, and returns a lasting copy. Tables have too many names for GLib's interning. */
const char *vendor_keep(char *text);
