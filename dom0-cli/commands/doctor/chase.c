/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A last-level cache can be larger than dom0's free memory, so size alone cannot make loads miss.
 * The buffer is flushed instead, and each line is then loaded once. The order is random, nodes lie
 * two lines apart and links are indexes, which leaves stream, adjacent-line and pointer prefetchers
 * nothing to follow. The stream is the opposite: prefetchers bring nearly all of its lines.
 */
#include "commands/doctor/chase.h"

#include <emmintrin.h>
#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/fail.h"

enum {
    LINE_BYTES = 64,
    NODE_SHIFT = 7,
    CACHED_NODES = 16,
    SMALLEST_BUFFER = 32 << 20,
    LARGEST_BUFFER = 64 << 20,
    WORKING_INSTRUCTIONS = 6,
};

struct node {
    uint32_t next;
    char unused[(1 << NODE_SHIFT) - sizeof(uint32_t)];
};

/* The cached ring lies first, and the large one after it. */
static struct node *ring_of(const struct chase *chase, enum chase_kind kind)
{
    return (struct node *)chase->buffer + (kind == CHASE_CACHED ? 0 : CACHED_NODES);
}

/* Sattolo's shuffle gives one cycle through all the nodes. */
static void link_ring(struct node *ring, uint32_t count, GRand *random)
{
    g_autofree uint32_t *next = g_new(uint32_t, count);

    for (uint32_t i = 0; i < count; i++)
        next[i] = i;
    for (uint32_t i = count - 1; i > 0; i--) {
        uint32_t other = g_rand_int(random) % i, swapped = next[other];

        next[other] = next[i];
        next[i] = swapped;
    }
    for (uint32_t i = 0; i < count; i++)
        ring[i].next = next[i];
}

int chase_init(struct chase *chase, uint64_t llc_bytes)
{
    chase->steps = CLAMP(8 * llc_bytes, SMALLEST_BUFFER, LARGEST_BUFFER) >> NODE_SHIFT;
    chase->size = (CACHED_NODES + chase->steps) << NODE_SHIFT;
    chase->buffer =
        mmap(NULL, chase->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (chase->buffer == MAP_FAILED)
        return fail("cannot get %zu MiB of memory: %s", chase->size >> 20, strerror(errno));
    /* Small pages make the TLB miss. This fails only where there are no huge ones. */
    madvise(chase->buffer, chase->size, MADV_NOHUGEPAGE);

    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    link_ring(ring_of(chase, CHASE_CACHED), CACHED_NODES, random);
    link_ring(ring_of(chase, CHASE_MEMORY), chase->steps, random);
    return 0;
}

void chase_free(struct chase *chase)
{
    munmap(chase->buffer, chase->size);
}

void chase_prepare(const struct chase *chase, enum chase_kind kind)
{
    const char *start = (const char *)ring_of(chase, kind);
    size_t stride = kind == CHASE_STREAM ? LINE_BYTES : sizeof(struct node);

    if (kind == CHASE_CACHED)
        return;
    for (uint64_t i = 0; i < chase->steps; i++)
        _mm_clflush(start + i * stride);
    _mm_mfence();
}

/* No load waits for another, so that loads catch up with prefetches as in a real stream. */
static void run_stream(const struct chase *chase)
{
    const char *at = (const char *)ring_of(chase, CHASE_STREAM);
    uint64_t left = chase->steps, padding = 0, loaded;

    __asm__ volatile(
        "1: movq (%[at]), %[loaded]\n"
        "   add %[line], %[at]\n"
        "   .rept %c[pad]\n"
        "   mov %[left], %[padding]\n"
        "   .endr\n"
        "   test %[at], %[at]\n"
        "   jz 2f\n"
        "   dec %[left]\n"
        "   jnz 1b\n"
        "2:"
        : [at] "+r"(at), [left] "+r"(left), [padding] "+r"(padding), [loaded] "=&r"(loaded)
        : [line] "i"(LINE_BYTES), [pad] "i"(CHASE_INSTRUCTIONS - WORKING_INSTRUCTIONS)
        : "cc", "memory");
}

static void run_chase(const struct chase *chase, enum chase_kind kind)
{
    uint64_t at = 0, left = chase->steps, padding = 0;

    __asm__ volatile("1: shl %[shift], %[at]\n"
                     "   movl (%[ring], %[at]), %k[at]\n"
                     "   .rept %c[pad]\n"
                     "   inc %[padding]\n"
                     "   .endr\n"
                     "   test $1, %[at]\n"
                     "   jz 2f\n"
                     "   dec %[left]\n"
                     "   jnz 1b\n"
                     "   jmp 3f\n"
                     "2: dec %[left]\n"
                     "   jnz 1b\n"
                     "3:"
                     : [at] "+r"(at), [left] "+r"(left), [padding] "+r"(padding)
                     : [ring] "r"(ring_of(chase, kind)), [shift] "i"(NODE_SHIFT),
                       [pad] "i"(CHASE_INSTRUCTIONS - WORKING_INSTRUCTIONS)
                     : "cc", "memory");
}

/* In assembly, so that no compiler changes the count. The padding outweighs interrupts. */
void chase_run(const struct chase *chase, enum chase_kind kind)
{
    if (kind == CHASE_STREAM)
        run_stream(chase);
    else
        run_chase(chase, kind);
}
