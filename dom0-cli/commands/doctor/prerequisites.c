/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What counting depends on, in order. Nothing is known of the steps after one that fails. */
#include <unistd.h>

#include "commands/doctor/checks.h"
#include "events/counters.h"

static void report_obstacle(GArray *findings, const char *check, const struct probe *probe)
{
    static const char any_cure[] = "look for the cause in 'xl dmesg' and dmesg, and report it with "
                                   "the output of 'xcmiss doctor --format json'";

    finding(findings, check, VERDICT_FAILED, probe->failure.cure ?: any_cure, "%s",
            probe->failure.cause);
}

static bool check_dom0(GArray *findings, const struct probe *probe)
{
    if (probe->obstacle == OBSTACLE_NOT_XEN)
        finding(findings, "dom0", VERDICT_FAILED,
                "build a patched Xen with 'make xen', add it with 'xcmiss boot add', and boot it; "
                "or try 'make demo' in the source tree",
                "this is plain Linux, not a Xen dom0");
    else if (probe->obstacle == OBSTACLE_NOT_DOM0 || probe->obstacle == OBSTACLE_NO_DRIVER)
        report_obstacle(findings, "dom0", probe);
    else
        finding(findings, "dom0", VERDICT_OK, NULL, "this is a Xen dom0");
    return probe->obstacle != OBSTACLE_NOT_XEN && probe->obstacle != OBSTACLE_NOT_DOM0 &&
           probe->obstacle != OBSTACLE_NO_DRIVER;
}

static bool check_root(GArray *findings, const struct probe *probe)
{
    if (probe->obstacle == OBSTACLE_NOT_ROOT) {
        report_obstacle(findings, "root", probe);
        return false;
    }
    finding(findings, "root", VERDICT_OK, NULL, "user %u may talk to Xen", geteuid());
    return true;
}

static bool check_versions(GArray *findings, const struct probe *probe)
{
    if (probe->obstacle == OBSTACLE_LIBRARY_MISMATCH || probe->obstacle == OBSTACLE_ABI_MISMATCH) {
        report_obstacle(findings, "versions", probe);
        return false;
    }
    if (probe->patched)
        finding(findings, "versions", VERDICT_OK, NULL,
                "xcmiss " XCMISS_VERSION ", its libxenctrl and Xen's patches match (interface %d)",
                XEN_XCMISS_ABI_VERSION);
    else if (probe->hypervisor)
        finding(findings, "versions", VERDICT_OK, NULL, "libxenctrl matches the running Xen");
    else
        finding(findings, "versions", VERDICT_SKIPPED, NULL, "Xen does not answer");
    return true;
}

static bool check_patches(GArray *findings, const struct probe *probe)
{
    if (probe->obstacle == OBSTACLE_DENIED)
        finding(findings, "patches", VERDICT_FAILED,
                "under Flask, boot a patched Xen with a policy that gives dom0 'pmu_ctrl'; on a "
                "locked-down kernel, turn Secure Boot off",
                "the call to Xen was denied. Under Flask, this may also mean that Xen lacks the "
                "patches");
    else if (!probe->patched || probe->pmu.status == XEN_XCMISS_STATUS_OFF)
        report_obstacle(findings, "patches", probe);
    else
        finding(findings, "patches", VERDICT_OK, NULL, "Xen has them, and counts %s",
                probe->pmu.flags & XEN_XCMISS_INFO_ALWAYS ? "from boot" : "on demand");
    return probe->patched && probe->pmu.status != XEN_XCMISS_STATUS_OFF;
}

static bool check_vpmu(GArray *findings, const struct probe *probe)
{
    if (probe->pmu.status == XEN_XCMISS_STATUS_VPMU) {
        report_obstacle(findings, "vpmu", probe);
        return false;
    }
    finding(findings, "vpmu", VERDICT_OK, NULL, "off, so guests do not have the counters");
    return true;
}

static bool check_pmu(GArray *findings, const struct probe *probe)
{
    if (probe->obstacle && probe->pmu.status != XEN_XCMISS_STATUS_NO_COUNTERS) {
        report_obstacle(findings, "pmu", probe);
        return false;
    }
    finding(findings, "pmu", VERDICT_OK, NULL, "version %u, with counters %s of %u bits",
            probe->pmu.pmu_version, counters_text(probe->pmu.counters), probe->pmu.counter_bits);
    return true;
}

/* Before the first boot into Xen, CPUID is the only witness. */
static void check_bare_pmu(GArray *findings, const struct probe *probe)
{
    if (probe->pmu.counters)
        finding(findings, "pmu", VERDICT_OK, NULL, "CPUID advertises counters %s",
                counters_text(probe->pmu.counters));
    else
        finding(findings, "pmu", VERDICT_FAILED,
                "use a physical Intel or AMD host, or have the hypervisor above this machine "
                "expose its PMU; 'make demo' needs neither",
                "CPUID advertises no performance counters");
}

void check_prerequisites(GArray *findings, const struct probe *probe)
{
    static const struct {
        const char *name;
        bool (*holds)(GArray *findings, const struct probe *probe);
    } steps[] = {
        {"dom0", check_dom0},       {"root", check_root}, {"versions", check_versions},
        {"patches", check_patches}, {"vpmu", check_vpmu}, {"pmu", check_pmu},
    };
    const char *failed = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        if (failed && steps[i].holds == check_pmu && probe->obstacle == OBSTACLE_NOT_XEN)
            check_bare_pmu(findings, probe);
        else if (failed)
            finding(findings, steps[i].name, VERDICT_SKIPPED, NULL, "until '%s' is in order",
                    failed);
        else if (!steps[i].holds(findings, probe))
            failed = steps[i].name;
    }
}
