/* SPDX-License-Identifier: GPL-2.0-or-later */
/* As much as can be learnt of this machine: from Xen if it answers, and else from CPUID. */
#pragma once

#include <stdbool.h>

#include "base/fail.h"
#include "hypervisor/hypervisor.h"

struct probe {
    struct hypervisor *hypervisor; /* NULL if Xen cannot be reached. */
    enum obstacle obstacle;
    struct failure failure; /* The obstacle's cause and cure. */
    bool patched;           /* And so `pmu` comes from Xen. */
    struct xen_xcmiss_info pmu;
};

void probe_open(struct probe *probe);
void probe_close(struct probe *probe);

/* For resolving events: the real counters if Xen can count, and else any. */
struct xen_xcmiss_info probe_pmu(const struct probe *probe);

/* What Xen is counting now, or NULL. The caller frees it. */
char *probe_running_events(const struct probe *probe);
