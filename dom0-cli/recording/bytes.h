/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unsigned LEB128 numbers in byte strings. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* After a read past the end or a number over its limit, `bad` is set and all numbers are 0. */
struct cursor {
    const uint8_t *next, *end;
    bool bad;
};

enum {
    MAX_NUMBER_SIZE = 10
};

/* Returns the number's end. */
static inline uint8_t *write_number(uint8_t *at, uint64_t number)
{
    for (; number > 0x7f; number >>= 7)
        *at++ = number | 0x80;
    *at++ = number;
    return at;
}

void put_number(GByteArray *out, uint64_t number);

uint64_t take_long_number(struct cursor *in, uint64_t limit);

/* Most numbers are one byte, and a recording has millions. */
static inline uint64_t take_number(struct cursor *in, uint64_t limit)
{
    if (G_LIKELY(!in->bad && in->next < in->end && *in->next <= MIN(limit, 0x7f)))
        return *in->next++;
    return take_long_number(in, limit);
}

/* NULL if there are fewer. */
const uint8_t *take_bytes(struct cursor *in, size_t count);
