/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an experiment in progress works with. */
#pragma once

#include "commands/ab/folder.h"
#include "commands/ab/reservation.h"
#include "commands/ab/shell.h"
#include "hypervisor/hypervisor.h"

/* Beside 0 and fail()'s -1, which stops the experiment: this run is lost, the next may work. */
enum {
    RUN_FAILED = 1
};

struct runner {
    struct experiment *experiment;
    GArray *plan; /* struct planned_run */
    struct folder folder;
    struct shell shell;
    struct hypervisor *hypervisor;
    int host_lock;
    /* Our own path, or NULL. Once an upgrade replaces the file, Linux cannot tell it. */
    char *program;
    const char *undo_path;
    json_t *undo;           /* See setup.c. */
    json_t *running_guests; /* By variant: the named guests that its last run began with. */
    struct reservation reservation;
    GString *transcript; /* The commands of this run so far, and what they printed. */
};

/* Call runner_close after a failure too. It logs and returns `status`. */
int runner_open(struct runner *runner);
int runner_close(struct runner *runner, int status);

/* Opens the hypervisor, and keeps other experiments off the host: they would undo its settings.
 * `host_files` is how the paths of the files for that begin. */
int runner_claim_host(struct runner *runner, const char *host_files);

/* Sets a variable for the commands, or with NULL unsets it. */
void runner_set_variable(struct runner *runner, const char *name, const char *value);

/* Fails if the user has asked us to stop. */
int runner_check_interrupt(struct runner *runner);

/* Stops the job, adds it to the transcript, and returns what it printed, as valid UTF-8. */
char *runner_collect(struct runner *runner, struct job *job);

/* Shows the end of a job's output, and puts its command before fail()'s message. */
int runner_fail_job(struct runner *runner, const struct section *section, const struct job *job);

/* Runs a setup or teardown command. Gives up after more interruptions than `tolerated`. */
int runner_command(struct runner *runner, const struct section *section, const char *command,
                   const char *directory, unsigned tolerated);

/* Differs from boot to boot. */
const char *boot_id(void);
