/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Child processes. */
#pragma once

#include <glib.h>

/* What is left 0 is as in this process. */
struct process_options {
    int out, err; /* Descriptors for its standard output and error. */
    char **environment;
    const char *directory;
    gboolean detached; /* It gets a session of its own, no input, and default signal actions. */
};

/* Starts a program from PATH. If it cannot, the failure's status is 126 or 127, as in a shell. */
int process_start(GPid *pid, char *const *argv, const struct process_options *options);

/* Fails with "exited with status 3" or the like, unless waitpid's status is that of a good end. */
int process_check(int wait_status);

/* Runs a tool from PATH or /usr/sbin. Unless `output` is NULL, it gets what the tool printed. */
int process_run(char **output, const char *program, ...) G_GNUC_NULL_TERMINATED;

/* "SIGTERM". Interned. */
const char *signal_name(int number);
