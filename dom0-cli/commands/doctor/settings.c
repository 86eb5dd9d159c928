/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Settings of Xen that do not stop the counting, but surprise people. */
#include "base/json.h"
#include "commands/doctor/checks.h"
#include "session/access.h"

void check_schedulers(GArray *findings, const struct host *host)
{
    g_autoptr(GString) list = g_string_new(NULL);
    bool all_credit = true;

    array_foreach (const struct host_pool, pool, host ? host->pools : NULL) {
        g_string_append_printf(list, "%s%s runs %s", list->len ? ", " : "", pool->name,
                               pool->scheduler);
        all_credit &= pool_runs(pool, "credit");
    }
    if (!list->len)
        finding(findings, "scheduler", VERDICT_SKIPPED, NULL, "until Xen answers");
    else if (all_credit)
        finding(findings, "scheduler", VERDICT_OK, NULL, "%s", list->str);
    else
        finding(
            findings, "scheduler", VERDICT_NOTE,
            "to study credit, boot Xen with sched=credit, or give it a cpupool right after booting",
            "%s. xcmiss measures every scheduler, but your changes to credit.c take effect only in "
            "a pool that runs credit",
            list->str);
}

void check_counter_access(GArray *findings, const struct probe *probe)
{
    if (probe->obstacle || !(probe->pmu.flags & XEN_XCMISS_INFO_ACCESS))
        return;

    json_auto_t *allowed = access_list(probe->hypervisor);
    g_autoptr(GString) domains = g_string_new(NULL);
    const json_t *domain;
    size_t index;

    json_array_foreach (allowed, index, domain)
        g_string_append_printf(domains, "%s%s (%d)", index ? ", " : "", text_at(domain, "name"),
                               (int)integer_at(domain, "id"));
    if (!allowed)
        finding(findings, "grants", VERDICT_SKIPPED, NULL, "%s", failure_message());
    else if (domains->len)
        finding(findings, "grants", VERDICT_NOTE,
                "'xcmiss allow --revoke DOMAIN' takes the access away",
                "these domains may read the counters: %s", domains->str);
    else
        finding(findings, "grants", VERDICT_OK, NULL, "no domain may read the counters");
}

void check_perf(GArray *findings, const struct probe *probe)
{
    if (probe->pmu.status == XEN_XCMISS_STATUS_VPMU)
        return;
    finding(findings, "perf", VERDICT_NOTE, NULL,
            "in dom0, perf says \"not supported\" for hardware events, because Xen hides the PMU "
            "from every domain unless booted with vpmu. xcmiss is not affected: Xen itself reads "
            "the counters");
}
