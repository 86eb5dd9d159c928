/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/bytes.h"

void put_number(GByteArray *out, uint64_t number)
{
    uint8_t bytes[MAX_NUMBER_SIZE];

    g_byte_array_append(out, bytes, write_number(bytes, number) - bytes);
}

uint64_t take_long_number(struct cursor *in, uint64_t limit)
{
    uint64_t number = 0;

    for (unsigned shift = 0; shift < 64 && !in->bad && in->next < in->end; shift += 7) {
        uint8_t byte = *in->next++;

        number |= (uint64_t)(byte & 0x7f) << shift;
        if (number > limit || (shift == 63 && byte > 1))
            break;
        if (!(byte & 0x80))
            return number;
    }
    in->bad = true;
    return 0;
}

const uint8_t *take_bytes(struct cursor *in, size_t count)
{
    if (in->bad || count > (size_t)(in->end - in->next)) {
        in->bad = true;
        return NULL;
    }
    in->next += count;
    return in->next - count;
}
