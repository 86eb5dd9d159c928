/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an experiment in progress works with. */
#pragma once

#include "commands/ab/folder.h"
#include "commands/ab/shell.h"
#include "hypervisor/hypervisor.h"

/* Beside 0 and fail()'s -1, which stops the experiment: this run is lost, the next may work. */
enum {
    RUN_FAILED = 1
};

struct bench {
    struct experiment *experiment;
    struct folder folder;
    struct shell shell;
    struct hypervisor *hypervisor;
    int host_lock;
    GString *transcript; /* The commands of this run so far, and what they printed. */
};

/* Call bench_close after a failure too. The bench owns any experiment that it is given. */
int bench_open(struct bench *bench);
void bench_close(struct bench *bench);

/* Opens the hypervisor, and keeps other experiments off the host: they would undo its settings. */
int bench_claim_host(struct bench *bench, const char *lock_path);

/* Fails if the user has asked us to stop. */
int bench_check_interrupt(struct bench *bench);

/* Stops the job, adds it to the transcript, and returns what it printed, as valid UTF-8. */
char *bench_collect(struct bench *bench, struct job *job);

/* Shows the end of a job's output, and puts its command before fail()'s message. */
int bench_blame(struct bench *bench, const struct section *section, const struct job *job);

/*
 * Notes the scheduler settings on disk, and runs the setup of [experiment] or of a variant. Unless
 * bench_depth is as before, bench_unwind must follow, whatever the result.
 */
int bench_enter(struct bench *bench, const struct section *section);

size_t bench_depth(const struct bench *bench);

/* Leaves down to `depth` after work that gave `status`. Returns the graver of the results. */
int bench_unwind(struct bench *bench, size_t depth, int status);

/* Differs from boot to boot. */
const char *boot_id(void);
