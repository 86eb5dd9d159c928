/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/text.h"

#include <glib.h>

static gboolean acts_on_terminal(gunichar c)
{
    GUnicodeType type = g_unichar_type(c);

    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
           type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

bool text_is_plain(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

char *text_printable(const char *text)
{
    if (text_is_plain(text))
        return g_strdup(text);

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);

        if (acts_on_terminal(c))
            g_string_append_printf(safe, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
        else
            g_string_append_unichar(safe, c);
    }
    return g_string_free(safe, FALSE);
}

static unsigned character_width(const char *at)
{
    if ((unsigned char)*at < 0x80)
        return 1;

    gunichar c = g_utf8_get_char(at);

    return g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
}

unsigned text_width(const char *printable)
{
    unsigned width = 0;

    for (const char *at = printable; *at; at = g_utf8_next_char(at))
        width += character_width(at);
    return width;
}

char *text_fit(const char *printable, unsigned width)
{
    const char *at = printable;

    if (text_width(printable) <= width)
        return g_strdup(printable);
    for (unsigned used = 0; (used += character_width(at)) < width;)
        at = g_utf8_next_char(at);
    return g_strdup_printf("%.*s%s", (int)(at - printable), printable, width ? "~" : "");
}

const char *text_keep(char *text)
{
    g_autofree char *owned = text;

    return g_intern_string(owned);
}
