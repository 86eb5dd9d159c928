/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of one xcmiss stat. */
#pragma once

#include "base/file.h"
#include "base/options.h"
#include "commands/stat/means.h"
#include "model/run.h"

struct stat_command {
    const char *events, *glob, *path, *separator;
    uint64_t duration_ns, interval_ns, repeats; /* Each is 0 unless given. */
    char **command;
    enum format format;
    int by;
    bool force;

    struct output output;
    struct host *host;
    uint64_t printed;    /* Runs or intervals so far. */
    struct means *means; /* With -r, where people or -x get the means. */
};

/* Fills in the first part, or fails with EXIT_USAGE. */
int stat_parse(struct stat_command *stat, int argc, char **argv);

/* One run, or with -I one interval, which ends `seconds` after the start. */
void stat_print(struct stat_command *stat, const struct run *run, double seconds);
void stat_print_means(struct stat_command *stat);
