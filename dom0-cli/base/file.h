/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where results go. A file that holds data is never replaced unasked, or left half written. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum output_flags {
    OUTPUT_REPLACE = 1, /* As after --force. */
    OUTPUT_STREAM = 2,  /* The file appears at once and grows, and survives a failure. */
    OUTPUT_SYSTEM = 4,  /* Only its owner may write it, whatever the umask. */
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

/* Removes the file that is half written, and lets the signal end the process. For a handler. */
void output_die(int signal_number);

/* A whole system file, on disk at the return, with any folders above it. Size -1 is a string. */
int file_write(const char *path, const char *data, ssize_t size);
int file_copy(const char *from, const char *to);
int file_read(const char *path, char **data, size_t *size);

/* That the folder exists already, or that the file is missing, is no failure. */
int make_folder(const char *path);
int delete_file(const char *path);

/* Fails with "cannot VERB PATH", and what errno says. */
int fail_on_file(const char *verb, const char *path);
