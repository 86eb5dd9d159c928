/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts one vCPU of dom0 through the same monitor as top and stat. */
#include <sched.h>
#include <string.h>

#include "base/fail.h"
#include "base/ranges.h"
#include "commands/doctor/backend.h"
#include "commands/doctor/thread.h"
#include "events/counters.h"
#include "session/monitor.h"

struct xen_backend {
    struct backend backend;
    struct hypervisor *hypervisor;
    struct monitor *monitor;
    unsigned vcpu;
    char *hard, *soft; /* The vCPU's affinities, to put back; NULL unless they were changed. */
};

static int start(struct backend *backend, const struct event_set *events)
{
    struct xen_backend *xen = (struct xen_backend *)backend;
    g_autofree char *list = events_list(events);

    xen->monitor = monitor_open(list, NULL, NULL);
    if (xen->monitor)
        return 1;

    struct failure refusal = failure_keep();

    if (hypervisor_probe(xen->hypervisor, &backend->pmu) != OBSTACLE_NONE)
        return -1;
    return counters_suffice(events, &backend->pmu) ? fail_again(refusal) : 0;
}

static void stop(struct backend *backend)
{
    g_clear_pointer(&((struct xen_backend *)backend)->monitor, monitor_close);
}

static int move_vcpu(struct xen_backend *xen, const struct host *host, unsigned core_type)
{
    const struct host_domain *dom0 = &g_array_index(host->domains, struct host_domain, 0);
    const struct host_vcpu *vcpu = &g_array_index(dom0->vcpus, struct host_vcpu, xen->vcpu);
    const char *type = core_type == XEN_XCMISS_CORE_ATOM ? "atom" : "main";
    g_autoptr(GArray) cpus = g_array_new(FALSE, FALSE, sizeof(unsigned));

    array_foreach (const struct host_cpu, cpu, host->cpus)
        if (cpu->pool == dom0->pool && !g_strcmp0(cpu->core_type, type))
            g_array_append_vals(cpus, &(unsigned){cpu->id}, 1);
    if (!cpus->len) {
        fail("dom0's cpupool has no such core online");
        return 0;
    }
    /* It would leave the vCPU waiting until such a CPU had no other. */
    if (pool_runs(host_pool(host, dom0->pool), "null")) {
        fail("under the null scheduler, dom0 cannot safely be moved there");
        return 0;
    }
    if (xen->vcpu >= dom0->vcpus->len || !vcpu->hard)
        return fail("Xen does not give the affinity of dom0's vCPU %u", xen->vcpu);

    g_autofree char *hard = ranges_text(cpus);

    if (hypervisor_pin(xen->hypervisor, 0, xen->vcpu, hard, vcpu->soft) < 0)
        return -1;
    xen->hard = g_strdup(vcpu->hard);
    xen->soft = g_strdup(vcpu->soft);
    return 1;
}

static int pin(struct backend *backend, unsigned core_type)
{
    struct xen_backend *xen = (struct xen_backend *)backend;

    xen->vcpu = sched_getcpu();
    if (thread_pin(xen->vcpu))
        return -1;
    if (!(backend->pmu.flags & XEN_XCMISS_INFO_HYBRID))
        return 1;

    g_autoptr(Host) host = hypervisor_describe(xen->hypervisor, true);

    return host ? move_vcpu(xen, host, core_type) : -1;
}

static int unpin(struct backend *backend)
{
    struct xen_backend *xen = (struct xen_backend *)backend;
    int result =
        xen->hard ? hypervisor_pin(xen->hypervisor, 0, xen->vcpu, xen->hard, xen->soft) : 0;

    g_clear_pointer(&xen->hard, g_free);
    g_clear_pointer(&xen->soft, g_free);
    if (result)
        return fail("vCPU %u of dom0 is left pinned, which 'xl vcpu-pin' undoes: %s", xen->vcpu,
                    failure_message());
    return 0;
}

static int read_counts(struct backend *backend, uint64_t counts[MAX_EVENTS])
{
    struct xen_backend *xen = (struct xen_backend *)backend;
    struct usage usage;

    usage_init(&usage);
    memset(counts, 0, MAX_EVENTS * sizeof(*counts));

    int result = monitor_read(xen->monitor, &usage, false);

    for (guint i = 0; !result && i < usage.vcpus->len; i++) {
        const struct vcpu_usage *entry = &g_array_index(usage.vcpus, struct vcpu_usage, i);

        if (entry->serial != IDLE_SERIAL && entry->vcpu == xen->vcpu &&
            domains_find(monitor_domains(xen->monitor), entry->serial)->id == 0)
            memcpy(counts, entry->tally.counts, sizeof(entry->tally.counts));
    }
    usage_free(&usage);
    return result;
}

static uint64_t largest_llc(struct hypervisor *hypervisor)
{
    g_autoptr(Host) host = hypervisor_describe(hypervisor, false);
    int64_t kib = 0;

    array_foreach (const struct host_cpu, cpu, host ? host->cpus : NULL)
        kib = MAX(kib, cpu->llc_kib);
    return kib << 10;
}

struct backend *xen_backend_new(struct hypervisor *hypervisor, const struct xen_xcmiss_info *pmu)
{
    struct xen_backend *xen = g_new0(struct xen_backend, 1);

    xen->hypervisor = hypervisor;
    xen->backend = (struct backend){
        .name = "Xen's counters",
        .pmu = *pmu,
        .llc_bytes = largest_llc(hypervisor),
        .most_counters = MAX_EVENTS * MAX_TERMS,
        .start = start,
        .stop = stop,
        .pin = pin,
        .unpin = unpin,
        .read = read_counts,
    };
    return &xen->backend;
}
