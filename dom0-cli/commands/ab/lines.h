/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The syntax of an experiment file. It is INI, but inih cannot read it: that drops a section with
 * no keys, such as a baseline variant, and cuts long headings short.
 */
#pragma once

#include <glib.h>

/* A heading has a kind and perhaps a name; any other line has a key and a value. In
 * `score.p99 = ...` the name is "p99". */
struct line {
    unsigned number;
    const char *kind, *name;
    const char *key, *value;
};

/* The text of the file, interned. */
const char *lines_load(const char *path);

/* An array of struct line, without comments and blank lines. Kinds and keys are in lower case. */
GArray *lines_parse(const char *path, const char *cursor);

/* Puts the file and the line before the last failure's message. Returns -1. */
int fail_at(const char *path, unsigned number);

/* A value that is no command, without its quotes or its comment. */
const char *plain_value(const char *value);
