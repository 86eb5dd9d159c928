/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events of a CPU, with what each counts there or why it cannot be counted. */
#pragma once

#include <stdbool.h>

#include "events/events.h"

/* Strings last as long as the process. */
struct catalogue_entry {
    const char *name;
    const char *aliases; /* Separated by commas; NULL if there are none. */
    const char *source;  /* "portable", or as in struct vendor_event. */
    bool rare;           /* Portable, but many CPUs lack it. */
    const char *refusal; /* If set, the fields below are not. */
    const char *meaning;
    struct event event;
};

/*
 * An array of struct catalogue_entry. With no pattern it has the portable events, but for rare ones
 * that this CPU lacks. With one it has those and the vendor's whose name contains it or matches it
 * as a glob, in any letter case; or it is NULL, if the vendor's tables cannot be read.
 */
GArray *catalogue_of(const struct xen_xcmiss_info *pmu, const char *pattern);
