/* SPDX-License-Identifier: GPL-2.0-or-later */
/* regions cases|revoked [EVENTS]: uses the region library in ways whose figures are known. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../../tools/region/xcmiss-region.h"

enum {
    PAIRS = 200,
    THREADS = 4
};

static void *empty_regions(void *name)
{
    int label = xcmiss_label(name);
    struct xcmiss_region region;

    for (int i = 0; i < PAIRS; i++) {
        xcmiss_begin(&region);
        xcmiss_end(&region, label);
    }
    return NULL;
}

/* The outer region sees all of the inner pair. */
static void count_a_pair(void)
{
    int outer_label = xcmiss_label("pair"), inner_label = xcmiss_label("inner");
    struct xcmiss_region outer, inner;

    for (int i = 0; i < PAIRS; i++) {
        xcmiss_begin(&outer);
        xcmiss_begin(&inner);
        xcmiss_end(&inner, inner_label);
        xcmiss_end(&outer, outer_label);
    }
}

/* Call n, from 1 to 100, takes 200 * n instructions. */
static void count_a_ramp(void)
{
    int label = xcmiss_label("ramp");
    struct xcmiss_region region;

    for (unsigned long call = 1; call <= 100; call++) {
        unsigned long turns = 100 * call;

        xcmiss_begin(&region);
        __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
        xcmiss_end(&region, label);
    }
}

static void move_to(int cpu)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof(set), &set))
        abort();
}

static void cases(void)
{
    int moved = xcmiss_label("moved \"\033[2J");
    pthread_t threads[THREADS];
    struct xcmiss_region region;

    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, empty_regions, "threads");
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    if (sysconf(_SC_NPROCESSORS_ONLN) > 1) {
        move_to(0);
        xcmiss_begin(&region);
        move_to(1);
        xcmiss_end(&region, moved);

        xcmiss_begin(&region);
        move_to(0);
        move_to(1);
        xcmiss_end(&region, moved);
    }

    /* The first may yet be blamed for a move from before. */
    for (int i = 0, slept = xcmiss_label("slept"); i < 3; i++) {
        xcmiss_begin(&region);
        usleep(1000);
        xcmiss_end(&region, slept);
    }

    count_a_pair();
    count_a_ramp();
}

static int has_unmeasured_calls(void)
{
    char text[1024] = "";
    FILE *out = fmemopen(text, sizeof(text) - 1, "w");
    int failed = xcmiss_write_json(out);

    fclose(out);
    return failed || !strstr(text, "\"unmeasured\": 0");
}

static void measure_until_revoked(void)
{
    empty_regions("empty");
    fputs("measuring\n", stderr);
    while (!has_unmeasured_calls())
        for (int i = 0; i < 100; i++)
            empty_regions("empty");
}

int main(int argc, char **argv)
{
    if (argc >= 2 && xcmiss_init(argc > 2 ? argv[2] : " Instructions, llc-misses,") == 0) {
        if (!strcmp(argv[1], "cases"))
            cases();
        else
            measure_until_revoked();
        if (xcmiss_write_json(stdout) == 0)
            return 0;
    }
    fprintf(stderr, "%s\n", xcmiss_error());
    return 1;
}
