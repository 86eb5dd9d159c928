/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/doctor/thread.h"

#include <errno.h>
#include <string.h>

#include "base/fail.h"

void thread_go_first(struct thread_settings *saved)
{
    *saved = (struct thread_settings){.policy = sched_getscheduler(0)};
    sched_getaffinity(0, sizeof(saved->cpus), &saved->cpus);
    sched_getparam(0, &saved->priority);
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1});
}

void thread_restore(const struct thread_settings *saved)
{
    sched_setscheduler(0, saved->policy, &saved->priority);
    sched_setaffinity(0, sizeof(saved->cpus), &saved->cpus);
}

int thread_pin(unsigned cpu)
{
    cpu_set_t only;

    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    if (sched_setaffinity(0, sizeof(only), &only))
        return fail("cannot run on Linux's CPU %u: %s", cpu, strerror(errno));
    return 0;
}
