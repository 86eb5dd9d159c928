/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the self-test counts itself with: Xen's counters in dom0, or perf's on plain Linux. */
#pragma once

#include <stdbool.h>

#include "events/events.h"
#include "hypervisor/hypervisor.h"

struct meter {
    const char *name;
    struct xen_xcmiss_info pmu;
    uint64_t llc_bytes; /* The largest; 0 if unknown. */
    unsigned most_events;

    /* Counts these events, or whichever another reader has chosen, and sets `events` to them. */
    int (*start)(struct meter *meter, struct event_set *events);
    void (*stop)(struct meter *meter);

    /*
     * Between start and stop, holds this thread on one type of core. Returns 1, or 0 with the
     * reason as the failure message if it cannot run there. Unless it fails, unpin must follow.
     */
    int (*pin)(struct meter *meter, unsigned core_type);
    int (*unpin)(struct meter *meter);

    /* While pinned, gives the counts since the last read. */
    int (*read)(struct meter *meter, uint64_t counts[MAX_EVENTS]);
};

/* The caller frees a meter with g_free. */
struct meter *xen_meter_new(struct hypervisor *hypervisor, const struct xen_xcmiss_info *pmu);

/* Fails with the reason if Linux has no counters for this process. */
struct meter *perf_meter_new(const struct xen_xcmiss_info *pmu);
