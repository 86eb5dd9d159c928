/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a recording a chunk at a time. Nothing in the file is trusted. */
#pragma once

#include "model/host.h"
#include "recording/batch.h"
#include "recording/chunk.h"

enum ending {
    ENDING_AS_ASKED,
    ENDING_MAX_SIZE,
    ENDING_ERROR,   /* The recorder failed. */
    ENDING_CUT_OFF, /* The file has no last chunk. */
    ENDING_DAMAGED  /* Reading fails after duration_ns. */
};

struct recording {
    /* Of the whole file. */
    char *path;
    struct event_set events;
    GHashTable *domains; /* Each under the last name that it had. */
    char *started;       /* ISO 8601. */
    uint64_t duration_ns;
    bool has_waits; /* And tags. Version 1 has neither. */
    int signal;     /* The one that ended it before its time, or 0. */
    enum ending ending;
    char *error; /* What the recorder said, or how the file is damaged. */

    /* Of the chunk that was read last. Its serials are all in `domains`, or idle. */
    struct chunk chunk;
    uint64_t start_ns, end_ns;
    struct host *host_before, *host_after; /* The same object if nothing changed. */

    struct reader *reader;
};

/* Whether the file starts as a recording does, whatever its name. */
bool is_recording(const char *path);

/* Skims the whole file, so that names and length are known from the start. */
struct recording *recording_open(const char *path);

/* The same, but the next chunk is the one that holds that time, or else the last. */
struct recording *recording_open_at(const char *path, uint64_t from_ns);
void recording_close(struct recording *recording);

typedef struct recording Recording;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_close)

/* From now on, batches have their waits and tags. */
void recording_want_waits(struct recording *recording);

/* These return 1, 0 at the end, or -1. Batches that were not read are skipped. */
int recording_next_chunk(struct recording *recording);
int recording_next_batch(struct recording *recording, const struct batch **batch);

/* In place of reading the chunk's batches: only checks their checksums. */
int recording_check_batches(struct recording *recording);
