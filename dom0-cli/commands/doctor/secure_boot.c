/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether the firmware would refuse a Xen that the user builds. */
#include "commands/doctor/checks.h"

void check_secure_boot(GArray *findings, const struct probe *probe, const char *sysfs)
{
    static const char check[] = "secure-boot";
    static const char cure[] = "turn Secure Boot off in the firmware's set-up, or sign the new Xen "
                               "with a key that the firmware or shim trusts";
    g_autofree char *efi = g_build_filename(sysfs, "firmware/efi", NULL);
    g_autofree char *variables = g_build_filename(efi, "efivars", NULL);
    g_autofree char *path =
        g_build_filename(variables, "SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c", NULL);
    g_autoptr(GDir) folder = g_dir_open(variables, 0, NULL);
    g_autofree char *value = NULL;
    gsize length;
    /* Four bytes of attributes come before the value. */
    bool readable = g_file_get_contents(path, &value, &length, NULL) && length == 5;
    /* Firmware that has other variables and not this one has no Secure Boot. */
    bool absent = folder && g_dir_read_name(folder) && !g_file_test(path, G_FILE_TEST_EXISTS);

    if (!g_file_test(efi, G_FILE_TEST_IS_DIR))
        finding(findings, check, VERDICT_OK, NULL, "Linux sees no UEFI firmware");
    else if (absent || (readable && !value[4]))
        finding(findings, check, VERDICT_OK, NULL, "off");
    else if (!readable)
        finding(findings, check, VERDICT_SKIPPED,
                "run 'mount -t efivarfs efivarfs /sys/firmware/efi/efivars', or look in the "
                "firmware's set-up",
                "the UEFI variables cannot be read");
    else if (probe->patched)
        finding(findings, check, VERDICT_NOTE, cure,
                "on. This Xen has booted, but a new build of yours is unsigned, and may not boot");
    else
        finding(findings, check, VERDICT_WARNING, cure,
                "on, so the firmware will not boot a Xen that you build, which is unsigned");
}
