/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pools, domains, scheduler settings and affinities: described, and put back. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/fail.h"
#include "base/json.h"
#include "hypervisor/handle.h"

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

static const char *string_at(const json_t *object, const char *key)
{
    return text_at(object, key) ?: "";
}

static bool runs(const json_t *pool, const char *scheduler)
{
    return !strcmp(string_at(pool, "scheduler"), scheduler);
}

static json_t *pool_settings(xc_interface *xc, const xc_cpupoolinfo_t *pool)
{
    struct xen_sysctl_credit_schedule credit = {0};
    struct xen_sysctl_credit2_schedule credit2 = {0};

    if (pool->sched_id == XEN_SCHEDULER_CREDIT &&
        !xc_sched_credit_params_get(xc, pool->cpupool_id, &credit))
        return json_pack("{sisisi}", "timeslice_ms", credit.tslice_ms, "ratelimit_us",
                         credit.ratelimit_us, "migration_delay_us", credit.vcpu_migr_delay_us);
    if (pool->sched_id == XEN_SCHEDULER_CREDIT2 &&
        !xc_sched_credit2_params_get(xc, pool->cpupool_id, &credit2))
        return json_pack("{si}", "ratelimit_us", credit2.ratelimit_us);
    return json_object();
}

json_t *describe_pools(struct hypervisor *hypervisor, json_t *cpus)
{
    json_t *pools = json_array();
    xc_cpupoolinfo_t *pool;

    for (uint32_t id = 0; (pool = xc_cpupool_getinfo(hypervisor->xc, id)); id++) {
        id = pool->cpupool_id;

        g_autofree char *path = g_strdup_printf("/local/pool/%u/name", id);
        g_autofree char *name = store_read(hypervisor, path) ?: g_strdup_printf("Pool-%u", id);

        json_array_append_new(pools, json_pack("{si ss ss so}", "id", id, "name", name, "scheduler",
                                               scheduler_name(pool->sched_id), "settings",
                                               pool_settings(hypervisor->xc, pool)));
        for (size_t i = 0; i < json_array_size(cpus); i++) {
            json_t *cpu = json_array_get(cpus, i);

            if (xc_cpumap_testcpu(integer_at(cpu, "id"), pool->cpumap))
                json_object_set_new(cpu, "pool", json_integer(id));
        }
        xc_cpupool_infofree(hypervisor->xc, pool);
    }
    return pools;
}

static json_t *affinity_json(xc_interface *xc, xc_cpumap_t map)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (int count = xc_get_max_cpus(xc), cpu = 0; cpu < count; cpu++) {
        int first = cpu;

        while (cpu < count && xc_cpumap_testcpu(cpu, map))
            cpu++;
        if (cpu - first == count)
            return json_string("all");
        if (cpu > first)
            g_string_append_printf(text, cpu - first > 1 ? ",%d-%d" : ",%d", first, cpu - 1);
    }
    return json_string(text->len ? text->str + 1 : "none");
}

static xc_cpumap_t parse_affinity(xc_interface *xc, const char *text)
{
    xc_cpumap_t map = xc_cpumap_alloc(xc);
    g_auto(GStrv) ranges = g_strsplit(strcmp(text, "all") ? text : "0-65535", ",", -1);

    for (char **range = ranges; *range && g_ascii_isdigit(**range); range++) {
        char *end;
        guint64 first = g_ascii_strtoull(*range, &end, 10);
        guint64 last = *end == '-' ? g_ascii_strtoull(end + 1, NULL, 10) : first;

        for (guint64 cpu = first; cpu <= last && cpu < (guint64)xc_get_max_cpus(xc); cpu++)
            xc_cpumap_setcpu(cpu, map);
    }
    return map;
}

static json_t *describe_vcpu(xc_interface *xc, uint32_t domid, unsigned vcpu, const json_t *pool)
{
    g_autofree xc_cpumap_t hard = xc_cpumap_alloc(xc);
    g_autofree xc_cpumap_t soft = xc_cpumap_alloc(xc);
    struct xen_domctl_schedparam_vcpu param = {.vcpuid = vcpu};
    json_t *settings = NULL;

    if (xc_vcpu_getaffinity(xc, domid, vcpu, hard, soft,
                            XEN_VCPUAFFINITY_HARD | XEN_VCPUAFFINITY_SOFT))
        return json_object();
    if (runs(pool, "rtds") && !xc_sched_rtds_vcpu_get(xc, domid, &param, 1))
        settings = json_pack("{sIsIsi}", "period_us", (json_int_t)param.u.rtds.period, "budget_us",
                             (json_int_t)param.u.rtds.budget, "extratime",
                             param.u.rtds.flags & XEN_DOMCTL_SCHEDRT_extra);
    return json_pack("{so so so*}", "hard", affinity_json(xc, hard), "soft",
                     affinity_json(xc, soft), "settings", settings);
}

static json_t *domain_settings(xc_interface *xc, uint32_t domid, const json_t *pool)
{
    struct xen_domctl_sched_credit credit;
    struct xen_domctl_sched_credit2 credit2;

    if (runs(pool, "credit") && !xc_sched_credit_domain_get(xc, domid, &credit))
        return json_pack("{sisi}", "weight", credit.weight, "cap", credit.cap);
    if (runs(pool, "credit2") && !xc_sched_credit2_domain_get(xc, domid, &credit2))
        return json_pack("{sisi}", "weight", credit2.weight, "cap", credit2.cap);
    return json_object();
}

static json_t *describe_domain(struct hypervisor *hypervisor, const xc_domaininfo_t *info,
                               const json_t *pools)
{
    const json_t *pool = find_by_id(pools, info->cpupool);
    g_autofree char *name = hypervisor_domain_name(hypervisor, info->domain)
                                ?: g_strdup_printf("Domain-%u", info->domain);
    json_t *vcpus = json_array();

    /* With no vCPU yet, the highest id is ~0. */
    for (uint32_t vcpu = 0; vcpu < info->max_vcpu_id + 1; vcpu++)
        json_array_append_new(vcpus, describe_vcpu(hypervisor->xc, info->domain, vcpu, pool));
    return json_pack("{si ss so sO? so so}", "id", info->domain, "name", name, "uuid",
                     uuid_json(info->handle), "pool", json_object_get(pool, "id"), "settings",
                     domain_settings(hypervisor->xc, info->domain, pool), "vcpus", vcpus);
}

json_t *describe_domains(struct hypervisor *hypervisor, const json_t *pools)
{
    json_auto_t *domains = json_array();
    xc_domaininfo_t infos[64];

    for (uint32_t next = 0;;) {
        int count = xc_domain_getinfolist(hypervisor->xc, next, G_N_ELEMENTS(infos), infos);

        if (count < 0) {
            fail("cannot get the domains from Xen: %s", strerror(errno));
            return NULL;
        }
        for (int i = 0; i < count; i++)
            if (!(infos[i].flags & XEN_DOMINF_dying))
                json_array_append_new(domains, describe_domain(hypervisor, &infos[i], pools));
        if (count < (int)G_N_ELEMENTS(infos))
            return json_incref(domains);
        next = infos[count - 1].domain + 1;
    }
}

static bool same(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* The earlier settings, if there were any and they differ now. */
static const json_t *changed_settings(const json_t *before, const json_t *now)
{
    const json_t *settings = json_object_get(before, "settings");

    return json_object_size(settings) && !same(before, now, "settings") ? settings : NULL;
}

/* These three return 0, or -1 with errno set. */
static int restore_pool(xc_interface *xc, const json_t *before, const json_t *now)
{
    const json_t *settings = changed_settings(before, now);
    struct xen_sysctl_credit_schedule credit = {
        .tslice_ms = integer_at(settings, "timeslice_ms"),
        .ratelimit_us = integer_at(settings, "ratelimit_us"),
        .vcpu_migr_delay_us = integer_at(settings, "migration_delay_us"),
    };
    struct xen_sysctl_credit2_schedule credit2 = {.ratelimit_us = credit.ratelimit_us};

    if (!settings || !same(before, now, "scheduler"))
        return 0;
    return runs(now, "credit") ? xc_sched_credit_params_set(xc, integer_at(now, "id"), &credit)
                               : xc_sched_credit2_params_set(xc, integer_at(now, "id"), &credit2);
}

static int restore_vcpu(xc_interface *xc, uint32_t domid, unsigned vcpu, const json_t *before,
                        const json_t *now)
{
    const json_t *settings = changed_settings(before, now);
    struct xen_domctl_schedparam_vcpu param = {
        .u.rtds = {integer_at(settings, "period_us"), integer_at(settings, "budget_us"),
                   integer_at(settings, "extratime") ? XEN_DOMCTL_SCHEDRT_extra : 0},
        .vcpuid = vcpu,
    };

    if (settings && json_object_get(now, "settings") &&
        xc_sched_rtds_vcpu_set(xc, domid, &param, 1))
        return -1;
    if (!json_object_get(before, "hard") ||
        (same(before, now, "hard") && same(before, now, "soft")))
        return 0;

    g_autofree xc_cpumap_t hard = parse_affinity(xc, string_at(before, "hard"));
    g_autofree xc_cpumap_t soft = parse_affinity(xc, string_at(before, "soft"));

    return xc_vcpu_setaffinity(xc, domid, vcpu, hard, soft,
                               XEN_VCPUAFFINITY_HARD | XEN_VCPUAFFINITY_SOFT);
}

static int restore_domain(xc_interface *xc, const json_t *before, const json_t *now,
                          const json_t *pool)
{
    const json_t *settings = changed_settings(before, now), *vcpus = json_object_get(now, "vcpus");
    uint32_t domid = integer_at(now, "id");
    uint16_t weight = integer_at(settings, "weight"), cap = integer_at(settings, "cap");

    if (settings && runs(pool, "credit") &&
        xc_sched_credit_domain_set(xc, domid, &(struct xen_domctl_sched_credit){weight, cap}))
        return -1;
    if (settings && runs(pool, "credit2") &&
        xc_sched_credit2_domain_set(xc, domid, &(struct xen_domctl_sched_credit2){weight, cap}))
        return -1;
    for (size_t i = 0; i < json_array_size(vcpus); i++)
        if (restore_vcpu(xc, domid, i, json_array_get(json_object_get(before, "vcpus"), i),
                         json_array_get(vcpus, i)))
            return -1;
    return 0;
}

/* A domain that has rebooted keeps its UUID and its name, and a renamed one its UUID and its id. */
static const json_t *earlier_domain(const json_t *earlier, const json_t *now)
{
    const json_t *domains = json_object_get(earlier, "domains");

    for (size_t i = 0; i < json_array_size(domains); i++) {
        const json_t *before = json_array_get(domains, i);

        if (same(before, now, "uuid") && (same(before, now, "id") || same(before, now, "name")))
            return before;
    }
    return NULL;
}

static int restore_failure(const json_t *what)
{
    return fail("cannot put back the scheduler settings of %s: %s", string_at(what, "name"),
                strerror(errno));
}

static int restore_membership(struct hypervisor *hypervisor, const json_t *earlier)
{
    json_auto_t *current = hypervisor_describe(hypervisor, true);
    const json_t *domains = json_object_get(current, "domains");
    int result = current ? 0 : -1;

    for (size_t i = 0; i < json_array_size(domains); i++) {
        const json_t *now = json_array_get(domains, i), *before = earlier_domain(earlier, now);
        json_int_t pool = integer_at(before, "pool");

        if (json_is_integer(json_object_get(before, "pool")) && !same(before, now, "pool") &&
            find_by_id(json_object_get(current, "pools"), pool) &&
            xc_cpupool_movedomain(hypervisor->xc, pool, integer_at(now, "id")))
            result = restore_failure(now);
    }
    return result;
}

/* One failure does not keep the rest from being put back. */
int hypervisor_restore(struct hypervisor *hypervisor, const json_t *earlier)
{
    /* First, since a move between pools resets a domain's settings. */
    int result = restore_membership(hypervisor, earlier);
    json_auto_t *current = hypervisor_describe(hypervisor, true);
    const json_t *pools = json_object_get(current, "pools");
    const json_t *domains = json_object_get(current, "domains");

    for (size_t i = 0; i < json_array_size(pools); i++) {
        const json_t *now = json_array_get(pools, i);
        const json_t *before = find_by_id(json_object_get(earlier, "pools"), integer_at(now, "id"));

        if (restore_pool(hypervisor->xc, before, now))
            result = restore_failure(now);
    }
    for (size_t i = 0; i < json_array_size(domains); i++) {
        const json_t *now = json_array_get(domains, i);

        if (restore_domain(hypervisor->xc, earlier_domain(earlier, now), now,
                           find_by_id(pools, integer_at(now, "pool"))))
            result = restore_failure(now);
    }
    return current ? result : -1;
}
