/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "grub/build.h"

#include <string.h>

#include "base/fail.h"

/* The first group of `pattern` in a file of the folder, or NULL. */
static char *find_in_file(const char *folder, const char *name, const char *pattern)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_file_get_contents(path, &text, NULL, NULL) || !g_regex_match(regex, text, 0, &match))
        return NULL;
    return g_match_info_fetch(match, 1);
}

int xen_build_read(const char *folder, struct xen_build *build)
{
    g_autofree char *id = find_in_file(folder, "build-id", "^\\s*([[:xdigit:]]{16,128})\\s*$");

    *build = (struct xen_build){
        .image = g_build_filename(folder, "xen.gz", NULL),
        .id = id ? g_ascii_strdown(id, -1) : NULL,
        .release = find_in_file(folder, "config", "# Xen/x86 (\\d+\\.\\d+)"),
    };
    if (!g_file_test(build->image, G_FILE_TEST_IS_REGULAR) || !id)
        return fail("'%s' is not a folder with xen.gz and build-id: name one that 'make xen' made, "
                    "such as build/xen/xcmiss",
                    folder);
    return 0;
}

void xen_build_clear(struct xen_build *build)
{
    g_clear_pointer(&build->image, g_free);
    g_clear_pointer(&build->id, g_free);
    g_clear_pointer(&build->release, g_free);
}
