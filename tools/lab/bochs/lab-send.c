/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lab-send PORT: runs in a dom0 under Bochs, and copies its input to that port of the host. */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "model/lab-send.h"

int main(int argc, char **argv)
{
    static char buffer[SEND_MAX];
    ssize_t size;

    if (argc != 2)
        errx(2, "usage: lab-send PORT");

    long port = strtol(argv[1], NULL, 10);

    while ((size = read(STDIN_FILENO, buffer, sizeof(buffer))) > 0)
        __asm__ volatile("cpuid" : : "a"(SEND_LEAF), "b"(buffer), "c"(port), "d"(size) : "memory");
    if (size < 0)
        err(1, "cannot read");
    return 0;
}
