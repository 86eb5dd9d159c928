/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/thread.h"

#include <signal.h>

GThread *thread_new(const char *name, GThreadFunc function, void *data)
{
    sigset_t all, old;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);

    GThread *thread = g_thread_new(name, function, data);

    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return thread;
}
