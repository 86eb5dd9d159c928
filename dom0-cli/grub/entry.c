/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "grub/entry.h"

#include <string.h>

#include "base/fail.h"

enum {
    /* Xen keeps 1023 characters of its boot line, which holds the host's options too. */
    MAX_XEN_ARGS = 512
};

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

static char **split_words(const char *text)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));

    return g_regex_split_simple("\\s+", trimmed, G_REGEX_RAW, 0);
}

static bool halts_on_panic(const char *option)
{
    return matches("^(noreboot(=|$)|reboot=(.*,)?n)", option);
}

int entry_check_name(const char *name)
{
    if (!matches("^[A-Za-z0-9][A-Za-z0-9._+-]{0,63}$", name))
        return fail_usage("'%s' cannot name a boot entry: use up to 64 letters, digits and ._+-",
                          name);
    return 0;
}

int entry_check_xen_args(const char *xen_args)
{
    g_auto(GStrv) words = split_words(xen_args);

    if (strlen(xen_args) > MAX_XEN_ARGS)
        return fail_usage("Xen's added boot options may take %d characters at most", MAX_XEN_ARGS);
    for (char **word = words; *word; word++) {
        if (matches("[^!-~]|['\"\\\\]|^--$", *word))
            return fail_usage(
                "'%s' is not a valid Xen boot option: use ASCII, without quotes or backslashes",
                *word);
        if (halts_on_panic(*word))
            return fail_usage("with '%s' a panic could not fall back to the host's own Xen: leave "
                              "it out",
                              *word);
    }
    return 0;
}

static void write_xen_line(GString *out, const char *line, const char *name, const char *xen_args)
{
    g_auto(GStrv) words = split_words(line);
    g_auto(GStrv) added = split_words(xen_args);
    char **word = words + 2;

    /* GRUB's name for /boot depends on the partitions: take it from the host's Xen. */
    *strrchr(words[1], '/') = '\0';
    g_string_append_printf(out, "\t%s %s/xcmiss/%s/xen.gz", words[0], words[1], name);
    for (; *word && strcmp(*word, "--") != 0; word++)
        if (!halts_on_panic(*word))
            g_string_append_printf(out, " %s", *word);
    for (char **option = added; *option; option++)
        g_string_append_printf(out, " '%s'", *option);
    /* Xen hands what follows "--" to dom0. */
    for (; *word; word++)
        g_string_append_printf(out, " %s", *word);
    g_string_append_c(out, '\n');
}

void entry_write(GString *out, const struct menu_item *host, const char *name, const char *xen_args)
{
    const char *xen_line = menu_xen_line(host);
    bool marked = false;

    g_string_append_printf(out, "menuentry 'Xen build %s (xcmiss)' --class xen%s --id %s%s {\n",
                           name, host->unrestricted ? " --unrestricted" : "", ENTRY_ID_PREFIX,
                           name);
    g_string_append_printf(out, "\techo 'Loading the Xen build %s ...'\n", name);
    for (unsigned i = 0; i < host->lines->len; i++) {
        const char *line = host->lines->pdata[i];

        if (line == xen_line) {
            write_xen_line(out, line, name, xen_args);
        } else if (!marked && matches("^module2?\\s", line)) {
            g_string_append_printf(out, "\t%s %s%s\n", line, ENTRY_MARK, name);
            marked = true;
        } else if (!matches("^(savedefault$|echo\\s+'[^']*'$)", line)) {
            /* Those would make this entry the default, and announce the wrong Xen. */
            g_string_append_printf(out, "\t%s\n", line);
        }
    }
    /* `boot` returns only if a file did not load. GRUB would then wait at its menu for ever. */
    g_string_append(out, "\tboot\n\tsleep 5\n\treboot\n}\n");
}
