/* SPDX-License-Identifier: MIT */
/* Counts what it costs to sum a buffer, by the buffer's size. With an argument, prints JSON. */
#include <stdlib.h>
#include <string.h>

#include <xcmiss-region.h>

enum {
    LINE = 64,
    CALLS = 5
};

static unsigned sum_lines(const volatile char *buffer, size_t size)
{
    unsigned sum = 0;

    for (size_t at = 0; at < size; at += LINE)
        sum += buffer[at];
    return sum;
}

static void measure(const char *name, size_t size)
{
    int label = xcmiss_label(name);
    char *buffer = malloc(size);
    struct xcmiss_region region;

    if (!buffer)
        abort();
    memset(buffer, 1, size);
    for (int call = 0; call < CALLS; call++) {
        xcmiss_begin(&region);
        sum_lines(buffer, size);
        xcmiss_end(&region, label);
    }
    free(buffer);
}

int main(int argc, char **argv)
{
    if (xcmiss_init("llc-misses,instructions") == 0) {
        measure("16 MiB", 16 << 20);
        measure("48 MiB", 48 << 20);
        if ((argc > 1 ? xcmiss_write_json(stdout) : xcmiss_write_table(stdout)) == 0)
            return 0;
    }
    fprintf(stderr, "%s: %s\n", argv[0], xcmiss_error());
    return 1;
}
