/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "render/svg.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "render/escape.h"

const char *const svg_colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
                                   "#56b4e9", "#000",    "#7b4fc9", "#999"};

void svg_element(FILE *out, const char *name, const char *text, const char *attributes, ...)
{
    va_list arguments;

    fprintf(out, "<%s", name);
    va_start(arguments, attributes);
    vfprintf(out, attributes, arguments);
    va_end(arguments);
    putc('>', out);
    write_html_text(out, text);
    fprintf(out, "</%s>", name);
}

/* In average letters. */
static double width_of(const char *from, const char *to)
{
    double width = 0;

    for (; from < to; from = g_utf8_next_char(from)) {
        gunichar c = g_utf8_get_char(from);

        width += g_unichar_iswide(c) || c == 'W' ? 1.8 : g_unichar_isupper(c) || c == 'm' ? 1.4 : 1;
    }
    return width;
}

char *svg_fit(const char *text, int limit, int *widest)
{
    g_autofree char *safe = text_printable(text);
    const char *end = safe + strlen(safe), *head = safe, *tail = end;
    double width = width_of(safe, end);

    if (widest)
        *widest = MAX(*widest, ceil(fmin(width, limit + 2)));
    if (width <= limit)
        return g_steal_pointer(&safe);
    while (width_of(safe, head) + width_of(tail, end) < limit - 3) {
        head = g_utf8_next_char(head);
        tail = g_utf8_prev_char(tail);
    }
    return g_strdup_printf("%.*s…%s", (int)(head - safe), safe, tail);
}
