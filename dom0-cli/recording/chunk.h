/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A chunk is what happened between two checkpoints: a summary, and then batches of slices. */
#pragma once

#include <jansson.h>

#include "model/usage.h"
#include "recording/bytes.h"

struct vcpu_id {
    uint32_t serial, vcpu;
};

struct loss {
    uint32_t cpu;
    uint64_t records;
};

struct chunk {
    uint32_t batches;
    uint64_t slices;
    json_t *changes;    /* An object: what changed, of domains, the host and the recording. */
    GArray *losses;     /* struct loss, by CPU. */
    GArray *vcpus;      /* struct vcpu_id: the table that the slices refer to. */
    struct usage usage; /* Exact, whatever was lost. */
};

void chunk_init(struct chunk *chunk);
void chunk_reset(struct chunk *chunk);
void chunk_free(struct chunk *chunk);

int chunk_encode(const struct chunk *chunk, unsigned events, GByteArray *out);

/* The summary comes in two steps, as the first chunk's changes tell how many events there are. */
bool chunk_decode_head(struct chunk *chunk, struct cursor *in);
bool chunk_decode_tables(struct chunk *chunk, unsigned events, unsigned version, struct cursor *in);
