/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The experiment's commands. Each runs in /bin/sh, in a session of its own with no terminal, and
 * its process group ends when it does, or when we die.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct job {
    char *command;
    GString *output; /* Both streams; only the end, if there is very much. */
    bool ended;
    int wait_status;

    GPid pid, guard;
    int pipe, guard_pipe;
};

struct shell {
    int fd;                 /* Readable when shell_poll has work. */
    unsigned interruptions; /* Ctrl-C and the like; a burst counts once. */
    unsigned continuations; /* Of this process, after it was stopped. */
    char **environment;

    int signals;
    gint64 interrupted_at;
    GPtrArray *jobs;
};

/* Call it before any thread starts: from here on, signals only raise `interruptions`. */
int shell_open(struct shell *shell);
void shell_close(struct shell *shell);

/* Takes in output, the ends of jobs, and signals, waiting until `deadline` for the first. */
void shell_poll(struct shell *shell, gint64 deadline);

struct job *job_start(struct shell *shell, const char *command, const char *directory);

/* Ends the job and whatever it left in its group, and takes in the last output. */
void job_stop(struct shell *shell, struct job *job);
void job_free(struct shell *shell, struct job *job);
