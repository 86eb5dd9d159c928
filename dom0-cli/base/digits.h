/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decimal digits without printf, which would be most of what an export or a refresh costs. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

enum {
    /* What put_integer may write: it stores whole words, with zeroes after the digits. */
    INTEGER_ROOM = 24,
    WORD_LIMIT = 100000000 /* A word has room for the digits of the numbers below. */
};

#define ZERO_CHARACTERS UINT64_C(0x3030303030303030)

/* A digit in each byte, the first in the lowest. Each step divides all its lanes at once. */
static inline uint64_t eight_digits(uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = pairs * 103 >> 10 & UINT64_C(0x000f000f000f000f);

    return tens | (pairs - 10 * tens) << 8;
}

static inline char *put_word(char *at, uint64_t digits, unsigned skipped)
{
    uint64_t word = GUINT64_TO_LE((digits + ZERO_CHARACTERS) >> 8 * skipped);

    memcpy(at, &word, sizeof(word));
    return at + sizeof(word) - skipped;
}

static inline char *put_first_word(char *at, uint32_t value)
{
    uint64_t digits = eight_digits(value);

    return put_word(at, digits, __builtin_ctzll(digits | UINT64_C(1) << 56) / 8);
}

/* Returns the end of the digits. */
static inline char *put_integer(char *at, uint64_t value)
{
    if (value < WORD_LIMIT)
        return put_first_word(at, value);

    uint64_t high = value / WORD_LIMIT;

    if (high < WORD_LIMIT) {
        at = put_first_word(at, high);
    } else {
        at = put_first_word(at, high / WORD_LIMIT);
        at = put_word(at, eight_digits(high % WORD_LIMIT), 0);
    }
    return put_word(at, eight_digits(value % WORD_LIMIT), 0);
}

/* `value` over `unit`, which is a power of ten from 10 to 10^9. It may write 8 bytes more. */
static inline char *put_decimal(char *at, uint64_t value, uint64_t unit)
{
    char *point = put_integer(at, value / unit);

    /* The unit's 1 keeps the fraction's leading zeroes, and the point takes its place. */
    at = put_integer(point, unit + value % unit);
    *point = '.';
    return at;
}
