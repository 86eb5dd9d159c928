/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Text built up piece by piece, for outputs with millions of rows, where printf would be most of
 * the cost. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static inline void append_bytes(GString *text, const char *bytes, size_t size)
{
    if (G_UNLIKELY(text->len + size >= text->allocated_len)) {
        g_string_append_len(text, bytes, size);
        return;
    }
    memcpy(text->str + text->len, bytes, size);
    text->len += size;
}

/* The text need not end in a zero afterwards. */
static inline void append(GString *text, const char *more)
{
    append_bytes(text, more, strlen(more));
}

static inline void append_integer(GString *text, uint64_t value)
{
    char digits[20], *end = digits + sizeof(digits), *at = end;

    do
        *--at = '0' + value % 10;
    while (value /= 10);
    append_bytes(text, at, end - at);
}

/* Writes the text and empties it, once it has `least` bytes. */
static inline void write_appended(GString *text, size_t least, FILE *out)
{
    if (text->len < least)
        return;
    fwrite(text->str, 1, text->len, out);
    text->len = 0;
}

enum {
    APPENDED_BLOCK = 1 << 16
};
