/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/unfinished.h"

#include <glib.h>
#include <signal.h>
#include <unistd.h>

static const char *_Atomic unfinished;

void unfinished_die(int signal_number)
{
    const char *path = unfinished;

    if (path)
        unlink(path);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

void unfinished_set(const char *path)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction current;

    unfinished = path;
    /* A signal that is ignored, or that ends a measurement, keeps its meaning. */
    for (size_t i = 0; path && i < G_N_ELEMENTS(fatal); i++)
        if (!sigaction(fatal[i], NULL, &current) && current.sa_handler == SIG_DFL)
            signal(fatal[i], unfinished_die);
}
