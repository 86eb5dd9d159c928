/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The values of --format. */
#pragma once

#include <stdbool.h>

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_MARKDOWN,
    FORMAT_LATEX,
    FORMAT_HTML,
    FORMAT_SVG,
    FORMAT_PDF,
    FORMAT_PNG,
    FORMAT_PERFETTO,
    FORMAT_PROMETHEUS,
};

const char *format_name(enum format format);

const char *format_extension(enum format format);

/* In any letter case. Text if there is no such format. */
enum format format_named(const char *name);

/* The enum format that a file's extension stands for, in any letter case; or -1. */
int format_of_file(const char *path);

/* Whether its extension promises some format: one of these, or another that is well known. */
bool file_names_a_format(const char *path);
