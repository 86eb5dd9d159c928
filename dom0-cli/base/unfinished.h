/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one file that is half written, and must not outlive a Ctrl-C. */
#pragma once

/* The path must stay valid until the next call. NULL says that there is no such file. */
void unfinished_set(const char *path);

/* Removes that file and lets the signal end the process. Safe in a signal handler. */
void unfinished_die(int signal_number);
