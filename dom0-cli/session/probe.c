/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/probe.h"

#include "events/events.h"
#include "events/local.h"

void probe_open(struct probe *probe)
{
    *probe = (struct probe){0};
    probe->hypervisor = hypervisor_open(&probe->obstacle);
    if (probe->hypervisor)
        probe->obstacle = hypervisor_probe(probe->hypervisor, &probe->pmu);
    if (probe->obstacle)
        probe->failure = failure_keep();
    probe->patched = !probe->obstacle || probe->obstacle == OBSTACLE_STATUS;
    if (!probe->patched)
        local_cpu(&probe->pmu);
}

void probe_close(struct probe *probe)
{
    g_clear_pointer(&probe->hypervisor, hypervisor_close);
}

struct xen_xcmiss_info probe_pmu(const struct probe *probe)
{
    return probe->obstacle ? with_any_counters(&probe->pmu) : probe->pmu;
}

char *probe_running_events(const struct probe *probe)
{
    return probe->pmu.flags & XEN_XCMISS_INFO_COUNTING ? events_running(&probe->pmu) : NULL;
}
