/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts one vCPU of dom0 through the same monitor as top and stat. */
#include <sched.h>
#include <string.h>

#include "base/fail.h"
#include "base/json.h"
#include "commands/doctor/meter.h"
#include "commands/doctor/thread.h"
#include "session/monitor.h"

struct xen_meter {
    struct meter meter;
    struct hypervisor *hypervisor;
    struct monitor *monitor;
    unsigned vcpu;
    json_t *affinity; /* dom0's, to put back; NULL unless it was changed. */
};

static int start(struct meter *meter, struct event_set *events)
{
    struct xen_meter *xen = (struct xen_meter *)meter;
    g_autofree char *wanted = events_list(events);
    struct xen_xcmiss_info now;

    /* Another reader may come between the look and the join; the second look sees it. */
    for (unsigned attempt = 0; attempt < 2 && !xen->monitor; attempt++) {
        if (hypervisor_probe(xen->hypervisor, &now) != OBSTACLE_NONE)
            return -1;

        g_autofree char *running =
            now.flags & XEN_XCMISS_INFO_COUNTING ? events_running(&now) : NULL;

        xen->monitor = monitor_open(running ? running : wanted, NULL, NULL);
    }
    if (!xen->monitor)
        return -1;
    *events = *monitor_events(xen->monitor);
    return 0;
}

static void stop(struct meter *meter)
{
    g_clear_pointer(&((struct xen_meter *)meter)->monitor, monitor_close);
}

/* As xl spells an affinity; empty if the pool has no such core. */
static char *cpus_of_type(const json_t *host, json_t *pool, unsigned core_type)
{
    json_t *cpus = json_object_get(host, "cpus");
    const char *type = core_type == XEN_XCMISS_CORE_ATOM ? "atom" : "main";
    GString *list = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(cpus); i++) {
        json_t *cpu = json_array_get(cpus, i);

        if (json_equal(json_object_get(cpu, "pool"), pool) &&
            !g_strcmp0(text_at(cpu, "core_type"), type))
            g_string_append_printf(list, "%s%lld", list->len ? "," : "", integer_at(cpu, "id"));
    }
    return g_string_free(list, FALSE);
}

static bool runs_null_scheduler(const json_t *host, json_t *pool)
{
    json_t *pools = json_object_get(host, "pools");

    for (size_t i = 0; i < json_array_size(pools); i++)
        if (json_equal(json_object_get(json_array_get(pools, i), "id"), pool))
            return !g_strcmp0(text_at(json_array_get(pools, i), "scheduler"), "null");
    return false;
}

/* A description of the host that speaks of one vCPU's affinity alone, and so changes only that. */
static json_t *describe_affinity(json_t *domain, unsigned vcpu, const char *hard)
{
    json_t *now = json_array_get(json_object_get(domain, "vcpus"), vcpu);

    if (!text_at(now, "hard"))
        return NULL;

    json_t *vcpus = json_array();

    while (json_array_size(vcpus) < vcpu)
        json_array_append_new(vcpus, json_object());
    json_array_append_new(vcpus, json_pack("{ssss}", "hard", hard ? hard : text_at(now, "hard"),
                                           "soft", text_at(now, "soft")));
    return json_pack("{s[{sOsOso}]}", "domains", "id", json_object_get(domain, "id"), "uuid",
                     json_object_get(domain, "uuid"), "vcpus", vcpus);
}

static int move_vcpu(struct xen_meter *xen, const json_t *host, unsigned core_type)
{
    json_t *dom0 = json_array_get(json_object_get(host, "domains"), 0);
    json_t *pool = json_object_get(dom0, "pool");
    g_autofree char *cpus = cpus_of_type(host, pool, core_type);

    if (!*cpus) {
        fail("dom0's cpupool has none online");
        return 0;
    }
    /* It would leave the vCPU waiting until such a CPU had no other. */
    if (runs_null_scheduler(host, pool)) {
        fail("under the null scheduler, dom0 cannot safely be moved there");
        return 0;
    }

    json_auto_t *pinned = describe_affinity(dom0, xen->vcpu, cpus);

    if (!pinned)
        return fail("Xen does not give the affinity of dom0's vCPU %u", xen->vcpu);
    if (hypervisor_restore(xen->hypervisor, pinned))
        return -1;
    xen->affinity = describe_affinity(dom0, xen->vcpu, NULL);
    return 1;
}

static int pin(struct meter *meter, unsigned core_type)
{
    struct xen_meter *xen = (struct xen_meter *)meter;

    xen->vcpu = sched_getcpu();
    if (thread_pin(xen->vcpu))
        return -1;
    if (!(meter->pmu.flags & XEN_XCMISS_INFO_HYBRID))
        return 1;

    json_auto_t *host = hypervisor_describe(xen->hypervisor, true);

    return host ? move_vcpu(xen, host, core_type) : -1;
}

static int unpin(struct meter *meter)
{
    struct xen_meter *xen = (struct xen_meter *)meter;
    int result = xen->affinity ? hypervisor_restore(xen->hypervisor, xen->affinity) : 0;

    g_clear_pointer(&xen->affinity, json_decref);
    if (result)
        return fail("vCPU %u of dom0 is left pinned, which 'xl vcpu-pin' undoes: %s", xen->vcpu,
                    failure_message());
    return 0;
}

static int read_counts(struct meter *meter, uint64_t counts[MAX_EVENTS])
{
    struct xen_meter *xen = (struct xen_meter *)meter;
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
    json_auto_t *host = hypervisor_describe(hypervisor, false);
    json_t *cpus = json_object_get(host, "cpus");
    json_int_t kib = 0;

    for (size_t i = 0; i < json_array_size(cpus); i++)
        kib = MAX(kib, integer_at(json_array_get(cpus, i), "llc_kib"));
    return kib << 10;
}

struct meter *xen_meter_new(struct hypervisor *hypervisor, const struct xen_xcmiss_info *pmu)
{
    struct xen_meter *xen = g_new0(struct xen_meter, 1);

    xen->hypervisor = hypervisor;
    xen->meter = (struct meter){
        .name = "Xen's counters",
        .pmu = *pmu,
        .llc_bytes = largest_llc(hypervisor),
        .most_events = MAX_EVENTS,
        .start = start,
        .stop = stop,
        .pin = pin,
        .unpin = unpin,
        .read = read_counts,
    };
    return &xen->meter;
}
