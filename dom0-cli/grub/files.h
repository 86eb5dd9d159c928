/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files that must outlive a crash or a reboot. */
#pragma once

#include <glib.h>

/* Replaces the file in one step, keeps its mode, and waits for the disk. Size -1 is a string. */
int write_durably(const char *path, const char *data, gssize size);

/* With its parents, unless it exists. */
int make_folder(const char *path);

/* A file that is missing already is no failure. */
int delete_file(const char *path);
