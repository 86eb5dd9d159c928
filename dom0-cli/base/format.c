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

static const char *extension_of(const char *path)
{
    return strrchr(path, '.') ?: "";
}

int format_of_file(const char *path)
{
    static const struct {
        const char *extension;
        enum format format;
    } variants[] = {
        {".jsonl", FORMAT_JSON},  {".ndjson", FORMAT_JSON},
        {".htm", FORMAT_HTML},    {".markdown", FORMAT_MARKDOWN},
        {".latex", FORMAT_LATEX}, {".perfetto-trace", FORMAT_PERFETTO},
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(formats); i++)
        if (!g_ascii_strcasecmp(extension_of(path), formats[i].extension))
            return (int)i;
    for (unsigned i = 0; i < G_N_ELEMENTS(variants); i++)
        if (!g_ascii_strcasecmp(extension_of(path), variants[i].extension))
            return variants[i].format;
    return -1;
}

bool file_names_a_format(const char *path)
{
    static const char *const others[] = {
        ".xcm",  ".pdf",     ".png",     ".jpg", ".jpeg", ".gif",  ".webp", ".tif",    ".tiff",
        ".bmp",  ".eps",     ".ps",      ".pgf", ".tikz", ".xls",  ".xlsx", ".ods",    ".tsv",
        ".doc",  ".docx",    ".odt",     ".rtf", ".rst",  ".pptx", ".xml",  ".yaml",   ".yml",
        ".toml", ".parquet", ".feather", ".h5",  ".npy",  ".npz",  ".pkl",  ".sqlite", ".db",
        ".gz",   ".bz2",     ".xz",      ".zst", ".zip",  ".tar",  ".tgz",  NULL};
    g_autofree char *extension = g_ascii_strdown(extension_of(path), -1);

    return format_of_file(path) >= 0 || g_strv_contains(others, extension);
}

const char *format_extension(enum format format)
{
    return formats[format].extension;
}
