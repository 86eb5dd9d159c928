/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * msr STEP...: works on CPU 0's registers. A step is NUMBER (read), NUMBER=VALUE (write) or
 * pmcINDEX (RDPMC), all in hex, or "miss", which misses the first-level cache. Prints a value for
 * each read, and "fault" for each fault.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <x86intrin.h>

static sigjmp_buf faulted;

static void on_fault(int number)
{
    siglongjmp(faulted, number);
}

static bool read_pmc(int index, uint64_t *value)
{
    if (sigsetjmp(faulted, 1))
        return false;
    *value = __rdpmc(index);
    return true;
}

static void miss(void)
{
    static volatile char buffer[128 * 1024];

    for (size_t i = 0; i < sizeof(buffer); i += 64)
        buffer[i]++;
}

static bool run_step(int device, const char *step)
{
    char *rest;
    off_t number = strtoul(step, &rest, 16);
    uint64_t value;

    if (!strcmp(step, "miss")) {
        miss();
        return true;
    }
    if (*rest == '=') {
        value = strtoull(rest + 1, NULL, 16);
        return pwrite(device, &value, sizeof(value), number) > 0;
    }
    if (!strncmp(step, "pmc", 3) ? !read_pmc(strtoul(step + 3, NULL, 16), &value)
                                 : pread(device, &value, sizeof(value), number) < 0)
        return false;
    printf("%" PRIx64 "\n", value);
    return true;
}

int main(int argc, char **argv)
{
    int device = open("/dev/cpu/0/msr", O_RDWR);

    if (device < 0)
        err(1, "/dev/cpu/0/msr");
    signal(SIGSEGV, on_fault);
    for (int i = 1; i < argc; i++)
        if (!run_step(device, argv[i]))
            puts("fault");
    return 0;
}
