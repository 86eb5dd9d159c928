/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What does not stop the counting, but surprises people. */
#include <string.h>

#include "commands/doctor/checks.h"

void check_schedulers(json_t *findings, const struct host *host)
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
        finding(findings, "scheduler", VERDICT_NOTE,
                "to study credit, boot Xen with sched=credit, or create a cpupool that runs it",
                "%s. Every scheduler is measured, but changes to credit.c act, and the trace "
                "says why a vCPU was picked, only where credit runs",
                list->str);
}

enum secure_boot {
    SECURE_BOOT_NO_UEFI,
    SECURE_BOOT_OFF,
    SECURE_BOOT_ON,
    SECURE_BOOT_UNKNOWN,
};

static enum secure_boot read_secure_boot(const char *sysfs)
{
    g_autofree char *efi = g_build_filename(sysfs, "firmware/efi", NULL);
    g_autofree char *variables = g_build_filename(efi, "efivars", NULL);
    g_autofree char *path =
        g_build_filename(variables, "SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c", NULL);
    g_autofree char *value = NULL;
    gsize length;

    if (!g_file_test(efi, G_FILE_TEST_IS_DIR))
        return SECURE_BOOT_NO_UEFI;
    /* Four bytes of attributes come before the value. */
    if (g_file_get_contents(path, &value, &length, NULL))
        return length != 5 ? SECURE_BOOT_UNKNOWN : value[4] ? SECURE_BOOT_ON : SECURE_BOOT_OFF;

    /* Firmware that has other variables and not this one has no Secure Boot. */
    g_autoptr(GDir) folder = g_dir_open(variables, 0, NULL);

    return folder && g_dir_read_name(folder) && !g_file_test(path, G_FILE_TEST_EXISTS)
               ? SECURE_BOOT_OFF
               : SECURE_BOOT_UNKNOWN;
}

void check_secure_boot(json_t *findings, const struct machine *machine, const char *sysfs)
{
    static const char check[] = "secure-boot";
    static const char cure[] = "turn Secure Boot off in the firmware's set-up, or sign the new Xen "
                               "with a key that the firmware or shim trusts";

    switch (read_secure_boot(sysfs)) {
    case SECURE_BOOT_NO_UEFI:
        finding(findings, check, VERDICT_OK, NULL, "Linux sees no UEFI firmware");
        break;
    case SECURE_BOOT_OFF:
        finding(findings, check, VERDICT_OK, NULL, "off");
        break;
    case SECURE_BOOT_ON:
        if (machine->patched)
            finding(findings, check, VERDICT_NOTE, cure,
                    "on. This Xen has booted, but one that you build anew is unsigned");
        else
            finding(findings, check, VERDICT_WARNING, cure,
                    "on, so the firmware will not boot a Xen that you build, which is unsigned");
        break;
    case SECURE_BOOT_UNKNOWN:
        finding(findings, check, VERDICT_SKIPPED,
                "run 'mount -t efivarfs efivarfs /sys/firmware/efi/efivars', or look in the "
                "firmware's set-up",
                "the UEFI variables cannot be read");
        break;
    }
}

void check_perf(json_t *findings, const struct machine *machine)
{
    if (machine->pmu.status == XEN_XCMISS_STATUS_VPMU)
        return;
    finding(findings, "perf", VERDICT_NOTE, NULL,
            "in dom0, perf says \"not supported\" for hardware events, because Xen hides the PMU "
            "from every domain unless booted with vpmu. xcmiss is not affected: Xen itself reads "
            "the counters");
}
