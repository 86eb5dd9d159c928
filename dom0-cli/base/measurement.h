/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How long a measurement lasts: for a duration, while a command runs, or until Ctrl-C.
 *
 *     measurement_begin(&measurement, duration_ns, command, false);
 *     while (!measurement_over(&measurement))
 *         monitor_wait(monitor, measurement.deadline, measurement.fd);
 *     return measurement_end(&measurement);
 *
 * SIGINT, SIGTERM and SIGHUP end the measurement, or go to the command, whose end then does. They
 * stay caught afterwards, so that results get written; one more, over a second later, kills.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct measurement {
    gint64 deadline; /* By g_get_monotonic_time; G_MAXINT64 for none. */
    int fd;          /* Readable when measurement_over may have changed its answer. */
    int signal;      /* The one that asked us to stop; 0 if none. */
    bool has_end;    /* A duration or a command. */
    GPid child;
    int status;
};

/*
 * Either of `duration_ns` and `command` may be 0. If the command cannot be run, the failure's
 * status is 126 or 127, as in a shell. With `stdout_taken`, the command prints to standard error.
 */
int measurement_begin(struct measurement *measurement, uint64_t duration_ns, char **command,
                      bool stdout_taken);

bool measurement_over(struct measurement *measurement);

/* The signal that ended it before its duration or its command was over, or 0. */
int measurement_cut_short(const struct measurement *measurement);

/* Waits for a command that still runs. Returns its status (128 + n after signal n), or 0. */
int measurement_end(struct measurement *measurement);

/* Refuses -d together with a command, as wrong usage. */
int measurement_check(uint64_t duration_ns, char **command);
