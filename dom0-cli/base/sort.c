/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/sort.h"

#include <stdbool.h>

#include "base/array.h"

enum {
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS
};

static void sort_by_digit(const GArray *from, GArray *to, uint64_t least, unsigned shift)
{
    struct keyed *sorted = (void *)g_array_set_size(to, from->len)->data;
    guint places[DIGITS] = {0}, before = 0;

    array_foreach (const struct keyed, item, from)
        places[((item->key - least) >> shift) % DIGITS]++;
    for (unsigned digit = 0; digit < DIGITS; digit++) {
        guint count = places[digit];

        places[digit] = before;
        before += count;
    }
    array_foreach (const struct keyed, item, from)
        sorted[places[((item->key - least) >> shift) % DIGITS]++] = *item;
}

/* A radix sort, with only as many passes as the keys' range needs. */
void sort_keyed(GArray **items, GArray **spare)
{
    uint64_t least = UINT64_MAX, most = 0;
    bool in_order = true;

    array_foreach (const struct keyed, item, *items) {
        in_order &= item->key >= most;
        least = MIN(least, item->key);
        most = MAX(most, item->key);
    }
    if (in_order)
        return;
    for (unsigned shift = 0; shift < g_bit_storage(most - least); shift += DIGIT_BITS) {
        GArray *sorted = *spare;

        sort_by_digit(*items, sorted, least, shift);
        *spare = *items;
        *items = sorted;
    }
}
