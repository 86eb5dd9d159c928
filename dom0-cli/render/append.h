/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Text for outputs with millions of rows. Room is made once a row, and then a pointer fills it. */
#pragma once

#include <stdio.h>

#include "base/digits.h"

enum {
    /* More than any row takes, apart from the names of its domain and its events. */
    ROW_ROOM = 2048,
    APPENDED_BLOCK = 1 << 16
};

/* Where a row goes, whose names take that many bytes. */
static inline char *append_begin(GString *text, size_t name_bytes)
{
    size_t length = text->len;

    if (G_UNLIKELY(length + ROW_ROOM + name_bytes >= text->allocated_len)) {
        g_string_set_size(text, length + ROW_ROOM + name_bytes);
        text->len = length;
    }
    return text->str + length;
}

/* The text need not end in a zero afterwards. */
static inline void append_end(GString *text, const char *end)
{
    text->len = end - text->str;
}

/* Always inline, so that the length of a literal is known. */
__attribute__((always_inline)) static inline char *put_field(char *at, const char *before,
                                                             uint64_t value)
{
    at = stpcpy(at, before);
    /* A field such as a vCPU's number nearly always has one digit, or nearly never. */
    if (value >= 10)
        return put_integer(at, value);
    *at = '0' + value;
    return at + 1;
}

/* Writes the text and empties it, once it has `least` bytes. */
static inline void write_appended(GString *text, size_t least, FILE *out)
{
    if (text->len < least)
        return;
    fwrite(text->str, 1, text->len, out);
    text->len = 0;
}
