/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The values of --format. */
#pragma once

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

/* By its name, or by a file's extension, in any letter case. Text if there is no such format. */
enum format format_named(const char *name);
enum format format_of_file(const char *path);
