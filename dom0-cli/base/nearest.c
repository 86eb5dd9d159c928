/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/nearest.h"

#include <glib.h>
#include <string.h>

enum {
    LONGEST_NAME = 128
};

static gboolean same(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

unsigned edit_distance(const char *a, const char *b)
{
    size_t a_length = strlen(a), b_length = strlen(b);
    unsigned rows[3][LONGEST_NAME + 1] = {0};

    if (a_length > LONGEST_NAME || b_length > LONGEST_NAME)
        return G_MAXUINT;
    for (unsigned i = 0; i <= a_length; i++) {
        unsigned *row = rows[i % 3];
        const unsigned *last = rows[(i + 2) % 3], *second_last = rows[(i + 1) % 3];

        for (unsigned j = 0; j <= b_length; j++) {
            if (!i || !j) {
                row[j] = i + j;
                continue;
            }
            row[j] = MIN(MIN(last[j], row[j - 1]) + 1, last[j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], second_last[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

const char *nearest(const char *typed, const char *const *names)
{
    size_t typed_length = strlen(typed);
    const char *best = NULL;
    unsigned best_distance = G_MAXUINT;

    for (; *names; names++) {
        size_t length = strlen(*names);
        unsigned distance = edit_distance(typed, *names);

        if (distance < best_distance && distance <= (MAX(typed_length, length) + 1) / 3) {
            best = *names;
            best_distance = distance;
        }
    }
    return best;
}
