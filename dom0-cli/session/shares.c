/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/shares.h"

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

int shares_describe(struct shares *shares, struct hypervisor *hypervisor)
{
    gint64 began = cpu_time_us();
    struct host *host = hypervisor_describe(hypervisor, true);

    if (!host)
        return -1;
    host_unref(shares->host);
    shares->host = host;
    shares->described_at = g_get_monotonic_time();
    shares->cost_us = cpu_time_us() - began;
    return 0;
}

static bool is_due(const struct shares *shares, bool after_birth)
{
    gint64 age = g_get_monotonic_time() - shares->described_at;

    if (after_birth)
        return age >= AGE_FOR_COST_AFTER_BIRTH * shares->cost_us;
    return age >= MAX(LEAST_AGE_US, AGE_FOR_COST * shares->cost_us);
}

int shares_entitle(struct shares *shares, struct hypervisor *hypervisor, struct usage *usage,
                   GHashTable *domains)
{
    g_autoptr(Host) before = host_ref(shares->host);
    const GArray *vcpus = usage->vcpus;
    uint32_t newest =
        vcpus->len ? g_array_index(vcpus, struct vcpu_usage, vcpus->len - 1).serial : 0;

    shares->fresh = is_due(shares, newest > shares->newest_serial);
    if (shares->fresh) {
        if (shares_describe(shares, hypervisor) < 0)
            return -1;
        shares->newest_serial = newest;
    }
    fairness_entitle(usage, domains, before, shares->host);
    return 0;
}
