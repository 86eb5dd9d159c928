/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/format.h"

#include <glib.h>
#include <string.h>

static const struct {
    const char *name, *extension;
} formats[] = {
    [FORMAT_TEXT] = {"text", ".txt"},
    [FORMAT_JSON] = {"json", ".json"},
    [FORMAT_CSV] = {"csv", ".csv"},
    [FORMAT_MARKDOWN] = {"markdown", ".md"},
    [FORMAT_LATEX] = {"latex", ".tex"},
    [FORMAT_HTML] = {"html", ".html"},
    [FORMAT_SVG] = {"svg", ".svg"},
    [FORMAT_PDF] = {"pdf", ".pdf"},
    [FORMAT_PNG] = {"png", ".png"},
    [FORMAT_PERFETTO] = {"perfetto", ".pftrace"},
    [FORMAT_PROMETHEUS] = {"prometheus", ".prom"},
};

const char *format_name(enum format format)
{
    return formats[format].name;
}

enum format format_named(const char *name)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(formats); i++)
        if (!g_ascii_strcasecmp(name, formats[i].name))
            return i;
    return FORMAT_TEXT;
}

enum format format_of_file(const char *path)
{
    const char *extension = strrchr(path, '.');

    for (unsigned i = 0; extension && i < G_N_ELEMENTS(formats); i++)
        if (!g_ascii_strcasecmp(extension, formats[i].extension))
            return i;
    return FORMAT_TEXT;
}
