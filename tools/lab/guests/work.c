/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The loops whose misses follow from arithmetic. */
#include "guest.h"

/* A profile must show each of these under its own name. */
#define DISTINCT __attribute__((noinline))

static inline __attribute__((always_inline)) void load_lines(const char *line, const char *end)
{
    for (; line < end; line += LINE_SIZE)
        (void)*(const volatile char *)line;
}

DISTINCT void sweep(const char *buffer, size_t size)
{
    load_lines(buffer, buffer + size);
}

DISTINCT static void miss_often(const char *start, const char *end)
{
    load_lines(start, end);
}

DISTINCT static void miss_rarely(const char *start, const char *end)
{
    load_lines(start, end);
}

void split(const char *buffer, size_t size)
{
    const char *cut = buffer + size / LINE_SIZE * 9 / 10 * LINE_SIZE;

    miss_often(buffer, cut);
    miss_rarely(cut, buffer + size);
}

struct line {
    struct line *next;
    char padding[LINE_SIZE - sizeof(struct line *)];
};

/* Sattolo's shuffle: one cycle through all the lines. */
void link_chase(char *buffer, size_t size)
{
    struct line *lines = (struct line *)buffer;
    size_t count = size / LINE_SIZE;
    uint64_t random = 1;

    for (size_t i = 0; i < count; i++)
        lines[i].next = &lines[i];
    while (count-- > 1) {
        random = random * 6364136223846793005 + 1442695040888963407;
        struct line *other = &lines[(random >> 32) % count], *next = other->next;

        other->next = lines[count].next;
        lines[count].next = next;
    }
}

void chase(const char *buffer, size_t size)
{
    const volatile struct line *line = (const struct line *)buffer;

    for (size_t count = size / LINE_SIZE; count; count--)
        line = line->next;
}

void spin(const char *buffer, size_t size)
{
    unsigned int rounds = 500000;

    (void)buffer;
    (void)size;
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
}
