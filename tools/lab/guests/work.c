/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The loops whose misses follow from arithmetic. */
#include "guest.h"

/* A profile must show each of these under its own name. */
#define DISTINCT __attribute__((noinline))

#define INLINE static inline __attribute__((always_inline))

/* A phase repeats a step: it sweeps one of these numbers of lines, then spins. */
static const unsigned int lines_per_step[] = {0, 16, 64, 256};
#define INSTRUCTIONS_PER_STEP 4000
/* Xen may have to emulate a reading of the clock. */
#define STEPS_PER_READING 16

/* Knuth's linear congruential generator. `limit` is below 2^32. */
INLINE uint64_t random_below(uint64_t *state, uint64_t limit)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (*state >> 32) * limit >> 32;
}

INLINE void load(const char *address)
{
    (void)*(const volatile char *)address;
}

INLINE void load_lines(const char *line, const char *end)
{
    for (; line < end; line += LINE_SIZE)
        load(line);
}

/* The emulator's cost is mostly for each branch, so a round has 20 instructions. */
INLINE void execute(unsigned int instructions)
{
    unsigned int rounds = instructions / 20;

    __asm__ volatile("1: .rept 18; nop; .endr; dec %0; jnz 1b" : "+r"(rounds));
}

DISTINCT void sweep(struct worker *worker)
{
    load_lines(worker->buffer, worker->buffer + worker->size);
    worker->loads += worker->size / LINE_SIZE;
}

DISTINCT static void miss_often(const char *start, const char *end)
{
    load_lines(start, end);
}

DISTINCT static void miss_rarely(const char *start, const char *end)
{
    load_lines(start, end);
}

void split(struct worker *worker)
{
    size_t count = worker->size / LINE_SIZE;
    const char *cut = worker->buffer + count * 9 / 10 * LINE_SIZE;

    miss_often(worker->buffer, cut);
    miss_rarely(cut, worker->buffer + worker->size);
    worker->loads += count;
}

struct line {
    struct line *next;
    char padding[LINE_SIZE - sizeof(struct line *)];
};

/* Sattolo's shuffle: one cycle through all the lines. */
void link_chase(struct worker *worker)
{
    struct line *lines = (struct line *)worker->buffer;
    size_t count = worker->size / LINE_SIZE;

    for (size_t i = 0; i < count; i++)
        lines[i].next = &lines[i];
    while (count-- > 1) {
        struct line *other = &lines[random_below(&worker->random, count)];
        struct line *next = other->next;

        other->next = lines[count].next;
        lines[count].next = next;
    }
}

void chase(struct worker *worker)
{
    const volatile struct line *line = (const struct line *)worker->buffer;

    worker->loads += worker->size / LINE_SIZE;
    for (size_t count = worker->size / LINE_SIZE; count; count--)
        line = line->next;
}

/* Each load is drawn afresh, so a cold cache fills ever more slowly. */
void random_loads(struct worker *worker)
{
    const char *buffer = worker->buffer;
    size_t count = worker->size / LINE_SIZE;
    uint64_t state = worker->random;

    for (size_t i = 0; i < count; i++)
        load(buffer + random_below(&state, count) * LINE_SIZE);
    worker->random = state;
    worker->loads += count;
}

/* Goes on with the sweep from where it stopped. */
INLINE void sweep_further(struct worker *worker, size_t lines)
{
    size_t left = lines * LINE_SIZE;

    while (left) {
        const char *start = worker->buffer + worker->position;
        size_t room = worker->size - worker->position;
        size_t bytes = left < room ? left : room;

        load_lines(start, start + bytes);
        worker->position = (worker->position + bytes) % worker->size;
        left -= bytes;
    }
    worker->loads += lines;
}

/* One phase. It ends by the clock, so that neighbours have no say in when it does. */
void phases(struct worker *worker)
{
    size_t levels = sizeof(lines_per_step) / sizeof(*lines_per_step);
    size_t lines = lines_per_step[random_below(&worker->random, levels)];
    uint64_t thousandths = 500 + random_below(&worker->random, 1001);

    worker->phase_end_ns += worker->mean_phase_ns / 1000 * thousandths;
    do {
        for (unsigned int step = 0; step < STEPS_PER_READING; step++) {
            sweep_further(worker, lines);
            execute(INSTRUCTIONS_PER_STEP);
        }
    } while (now_ns(worker->id) < worker->phase_end_ns);
}

void spin(struct worker *worker)
{
    (void)worker;
    execute(1000000);
}
