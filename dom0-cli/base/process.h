/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running the host's own tools, such as grub-editenv and systemctl. */
#pragma once

#include <glib.h>

/*
 * Runs a program from PATH or /usr/sbin. If it succeeds and `output` is not NULL, that gets what it
 * printed, which the caller frees.
 */
int program_run(char **output, const char *program, ...) G_GNUC_NULL_TERMINATED;
