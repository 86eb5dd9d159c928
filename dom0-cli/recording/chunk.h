/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A chunk is what happened between two checkpoints: a head, tables, and batches of slices. */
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

enum host_change {
    HOST_UNCHANGED,
    HOST_NEW_TOPOLOGY, /* The chunk has its CPUs and pools. */
    HOST_NEW_WHOLE,
    HOST_CHANGES
};

struct chunk {
    uint32_t batches;
    uint64_t slices;
    json_t *changes; /* An object: what changed, of domains and the recording. */
    enum host_change host_change;
    json_t *host;       /* NULL if it is unchanged. */
    GArray *losses;     /* struct loss, by CPU. */
    GArray *vcpus;      /* struct vcpu_id: the table that the slices refer to. */
    struct usage usage; /* Exact, whatever was lost. */
};

void chunk_init(struct chunk *chunk);
void chunk_reset(struct chunk *chunk);
void chunk_free(struct chunk *chunk);

/* Takes over the reference. */
void chunk_set_host(struct chunk *chunk, json_t *host);

int chunk_encode(const struct chunk *chunk, unsigned events, GByteArray *head, GByteArray *tables);

/* The head is all that a reader needs of a chunk that it skips. */
bool chunk_decode_head(struct chunk *chunk, unsigned version, struct cursor *in);
bool chunk_decode_tables(struct chunk *chunk, unsigned events, unsigned version, struct cursor *in);
