/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Users' text, on its way to a terminal. */
#pragma once

#include <stdbool.h>

/*
 * A copy in valid UTF-8, with control, line-breaking and invisible formatting characters spelled
 * out (\x1b, \u202e). The caller frees it.
 */
char *text_printable(const char *text);

/* Whether the text is all printable ASCII: its own printable copy, and as wide as it is long. */
bool text_is_plain(const char *text);

/* The columns that printable text takes on a terminal. */
unsigned text_width(const char *printable);

/* A copy of printable text that fits `width` columns, ending in '~' if it had to be cut. */
char *text_fit(const char *printable, unsigned width);

/* Frees the text, and returns an interned copy, which lasts as long as the process. */
const char *text_keep(char *text);
