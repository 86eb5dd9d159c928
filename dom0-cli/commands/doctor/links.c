/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The chain from this process to the counters. Nothing is known of the links after a broken one. */
#include <unistd.h>

#include "commands/doctor/checks.h"
#include "events/counters.h"

static void report_trouble(json_t *findings, const char *check, const struct machine *machine)
{
    static const char any_cure[] = "look for the cause in 'xl dmesg' and dmesg, and report it with "
                                   "the output of 'xcmiss doctor --format json'";

    finding(findings, check, VERDICT_FAILED, machine->failure.cure ?: any_cure, "%s",
            machine->failure.cause);
}

static bool check_dom0(json_t *findings, const struct machine *machine)
{
    if (machine->obstacle == OBSTACLE_NOT_XEN)
        finding(findings, "dom0", VERDICT_FAILED,
                "build a patched Xen with 'make xen', add it with 'xcmiss boot add', and boot it; "
                "or try 'make demo' in the source tree",
                "this is plain Linux, not a Xen dom0");
    else if (machine->obstacle == OBSTACLE_NOT_DOM0 || machine->obstacle == OBSTACLE_NO_DRIVER)
        report_trouble(findings, "dom0", machine);
    else
        finding(findings, "dom0", VERDICT_OK, NULL, "this is a Xen dom0");
    return machine->obstacle != OBSTACLE_NOT_XEN && machine->obstacle != OBSTACLE_NOT_DOM0 &&
           machine->obstacle != OBSTACLE_NO_DRIVER;
}

static bool check_root(json_t *findings, const struct machine *machine)
{
    if (machine->obstacle == OBSTACLE_NOT_ROOT) {
        report_trouble(findings, "root", machine);
        return false;
    }
    finding(findings, "root", VERDICT_OK, NULL, "user %u may talk to Xen", geteuid());
    return true;
}

static bool check_versions(json_t *findings, const struct machine *machine)
{
    if (machine->obstacle == OBSTACLE_LIBRARY_MISMATCH ||
        machine->obstacle == OBSTACLE_ABI_MISMATCH) {
        report_trouble(findings, "versions", machine);
        return false;
    }
    if (machine->patched)
        finding(findings, "versions", VERDICT_OK, NULL,
                "xcmiss " XCMISS_VERSION ", its libxenctrl and Xen's patches match (interface %d)",
                XEN_XCMISS_ABI_VERSION);
    else if (machine->hypervisor)
        finding(findings, "versions", VERDICT_OK, NULL, "libxenctrl matches the running Xen");
    else
        finding(findings, "versions", VERDICT_SKIPPED, NULL, "Xen does not answer");
    return true;
}

static bool check_patches(json_t *findings, const struct machine *machine)
{
    if (machine->obstacle == OBSTACLE_DENIED)
        finding(findings, "patches", VERDICT_FAILED,
                "under Flask, boot a patched Xen with a policy that gives dom0 'pmu_ctrl'; on a "
                "locked-down kernel, turn Secure Boot off",
                "the call to Xen was denied, which Flask also does when Xen lacks the patches");
    else if (!machine->patched || machine->pmu.status == XEN_XCMISS_STATUS_OFF)
        report_trouble(findings, "patches", machine);
    else
        finding(findings, "patches", VERDICT_OK, NULL, "Xen has them, and counts %s",
                machine->pmu.flags & XEN_XCMISS_INFO_ALWAYS ? "from boot" : "on demand");
    return machine->patched && machine->pmu.status != XEN_XCMISS_STATUS_OFF;
}

static bool check_vpmu(json_t *findings, const struct machine *machine)
{
    if (machine->pmu.status == XEN_XCMISS_STATUS_VPMU) {
        report_trouble(findings, "vpmu", machine);
        return false;
    }
    finding(findings, "vpmu", VERDICT_OK, NULL, "off, so guests do not have the counters");
    return true;
}

static bool check_pmu(json_t *findings, const struct machine *machine)
{
    if (machine->obstacle && machine->pmu.status != XEN_XCMISS_STATUS_NO_COUNTERS) {
        report_trouble(findings, "pmu", machine);
        return false;
    }
    finding(findings, "pmu", VERDICT_OK, NULL, "version %u, with counters %s of %u bits",
            machine->pmu.pmu_version, counters_text(machine->pmu.counters),
            machine->pmu.counter_bits);
    return true;
}

/* Before the first boot into Xen, CPUID is the only witness. */
static void check_bare_pmu(json_t *findings, const struct machine *machine)
{
    if (machine->pmu.counters)
        finding(findings, "pmu", VERDICT_OK, NULL, "CPUID advertises counters %s",
                counters_text(machine->pmu.counters));
    else
        finding(findings, "pmu", VERDICT_FAILED,
                "use a physical Intel or AMD host, or have the hypervisor above this machine "
                "expose its PMU; 'make demo' needs neither",
                "CPUID advertises no performance counters");
}

void check_links(json_t *findings, const struct machine *machine)
{
    static const struct {
        const char *name;
        bool (*holds)(json_t *findings, const struct machine *machine);
    } links[] = {
        {"dom0", check_dom0},       {"root", check_root}, {"versions", check_versions},
        {"patches", check_patches}, {"vpmu", check_vpmu}, {"pmu", check_pmu},
    };
    const char *broken = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        if (!broken)
            broken = links[i].holds(findings, machine) ? NULL : links[i].name;
        else if (links[i].holds == check_pmu && machine->obstacle == OBSTACLE_NOT_XEN)
            check_bare_pmu(findings, machine);
        else
            finding(findings, links[i].name, VERDICT_SKIPPED, NULL, "until '%s' is in order",
                    broken);
    }
}
