/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Errors. A function that fails records one message and returns -1 or NULL; main prints it. */
#pragma once

#include <glib.h>

enum {
    EXIT_USAGE = 2
};

/* Records the cause and the cure, in place of any earlier message. Returns -1. */
int fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same, for a mistake on the command line: the exit status is EXIT_USAGE. */
int fail_usage(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same, with any exit status. */
int fail_with(int exit_status, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The recorded message, which may hold users' text, and the exit status that goes with it. */
const char *failure_message(void);
int failure_status(void);

/* Prints a line on standard error at once, made safe for a terminal. */
void notice(const char *format, ...) G_GNUC_PRINTF(1, 2);
