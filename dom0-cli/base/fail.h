/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Errors. A function that fails records one failure and returns -1 or NULL; main prints it. */
#pragma once

#include <glib.h>

enum {
    EXIT_USAGE = 2
};

/* Records a message, in place of any earlier failure, with the exit status. Returns -1. */
int fail_with(int exit_status, const char *format, ...) G_GNUC_PRINTF(2, 3);
int fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* For a mistake on the command line. */
#define fail_usage(...) fail_with(EXIT_USAGE, __VA_ARGS__)

/* As fail, with the cure apart from the cause. `cure` must last: a literal, or interned. */
int fail_with_cure(const char *cure, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The recorded message, which may hold users' text, and the exit status that goes with it. */
const char *failure_message(void);
int failure_status(void);

/* A failure as a value. Its strings are interned, so it outlives later ones and is never freed. */
struct failure {
    const char *message; /* "cause: cure", or the cause alone. */
    const char *cause;
    const char *cure; /* NULL unless it was given apart. */
    int status;
};

/* Gives the recorded failure; and records such a value anew, returning -1. */
struct failure failure_keep(void);
int fail_again(struct failure failure);

/* Prints a line on standard error at once, made safe for a terminal. */
void notice(const char *format, ...) G_GNUC_PRINTF(1, 2);
