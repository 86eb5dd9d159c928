/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A temporary folder for each test, which is its working directory. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* cmocka's setup and teardown. */
int scratch_enter(void **state);
int scratch_leave(void **state);

/* Creates the file, and the folders above it. One that begins with "#!" is executable. */
void scratch_write(const char *path, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Interned; "" if there is no such file. */
const char *scratch_read(const char *path);
bool scratch_has(const char *path);

/* Aborts, showing both, unless `text` holds `part`. */
#define assert_contains(text, part) check_contains(text, part, G_STRLOC)
void check_contains(const char *text, const char *part, const char *where);
