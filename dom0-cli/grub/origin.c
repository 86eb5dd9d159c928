/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "grub/origin.h"

#include "base/fail.h"
#include "base/process.h"

/* The first group of each line that matches, joined by line ends; NULL if none does. Interned. */
static const char *origin_find(const char *folder, const char *pattern)
{
    g_autofree char *path = g_build_filename(folder, "origin", NULL);
    g_autofree char *text = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GString) found = g_string_new(NULL);

    if (!g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *value = g_match_info_fetch(match, 1);

        g_string_append_printf(found, "%s%s", found->len ? "\n" : "", value);
    }
    return found->len ? g_intern_string(found->str) : NULL;
}

static int check_series(const char *folder, const char *other_folder)
{
    static const char any[] = "^Series: ([^\r\n]+)";
    static const char credit[] = "^Series: (\\S*credit)";
    const char *series = origin_find(folder, any);
    const char *other = origin_find(other_folder, any);

    /* A tree that holds the series itself lists none. */
    if (!series || !other || series == other)
        return 0;
    if (!origin_find(folder, credit) != !origin_find(other_folder, credit))
        return fail("only one has xcmiss's patch to the credit schedulers: build both with "
                    "NO_CREDIT=1");
    return fail("they have different versions of xcmiss's patches: build both again with "
                "'make xen'");
}

int origin_check_alike(const char *folder, const char *other_folder)
{
    static const char base_line[] = "^Base: ([^\r\n]+)";
    static const char compiler_line[] = "^Compiler: ([^\r\n]+)";
    const char *base = origin_find(folder, base_line);
    const char *other_base = origin_find(other_folder, base_line);
    const char *compiler = origin_find(folder, compiler_line);
    const char *other_compiler = origin_find(other_folder, compiler_line);

    if (!base || !other_base)
        return 0;
    if (base != other_base)
        return fail("one is based on %s and the other on %s: build both again with 'make xen', "
                    "from one source",
                    base, other_base);
    if (compiler && other_compiler && compiler != other_compiler)
        return fail("one was compiled by %s and the other by %s: build both again with 'make xen'",
                    compiler, other_compiler);
    return check_series(folder, other_folder);
}

const char *origin_version(const char *folder)
{
    return origin_find(folder, "^Base: (?:\\w+'s xen \\(|Xen )(\\d[\\w.+~:-]*)");
}

const char *origin_newer_package(const char *folder, const char *root)
{
    const char *release = origin_find(folder, "^Release: (\\d+\\.\\d+)");
    const char *version = origin_version(folder);

    if (!release || !version)
        return NULL;

    g_autofree char *database = g_build_filename(root, "var/lib/dpkg", NULL);
    g_autofree char *package = g_strdup_printf("xen-hypervisor-%s-amd64", release);
    g_autofree char *installed = NULL;

    if (process_run(&installed, "dpkg-query", "--admindir", database, "--show",
                    "--showformat=${source:Version}", package, NULL))
        return NULL;
    if (process_run(NULL, "dpkg", "--compare-versions", version, "lt", installed, NULL))
        return NULL;
    return g_intern_string(installed);
}
