/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loops whose instructions, branches and misses are known by arithmetic, for perf to measure. */
#include <err.h>
#include <sched.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#define MIB (1024UL * 1024)
#define BUFFER_BYTES (16 * MIB)

/* For each 64-byte line: four instructions, among them one load and one branch. */
static inline __attribute__((always_inline)) void sweep(const char *buffer, size_t bytes,
                                                        int passes)
{
    while (passes--) {
        const char *line = buffer;

        __asm__ volatile("1: mov (%0), %%eax; add $64, %0; cmp %1, %0; jb 1b"
                         : "+r"(line)
                         : "r"(buffer + bytes)
                         : "eax", "cc", "memory");
    }
}

static __attribute__((noinline)) void miss_often(const char *buffer)
{
    sweep(buffer, BUFFER_BYTES, 9);
}

static __attribute__((noinline)) void miss_rarely(const char *buffer)
{
    sweep(buffer, BUFFER_BYTES, 1);
}

/* Each round branches at random; each thousandth also hops through 64 KiB of code, line by line. */
static void strain_front_end(int rounds)
{
    uint64_t random = 1;

    while (rounds--) {
        random = random * 6364136223846793005 + 1442695040888963407;
        __asm__ volatile("test %0, %0; js 1f; nop; 1:" : : "r"(random) : "cc");
        if (rounds % 1000 == 0)
            __asm__ volatile(".rept 1024\n jmp 1f\n .balign 64\n 1:\n .endr");
    }
}

/* Linux has put the buffer on the node of the CPU that we started on. */
static void move_to_cpu(int cpu)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof(set), &set))
        err(1, "moving to CPU %d", cpu);
}

int main(int argc, char **argv)
{
    const char *kind = argc == 2 ? argv[1] : "";
    const char *buffer = mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

    if (buffer == MAP_FAILED)
        err(1, "mmap");
    if (!strcmp(kind, "stream")) {
        miss_often(buffer);
        miss_rarely(buffer);
    } else if (!strcmp(kind, "near")) {
        sweep(buffer, BUFFER_BYTES, 2);
    } else if (!strcmp(kind, "far")) {
        move_to_cpu(1);
        sweep(buffer, BUFFER_BYTES, 2);
    } else if (!strcmp(kind, "resident")) {
        sweep(buffer, MIB / 2, 200);
    } else if (!strcmp(kind, "front-end")) {
        strain_front_end(1000000);
    } else {
        errx(2, "usage: workload stream|near|far|resident|front-end");
    }
    return 0;
}
