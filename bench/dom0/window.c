/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs the emulator's probe for a while. Starting a process costs millions of instructions, so this
 * does from one process what `lab-model probe` does from two.
 *
 *   window NAME MILLISECONDS
 *   window NAME REFRESHES MARK < OUTPUT     for whole refreshes of a monitor, each with MARK once
 */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../tools/lab/qemu/model/request.h"

enum {
    WARM_UP_REFRESHES = 2,
    TIME_LIMIT_SECONDS = 90
};

static void ask_probe(enum lab_request_type request, const char *name)
{
    int64_t reply = REQUEST_LEAF;
    size_t length = strlen(name);

    __asm__ volatile("cpuid" : "+a"(reply), "+b"(name), "+c"(request), "+d"(length) : : "memory");
    if (request != REQUEST_SIGNATURE || reply < 0)
        errx(1, "the probe does not answer: 'lab-model probe start' says why");
}

static void await_marks(const char *mark, int count)
{
    char line[1024];

    while (count) {
        if (!fgets(line, sizeof(line), stdin))
            errx(1, "the monitor ended early");
        fputs(line, stdout);
        count -= !!strstr(line, mark);
    }
}

int main(int argc, char **argv)
{
    static char held_output[1 << 20];

    if (argc != 3 && argc != 4)
        errx(2, "usage: window NAME MILLISECONDS, or window NAME REFRESHES MARK");
    alarm(TIME_LIMIT_SECONDS);
    memset(held_output, 0, sizeof(held_output));
    setvbuf(stdout, held_output, _IOFBF, sizeof(held_output));

    if (argc == 4)
        await_marks(argv[3], WARM_UP_REFRESHES);
    ask_probe(REQUEST_PROBE_START, argv[1]);
    if (argc == 4)
        await_marks(argv[3], atoi(argv[2]));
    else
        usleep(atoi(argv[2]) * 1000);
    ask_probe(REQUEST_PROBE_STOP, argv[1]);
    return 0;
}
