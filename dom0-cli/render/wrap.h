/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prose on a terminal of 80 columns. */
#pragma once

#include <stdio.h>

/*
 * Writes `label`, padded to `indent` columns, and then `text` made printable and broken between
 * words, with each further line indented as far. Ends the last line.
 */
void write_wrapped(FILE *out, const char *label, unsigned indent, const char *text);
