/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/convert.h"

#include <unistd.h>

#include "base/fail.h"
#include "base/file.h"
#include "base/process.h"

#define CONVERTER "rsvg-convert"

static int convert(const char *svg, enum format format, const char *from, const char *to, FILE *out)
{
    /* 384 dots an inch, which is enough for print. */
    const char *zoom = format == FORMAT_PNG ? "--zoom=4" : "--zoom=1";
    g_autofree char *data = NULL;
    size_t size;

    if (file_write(from, svg, -1) < 0)
        return -1;
    if (process_run(NULL, CONVERTER, zoom, "-f", format_name(format), "-o", to, from, NULL) < 0)
        return -1;
    if (file_read(to, &data, &size) < 0)
        return -1;
    fwrite(data, 1, size, out);
    return 0;
}

int write_svg_as(const char *svg, enum format format, FILE *out)
{
    if (format == FORMAT_SVG) {
        fputs(svg, out);
        return 0;
    }

    g_autofree char *program = g_find_program_in_path(CONVERTER);

    if (!program)
        return fail_with_cure("install the package librsvg2-bin, or write SVG",
                              "PDF and PNG need " CONVERTER);
    if (isatty(fileno(out)))
        return fail_usage("PDF and PNG are not for a terminal: give -o FILE");

    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("xcmiss-XXXXXX", &error);

    if (!folder)
        return fail("%s", error->message);

    g_autofree char *from = g_build_filename(folder, "figure.svg", NULL);
    g_autofree char *to = g_build_filename(folder, "converted", NULL);
    int status = convert(svg, format, from, to, out);

    unlink(from);
    unlink(to);
    rmdir(folder);
    return status;
}
