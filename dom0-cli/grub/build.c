/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "grub/build.h"

#include "base/fail.h"
#include "base/process.h"
#include "base/text.h"

/* The first group of `pattern` in a file of the folder, or NULL. */
static const char *find_in_file(const char *folder, const char *name, const char *pattern)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_file_get_contents(path, &text, NULL, NULL) || !g_regex_match(regex, text, 0, &match))
        return NULL;
    return text_keep(g_match_info_fetch(match, 1));
}

int xen_build_read(const char *folder, struct xen_build *build)
{
    const char *id = find_in_file(folder, "build-id", "^\\s*([[:xdigit:]]{16,128})\\s*$");

    *build = (struct xen_build){
        .image = text_keep(g_build_filename(folder, "xen.gz", NULL)),
        .id = id ? text_keep(g_ascii_strdown(id, -1)) : NULL,
        .release = find_in_file(folder, "config", "# Xen/x86 (\\d+\\.\\d+)"),
    };
    if (!g_file_test(build->image, G_FILE_TEST_IS_REGULAR) || !id)
        return fail("'%s' is not a folder with xen.gz and build-id: name one that 'make xen' made, "
                    "such as build/xen/xcmiss",
                    folder);
    return 0;
}

const char *xen_build_setting(const struct xen_build *build, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(build->image ?: "");
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("(?m)^(?:# )?%s[= ]\"?([^\"\\r\\n]*)", escaped);

    return build->image ? find_in_file(folder, "config", pattern) : NULL;
}

bool xen_build_has_string(const struct xen_build *build, const char *text)
{
    g_autofree char *escaped = g_regex_escape_string(text, -1);
    g_autoptr(GString) pattern = g_string_new(escaped);

    g_strdelimit(pattern->str, "-", '_');
    g_string_replace(pattern, "_", "[-_]", 0);
    g_string_append_c(pattern, '$');
    return build->image &&
           !process_run(NULL, "sh", "-c", "gzip -dcf <\"$0\" | LC_ALL=C grep -qzEe \"$1\"",
                        build->image, pattern->str, NULL);
}
