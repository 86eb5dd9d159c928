/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An experiment's runs, one after the other, and then its comparison on standard output. */
#pragma once

#include "base/format.h"
#include "commands/ab/runner.h"

#define HOST_FILES "/run/xcmiss-ab"

struct sequence_options {
    const char *file, *output;
    const char *host_files; /* HOST_FILES, but in tests. */
    enum format format;     /* Of the comparison. */
    bool aa, allow_reboot, dry_run;

    /* For an experiment in parts. */
    bool prepare, conclude;
    uint64_t pair;
    const GPtrArray *variants; /* Their names. */
};

/* Makes the runs that the output folder lacks; or, with builds, reboots into the first of them. */
int sequence_start(const struct sequence_options *options);

/* Takes the folder for the experiment, and makes the plan. */
int sequence_prepare(struct runner *runner);

/* Makes the missing runs from `from` up to `to`, within the experiment's setup and teardown. */
int sequence_run(struct runner *runner, unsigned from, unsigned to);
