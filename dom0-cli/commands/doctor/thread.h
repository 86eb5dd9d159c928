/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeping the calling thread in one place, and undisturbed, while it is measured. */
#pragma once

#include <sched.h>

struct thread_settings {
    cpu_set_t cpus;
    int policy;
    struct sched_param priority;
};

/* Saves its settings. Then, if allowed, puts it ahead of every ordinary process on its CPU. */
void thread_go_first(struct thread_settings *saved);
void thread_restore(const struct thread_settings *saved);

/* Holds it on one of Linux's CPUs, until thread_restore. */
int thread_pin(unsigned cpu);
