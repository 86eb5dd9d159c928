/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a build in /boot lacks the updates that the host's own Xen has had. */
#include "commands/doctor/checks.h"
#include "grub/origin.h"

void check_builds(GArray *findings, const char *root)
{
    static const char check[] = "builds";
    g_autofree char *path = g_build_filename(root, "boot/xcmiss", NULL);
    g_autoptr(GDir) builds = g_dir_open(path, 0, NULL);
    const char *name;

    while (builds && (name = g_dir_read_name(builds))) {
        g_autofree char *folder = g_build_filename(path, name, NULL);
        const char *newer = origin_newer_package(folder, root);

        if (newer)
            finding(findings, check, VERDICT_WARNING,
                    "repeat 'make xen' and 'xcmiss boot add' for it, or remove it with "
                    "'xcmiss boot remove'",
                    "'%s' is Xen %s, and lacks the fixes of this host's %s", name,
                    origin_version(folder), newer);
    }
}
