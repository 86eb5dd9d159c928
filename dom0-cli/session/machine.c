/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/machine.h"

#include "events/events.h"
#include "events/local.h"

void machine_open(struct machine *machine)
{
    *machine = (struct machine){0};
    machine->hypervisor = hypervisor_open(&machine->obstacle);
    if (machine->hypervisor)
        machine->obstacle = hypervisor_probe(machine->hypervisor, &machine->pmu);
    if (machine->obstacle)
        machine->failure = failure_keep();
    machine->patched = !machine->obstacle || machine->obstacle == OBSTACLE_STATUS;
    if (!machine->patched)
        local_cpu(&machine->pmu);
}

void machine_close(struct machine *machine)
{
    g_clear_pointer(&machine->hypervisor, hypervisor_close);
}

struct xen_xcmiss_info machine_pmu(const struct machine *machine)
{
    return machine->obstacle ? with_any_counters(&machine->pmu) : machine->pmu;
}

char *machine_running_events(const struct machine *machine)
{
    return machine->pmu.flags & XEN_XCMISS_INFO_COUNTING ? events_running(&machine->pmu) : NULL;
}
