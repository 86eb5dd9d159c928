/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/ranges.h"

#include <string.h>

char *ranges_text(const GArray *cpus)
{
    const unsigned *ids = (const void *)cpus->data;
    GString *text = g_string_new("");

    for (guint first = 0, last = 0; first < cpus->len; first = ++last) {
        while (last + 1 < cpus->len && ids[last + 1] == ids[last] + 1)
            last++;
        g_string_append_printf(text, "%s%u", first ? "," : "", ids[first]);
        if (last > first)
            g_string_append_printf(text, "-%u", ids[last]);
    }
    return g_string_free(text, FALSE);
}

GArray *ranges_parse(const char *text, unsigned limit)
{
    GArray *cpus = g_array_new(FALSE, FALSE, sizeof(unsigned));
    g_auto(GStrv) ranges = g_strsplit(strcmp(text, "all") ? text : "0-65535", ",", -1);

    for (char **range = ranges; *range && g_ascii_isdigit(**range); range++) {
        char *end;
        unsigned first = g_ascii_strtoull(*range, &end, 10);
        unsigned last = *end == '-' ? g_ascii_strtoull(end + 1, NULL, 10) : first;

        for (unsigned cpu = first; cpu <= last && cpu < limit; cpu++)
            g_array_append_val(cpus, cpu);
    }
    return cpus;
}
