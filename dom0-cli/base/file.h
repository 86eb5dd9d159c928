/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where results go. A file that holds data is never replaced unasked, or left half written. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum output_flags {
    OUTPUT_REPLACE = 1, /* As after --force. */
    OUTPUT_STREAM = 2,  /* The file appears at once and grows, and survives a failure. */
};

struct output {
    FILE *stream;
    char *path, *temporary;
    unsigned flags;
};

/* Whether it is a regular file, and not empty. */
bool holds_data(const char *path);

/* A path of NULL or "-" is standard output. Open before measuring: a refusal then loses nothing. */
int output_open(struct output *output, const char *path, unsigned flags);

/* Reports any write error so far. */
int output_flush(struct output *output);

/* Puts the file in place early. From then on it grows as with OUTPUT_STREAM. */
int output_publish(struct output *output);

/* Reports any write error, and puts the file in place. */
int output_commit(struct output *output);

/* Drops what was not committed. Safe on a zeroed, failed or committed output. */
void output_discard(struct output *output);

/*
 * While it is held, writing to a closed pipe merely fails. Letting go then ends the process without
 * a word, as `| head` expects; so clean up first.
 */
void output_hold_sigpipe(bool hold);
