/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/entitlements.h"

#include <time.h>

#include "model/fairness.h"

/* A description takes some calls for each domain. These keep its part of dom0's time small. */
enum {
    LEAST_AGE_US = 250000,
    AGE_FOR_COST = 200,
    AGE_FOR_COST_AFTER_BIRTH = 20,
};

/* Not the time that passes, in which we may have been stopped. */
static gint64 cpu_time_us(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

int entitlements_describe(struct entitlements *entitlements, struct hypervisor *hypervisor)
{
    gint64 began = cpu_time_us();
    struct host *host = hypervisor_describe(hypervisor, true);

    if (!host)
        return -1;
    host_unref(entitlements->host);
    entitlements->host = host;
    entitlements->described_at = g_get_monotonic_time();
    entitlements->cost_us = cpu_time_us() - began;
    return 0;
}

static bool is_due(const struct entitlements *entitlements, bool after_birth)
{
    gint64 age = g_get_monotonic_time() - entitlements->described_at;

    if (after_birth)
        return age >= AGE_FOR_COST_AFTER_BIRTH * entitlements->cost_us;
    return age >= MAX(LEAST_AGE_US, AGE_FOR_COST * entitlements->cost_us);
}

int entitlements_add(struct entitlements *entitlements, struct hypervisor *hypervisor,
                     struct usage *usage, GHashTable *domains)
{
    g_autoptr(Host) before = host_ref(entitlements->host);
    const GArray *vcpus = usage->vcpus;
    uint32_t newest =
        vcpus->len ? g_array_index(vcpus, struct vcpu_usage, vcpus->len - 1).serial : 0;

    entitlements->fresh = is_due(entitlements, newest > entitlements->newest_serial);
    if (entitlements->fresh) {
        if (entitlements_describe(entitlements, hypervisor) < 0)
            return -1;
        entitlements->newest_serial = newest;
    }
    fairness_entitle(usage, domains, before, entitlements->host);
    return 0;
}
