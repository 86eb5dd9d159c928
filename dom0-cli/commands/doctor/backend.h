/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the self-test counts itself with: Xen's counters in dom0, or perf's on plain Linux. */
#pragma once

#include <stdbool.h>

#include "events/events.h"
#include "hypervisor/hypervisor.h"

struct backend {
    const char *name;
    struct xen_xcmiss_info pmu;
    uint64_t llc_bytes;     /* The largest; 0 if unknown. */
    unsigned most_counters; /* For the terms of all events together. */

    /* Counts these events and returns 1; or updates `pmu` and returns 0, if others were quicker. */
    int (*start)(struct backend *backend, const struct event_set *events);
    void (*stop)(struct backend *backend);

    /*
     * Between start and stop, holds this thread on one type of core. Returns 1, or 0 with the
     * reason as the failure message if it cannot run there. Unless it fails, unpin must follow.
     */
    int (*pin)(struct backend *backend, unsigned core_type);
    int (*unpin)(struct backend *backend);

    /* While pinned, gives the counts since the last read. */
    int (*read)(struct backend *backend, uint64_t counts[MAX_EVENTS]);
};

/* The caller frees a backend with g_free. */
struct backend *xen_backend_new(struct hypervisor *hypervisor, const struct xen_xcmiss_info *pmu);

/* Fails with the reason if Linux has no counters for this process. */
struct backend *perf_backend_new(const struct xen_xcmiss_info *pmu);
