/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What this CPU can count, and who has its counters. */
#include "commands/doctor/checks.h"
#include "events/catalogue.h"
#include "events/counters.h"
#include "events/local.h"
#include "events/models.h"

void check_cpu(GArray *findings, const struct probe *probe)
{
    struct xen_xcmiss_info pmu = probe_pmu(probe);
    g_autoptr(GArray) entries = catalogue_of(&pmu, NULL);
    g_autoptr(GString) missing = g_string_new(NULL);
    g_autofree char *cpu = g_strdup_printf("%s: %s%s%s", cpu_brand(&pmu), cpu_model_name(&pmu),
                                           pmu.flags & XEN_XCMISS_INFO_HYBRID ? ", hybrid" : "",
                                           probe->patched ? "" : ", going by CPUID");

    array_foreach (const struct catalogue_entry, entry, entries)
        if (entry->refusal && !entry->rare)
            g_string_append_printf(missing, "%s%s", missing->len ? ", " : "", entry->name);
    if (pmu.vendor == XEN_XCMISS_VENDOR_OTHER)
        finding(findings, "cpu", VERDICT_FAILED, "use a host with an Intel or AMD CPU", "%s", cpu);
    else if (missing->len)
        finding(findings, "cpu", VERDICT_WARNING,
                "'xcmiss list' gives the reason for each. You can still count them by raw codes "
                "from the CPU's manual",
                "%s. Not available: %s", cpu, missing->str);
    else
        finding(findings, "cpu", VERDICT_OK, NULL, "%s, with every usual event", cpu);
}

static char *how_to_free(const struct xen_xcmiss_info *pmu)
{
    GString *cure = g_string_new(NULL);

    if (pmu->watchdog)
        g_string_append(cure, "boot Xen with watchdog=0 to free the watchdog's counter");
    if (pmu->firmware)
        g_string_append_printf(cure,
                               "%sturn off processor power and utilization monitoring in the "
                               "firmware's set-up",
                               cure->len ? "; " : "");
    if (pmu->firmware & 1 << 3 && cpu_model_of(pmu).types[0].core == SKYLAKE)
        g_string_append(cure, "; TSX microcode takes counter 3 unless Xen is booted with tsx=0");
    return g_string_free(cure, !cure->len);
}

void check_counters(GArray *findings, const struct probe *probe)
{
    const struct xen_xcmiss_info *pmu = &probe->pmu;
    g_autofree char *cure = how_to_free(pmu), *running = probe_running_events(probe);
    struct event_set defaults = events_default(pmu);

    if (probe->obstacle && pmu->status != XEN_XCMISS_STATUS_NO_COUNTERS) {
        finding(findings, "counters", VERDICT_SKIPPED, NULL, "until Xen can count");
        return;
    }
    if (probe->obstacle)
        finding(findings, "counters", VERDICT_FAILED, cure ? cure : probe->failure.message, "%s",
                counters_summary(pmu));
    else if (!counters_suffice(&defaults, pmu))
        finding(findings, "counters", VERDICT_WARNING, cure ? cure : "choose fewer events with -e",
                "too few for all the default events: %s", counters_summary(pmu));
    else
        finding(findings, "counters", cure ? VERDICT_NOTE : VERDICT_OK, cure, "%s",
                counters_summary(pmu));
    if (running)
        finding(findings, "session", VERDICT_NOTE, NULL,
                "Xen is counting %s. To free those counters, %s", running,
                counters_release_advice(pmu));
}
