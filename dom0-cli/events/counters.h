/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The counters that xcmiss may use, and sharing them out among events. */
#pragma once

#include <stdbool.h>

#include "events/events.h"

uint64_t counters_free(const struct xen_xcmiss_info *pmu);

/* Whether each event can have a free counter to itself. */
bool counters_suffice(const struct event_set *set, const struct xen_xcmiss_info *pmu);

/* Such as "0-2, 5, fixed 0-1", or "none". Interned. */
const char *counters_text(uint64_t counters);

/* In words: how many are free, and who has the rest. Interned. */
const char *counters_summary(const struct xen_xcmiss_info *pmu);

/* How to get back the counters that the running session has. */
const char *counters_release_advice(const struct xen_xcmiss_info *pmu);
