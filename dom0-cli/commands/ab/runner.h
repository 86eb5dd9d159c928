/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A whole experiment, from its file to its comparison, which goes to standard output. */
#pragma once

#include <stdbool.h>

#include "base/format.h"

#define HOST_LOCK "/run/xcmiss-ab.lock"

struct runner_options {
    const char *file, *output;
    const char *host_lock; /* HOST_LOCK, but in tests. */
    enum format format;    /* Of the comparison. */
    bool aa, allow_reboot;
};

/* Makes the runs that the output folder lacks; or, with builds, reboots into the first of them. */
int runner_start(const struct runner_options *options);

/* After such a reboot: makes that run, and reboots again. */
int runner_resume(void);

/* Ends the experiment that is rebooting this host. */
int runner_cancel(void);
