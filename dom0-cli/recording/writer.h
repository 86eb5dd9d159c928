/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes a recording. Slices wait in memory, compressed, for the next checkpoint. */
#pragma once

#include "base/file.h"
#include "model/host.h"
#include "model/slice.h"
#include "model/usage.h"
#include "recording/format.h"

struct writer;

struct writer_progress {
    uint64_t elapsed_ns, slices, lost, bytes; /* In the file. */
    uint64_t pending_slices, pending_bytes;   /* Waiting for a checkpoint; the bytes are a guess. */
    bool ended;
};

struct checkpoint {
    const struct usage *usage; /* Since the last checkpoint. */
    GHashTable *domains;
    const struct host *host; /* At least its CPUs and pools. Kept whole at the end. */
    const char *end;         /* One of ENDED_* for the last checkpoint, else NULL. */
    int signal;              /* The one that ended the recording before its time, or 0. */
};

/* Writes the start of the file, which will never exceed `max_size` bytes. */
struct writer *writer_open(struct output *output, const struct event_set *events,
                           const struct host *host, uint64_t max_size);
void writer_free(struct writer *writer);

/* A slice_sink, whose context is the writer. */
int writer_add(void *context, unsigned cpu, uint64_t lost, const struct slice *slices,
               size_t count);

/* A chunk that does not fit ends the recording. It loses its slices, and keeps totals that fit. */
int writer_checkpoint(struct writer *writer, const struct checkpoint *checkpoint);

/* Ends the recording at its last checkpoint, and stores why. */
int writer_abandon(struct writer *writer, const char *error);

const struct writer_progress *writer_progress(const struct writer *writer);

/* The records that the file lacks, for each CPU. The caller frees the text. */
char *writer_describe_losses(const struct writer *writer);
