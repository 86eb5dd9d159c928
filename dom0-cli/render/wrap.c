/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/wrap.h"

#include <glib.h>

#include "base/text.h"

enum {
    LINE_WIDTH = 79
};

void write_wrapped(FILE *out, const char *label, unsigned indent, const char *text)
{
    g_autofree char *printable = text_printable(text);
    g_auto(GStrv) words = g_strsplit(printable, " ", -1);
    unsigned column = MAX(indent, text_width(label));

    fprintf(out, "%-*s", (int)indent, label);
    for (char **word = words; *word; word++) {
        unsigned width = text_width(*word);

        if (word != words && column + 1 + width > LINE_WIDTH) {
            fprintf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (word != words) {
            fputc(' ', out);
            column++;
        }
        fputs(*word, out);
        column += width;
    }
    fputc('\n', out);
}
