/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The counters that xcmiss may use, and sharing them out among events. */
#pragma once

#include <stdbool.h>

#include "events/events.h"

/* The selects whose counts add up to an event, for each type of core. */
struct event_terms {
    unsigned count;
    uint64_t selects[MAX_TERMS][XEN_XCMISS_CORE_TYPES];
} event_terms(const struct event *event);

/* The entry that counts `select`, or NULL. */
const struct xen_xcmiss_event *counters_find(const struct xen_xcmiss_event *entries, unsigned count,
                                             const uint64_t select[XEN_XCMISS_CORE_TYPES]);

/* Those that neither Xen's other users nor xcmiss's have. */
uint64_t counters_free(const struct xen_xcmiss_info *pmu);

/* Whether each term of the events is counted already, or can have a free counter. */
bool counters_suffice(const struct event_set *set, const struct xen_xcmiss_info *pmu);

/* Such as "0-2, 5, fixed 0-1", or "none". Interned. */
const char *counters_text(uint64_t counters);

/* In words: how many are free, and who has the rest. Interned. */
const char *counters_summary(const struct xen_xcmiss_info *pmu);

/* How to get back the counters that the running session has. */
const char *counters_release_advice(const struct xen_xcmiss_info *pmu);
