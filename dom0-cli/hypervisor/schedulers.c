/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The host's description: pools, domains, scheduler settings and affinities. */
#include <errno.h>
#include <string.h>

#include "base/fail.h"
#include "base/ranges.h"
#include "hypervisor/handle.h"
#include "model/domain.h"

static const char *scheduler_name(uint32_t id)
{
    switch (id) {
    case XEN_SCHEDULER_CREDIT:
        return "credit";
    case XEN_SCHEDULER_CREDIT2:
        return "credit2";
    case XEN_SCHEDULER_ARINC653:
        return "arinc653";
    case XEN_SCHEDULER_RTDS:
        return "rtds";
    case XEN_SCHEDULER_NULL:
        return "null";
    default:
        return "unknown";
    }
}

static void get_pool_settings(xc_interface *xc, struct host_pool *pool)
{
    struct xen_sysctl_credit_schedule credit = {0};
    struct xen_sysctl_credit2_schedule credit2 = {0};

    if (pool_runs(pool, "credit") && !xc_sched_credit_params_get(xc, pool->id, &credit)) {
        pool->settings[SETTING_TIMESLICE_MS] = credit.tslice_ms;
        pool->settings[SETTING_RATELIMIT_US] = credit.ratelimit_us;
        pool->settings[SETTING_MIGRATION_DELAY_US] = credit.vcpu_migr_delay_us;
    }
    if (pool_runs(pool, "credit2") && !xc_sched_credit2_params_get(xc, pool->id, &credit2))
        pool->settings[SETTING_RATELIMIT_US] = credit2.ratelimit_us;
}

/* Where xenstore has no name, xl makes one up in this way. Takes over `name`. */
static const char *name_or_number(struct host *host, char *name, const char *kind, unsigned id)
{
    g_autofree char *text = name ?: g_strdup_printf("%s-%u", kind, id);

    return host_text(host, text);
}

void describe_pools(struct hypervisor *hypervisor, struct host *host)
{
    xc_cpupoolinfo_t *info;

    for (uint32_t id = 0; (info = xc_cpupool_getinfo(hypervisor->xc, id)); id++) {
        struct host_pool *pool = host_add_pool(host);

        pool->id = id = info->cpupool_id;
        pool->name = name_or_number(host, store_pool_name(hypervisor, id), "Pool", id);
        pool->scheduler = scheduler_name(info->sched_id);
        get_pool_settings(hypervisor->xc, pool);
        array_foreach (struct host_cpu, cpu, host->cpus)
            if (xc_cpumap_testcpu(cpu->id, info->cpumap))
                cpu->pool = id;
        xc_cpupool_infofree(hypervisor->xc, info);
    }
}

static const char *affinity_text(xc_interface *xc, struct host *host, xc_cpumap_t map)
{
    g_autoptr(GArray) cpus = g_array_new(FALSE, FALSE, sizeof(unsigned));
    unsigned count = xc_get_max_cpus(xc);

    for (unsigned cpu = 0; cpu < count; cpu++)
        if (xc_cpumap_testcpu(cpu, map))
            g_array_append_val(cpus, cpu);
    if (cpus->len == count)
        return "all";

    g_autofree char *text = ranges_text(cpus);

    return cpus->len ? host_text(host, text) : "none";
}

static void describe_vcpu(xc_interface *xc, struct host *host, struct host_domain *domain,
                          unsigned id)
{
    struct host_vcpu *vcpu = host_add_vcpu(domain);
    g_autofree xc_cpumap_t hard = xc_cpumap_alloc(xc);
    g_autofree xc_cpumap_t soft = xc_cpumap_alloc(xc);
    struct xen_domctl_schedparam_vcpu param = {.vcpuid = id};

    if (xc_vcpu_getaffinity(xc, domain->id, id, hard, soft,
                            XEN_VCPUAFFINITY_HARD | XEN_VCPUAFFINITY_SOFT))
        return;
    vcpu->hard = affinity_text(xc, host, hard);
    vcpu->soft = affinity_text(xc, host, soft);
    if (pool_runs(host_pool(host, domain->pool), "rtds") &&
        !xc_sched_rtds_vcpu_get(xc, domain->id, &param, 1)) {
        vcpu->settings[SETTING_PERIOD_US] = param.u.rtds.period;
        vcpu->settings[SETTING_BUDGET_US] = param.u.rtds.budget;
        vcpu->settings[SETTING_EXTRATIME] = param.u.rtds.flags & XEN_DOMCTL_SCHEDRT_extra;
    }
}

static void describe_domain(struct hypervisor *hypervisor, struct host *host,
                            const xc_domaininfo_t *info)
{
    const struct host_pool *pool = host_pool(host, info->cpupool);
    struct host_domain *domain = host_add_domain(host);
    struct xen_domctl_sched_credit credit;
    struct xen_domctl_sched_credit2 credit2;
    xc_interface *xc = hypervisor->xc;

    domain->id = info->domain;
    domain->name = name_or_number(host, hypervisor_domain_name(hypervisor, info->domain), "Domain",
                                  info->domain);
    domain->uuid = host_text(host, show_uuid(info->handle).text);
    domain->pool = pool ? pool->id : UNKNOWN;
    if (pool_runs(pool, "credit") && !xc_sched_credit_domain_get(xc, info->domain, &credit)) {
        domain->settings[SETTING_WEIGHT] = credit.weight;
        domain->settings[SETTING_CAP] = credit.cap;
    }
    if (pool_runs(pool, "credit2") && !xc_sched_credit2_domain_get(xc, info->domain, &credit2)) {
        domain->settings[SETTING_WEIGHT] = credit2.weight;
        domain->settings[SETTING_CAP] = credit2.cap;
    }
    /* With no vCPU yet, the highest id is ~0. */
    for (uint32_t vcpu = 0; vcpu < info->max_vcpu_id + 1; vcpu++)
        describe_vcpu(xc, host, domain, vcpu);
}

int describe_domains(struct hypervisor *hypervisor, struct host *host)
{
    /* libxenctrl keeps buffers of one page, and would map a larger one afresh each time. */
    xc_domaininfo_t infos[XC_PAGE_SIZE / sizeof(xc_domaininfo_t)];

    for (uint32_t next = 0;;) {
        int count = xc_domain_getinfolist(hypervisor->xc, next, G_N_ELEMENTS(infos), infos);

        if (count < 0)
            return fail("cannot get the domains from Xen: %s", strerror(errno));
        for (int i = 0; i < count; i++)
            if (!(infos[i].flags & XEN_DOMINF_dying))
                describe_domain(hypervisor, host, &infos[i]);
        if (count < (int)G_N_ELEMENTS(infos))
            return 0;
        next = infos[count - 1].domain + 1;
    }
}

enum domain_state hypervisor_domain_state(struct hypervisor *hypervisor, unsigned domid)
{
    xc_domaininfo_t info;

    if (xc_domain_getinfolist(hypervisor->xc, domid, 1, &info) != 1 || info.domain != domid)
        return DOMAIN_GONE;
    if (info.flags & (XEN_DOMINF_dying | XEN_DOMINF_shutdown))
        return DOMAIN_GONE;
    return info.flags & XEN_DOMINF_paused ? DOMAIN_PAUSED : DOMAIN_RUNNING;
}

int hypervisor_vcpu_cpu(struct hypervisor *hypervisor, unsigned domid, unsigned vcpu)
{
    xc_vcpuinfo_t info;

    return xc_vcpu_getinfo(hypervisor->xc, domid, vcpu, &info) ? UNKNOWN : (int)info.cpu;
}
