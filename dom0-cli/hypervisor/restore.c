/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Changes to the host: puts back pools' and domains' scheduler settings and affinities. */
#include <errno.h>
#include <string.h>

#include "base/fail.h"
#include "base/ranges.h"
#include "hypervisor/handle.h"

static xc_cpumap_t parse_affinity(xc_interface *xc, const char *text)
{
    g_autoptr(GArray) cpus = ranges_parse(text, xc_get_max_cpus(xc));
    xc_cpumap_t map = xc_cpumap_alloc(xc);

    array_foreach (const unsigned, cpu, cpus)
        xc_cpumap_setcpu(*cpu, map);
    return map;
}

int hypervisor_pin(struct hypervisor *hypervisor, unsigned domid, unsigned vcpu, const char *hard,
                   const char *soft)
{
    g_autofree xc_cpumap_t hard_map = parse_affinity(hypervisor->xc, hard);
    g_autofree xc_cpumap_t soft_map = parse_affinity(hypervisor->xc, soft);

    if (xc_vcpu_setaffinity(hypervisor->xc, domid, vcpu, hard_map, soft_map,
                            XEN_VCPUAFFINITY_HARD | XEN_VCPUAFFINITY_SOFT))
        return fail("cannot pin vCPU %u of domain %u: %s", vcpu, domid, strerror(errno));
    return 0;
}

/* `result` is that of a call to libxenctrl. */
static int check(int result, const char *name)
{
    return result ? fail("cannot put back the scheduler settings of %s: %s", name, strerror(errno))
                  : 0;
}

static int restore_pool(xc_interface *xc, const struct host_pool *before,
                        const struct host_pool *now)
{
    if (!pool_runs(before, now->scheduler) || same_settings(before->settings, now->settings))
        return 0;

    struct xen_sysctl_credit2_schedule credit2 = {before->settings[SETTING_RATELIMIT_US]};

    if (pool_runs(now, "credit2"))
        return check(xc_sched_credit2_params_set(xc, now->id, &credit2), now->name);

    struct xen_sysctl_credit_schedule credit = {
        .tslice_ms = before->settings[SETTING_TIMESLICE_MS],
        .ratelimit_us = before->settings[SETTING_RATELIMIT_US],
        .vcpu_migr_delay_us = before->settings[SETTING_MIGRATION_DELAY_US],
    };

    return check(xc_sched_credit_params_set(xc, now->id, &credit), now->name);
}

static int restore_vcpu(struct hypervisor *hypervisor, const struct host_domain *domain,
                        unsigned id, const struct host_vcpu *before)
{
    const struct host_vcpu *now = &g_array_index(domain->vcpus, struct host_vcpu, id);

    if (!same_settings(before->settings, now->settings)) {
        struct xen_domctl_schedparam_vcpu param = {
            .u.rtds = {before->settings[SETTING_PERIOD_US], before->settings[SETTING_BUDGET_US],
                       before->settings[SETTING_EXTRATIME] ? XEN_DOMCTL_SCHEDRT_extra : 0},
            .vcpuid = id,
        };

        if (check(xc_sched_rtds_vcpu_set(hypervisor->xc, domain->id, &param, 1), domain->name) < 0)
            return -1;
    }

    bool moved = g_strcmp0(before->hard, now->hard) || g_strcmp0(before->soft, now->soft);

    if (!moved || !before->hard || !before->soft)
        return 0;
    return hypervisor_pin(hypervisor, domain->id, id, before->hard, before->soft);
}

static int set_weight_and_cap(xc_interface *xc, const struct host_pool *pool, uint32_t domid,
                              const double *settings)
{
    uint16_t weight = settings[SETTING_WEIGHT], cap = settings[SETTING_CAP];

    if (pool_runs(pool, "credit"))
        return xc_sched_credit_domain_set(xc, domid,
                                          &(struct xen_domctl_sched_credit){weight, cap});
    return xc_sched_credit2_domain_set(xc, domid, &(struct xen_domctl_sched_credit2){weight, cap});
}

static int restore_domain(struct hypervisor *hypervisor, const struct host_domain *before,
                          const struct host_domain *now, const struct host_pool *pool)
{
    int result = 0;

    if (!before)
        return 0;
    if (!same_settings(before->settings, now->settings))
        result =
            check(set_weight_and_cap(hypervisor->xc, pool, now->id, before->settings), now->name);
    for (guint i = 0; i < MIN(array_length(before->vcpus), array_length(now->vcpus)); i++)
        result |=
            restore_vcpu(hypervisor, now, i, &g_array_index(before->vcpus, struct host_vcpu, i));
    return result;
}

/* A domain that has rebooted keeps its UUID and its name, and a renamed one its UUID and its id. */
static const struct host_domain *earlier_domain(const struct host *earlier,
                                                const struct host_domain *now)
{
    array_foreach (const struct host_domain, before, earlier->domains)
        if (!g_strcmp0(before->uuid, now->uuid) &&
            (before->id == now->id || !g_strcmp0(before->name, now->name)))
            return before;
    return NULL;
}

static int restore_membership(struct hypervisor *hypervisor, const struct host *earlier)
{
    g_autoptr(Host) host = hypervisor_describe(hypervisor, true);
    int result = 0;

    if (!host)
        return -1;
    array_foreach (const struct host_domain, now, host->domains) {
        const struct host_domain *before = earlier_domain(earlier, now);

        if (before && before->pool != now->pool && host_pool(host, before->pool))
            result |=
                check(xc_cpupool_movedomain(hypervisor->xc, before->pool, now->id), now->name);
    }
    return result;
}

/* One failure does not keep the rest from being put back. */
int hypervisor_restore(struct hypervisor *hypervisor, const struct host *earlier)
{
    /* First, since a move between pools resets a domain's settings. */
    int result = restore_membership(hypervisor, earlier);
    g_autoptr(Host) host = hypervisor_describe(hypervisor, true);

    if (!host)
        return -1;
    array_foreach (const struct host_pool, now, host->pools)
        result |= restore_pool(hypervisor->xc, host_pool(earlier, now->id), now);
    array_foreach (const struct host_domain, now, host->domains)
        result |= restore_domain(hypervisor, earlier_domain(earlier, now), now,
                                 host_pool(host, now->pool));
    return result;
}
