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

void put_number(GByteArray *out, uint64_t number);
uint64_t take_number(struct cursor *in, uint64_t limit);

/* NULL if there are fewer. */
const uint8_t *take_bytes(struct cursor *in, size_t count);
