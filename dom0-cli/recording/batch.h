/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slices as a recording keeps them: some thousands at a time, in columns. */
#pragma once

#include "events/events.h"
#include "model/slice.h"
#include "recording/chunk.h"
#include "recording/format.h"
#include "recording/frame.h"

/* The next `count` slices of the batch ran back to back on one CPU. */
struct stretch {
    uint32_t cpu, count;
    uint64_t lost; /* Records of that CPU that were dropped just before. */
    uint64_t start_ns;
};

enum {
    SLICE_END_MASK = 7, /* XEN_XCMISS_END_* */
    SLICE_PICK_SHIFT = 3,
    SLICE_PICK_MASK = 7, /* The low bits of XEN_XCMISS_PICK_*, after the shift. */
    SLICE_MIGRATED = 1 << 6,
    SLICE_PICK_HIGH = 1 << 7 /* Its fourth bit. */
};

struct batch {
    unsigned events, version;
    bool with_waits; /* Whether to decode `waits` and `tags`, which otherwise stay 0. */
    size_t count, stretch_count;
    struct stretch stretches[MAX_BATCH_SLICES];
    uint8_t flags[MAX_BATCH_SLICES];
    uint16_t from_cpu[MAX_BATCH_SLICES]; /* Only where SLICE_MIGRATED is set. */
    uint32_t who[MAX_BATCH_SLICES];      /* An index into the chunk's vCPUs. */
    uint64_t duration_ns[MAX_BATCH_SLICES];
    uint64_t counts[MAX_EVENTS][MAX_BATCH_SLICES];
    uint64_t waits[MAX_BATCH_SLICES]; /* See batch_wait_ns and batch_woken. */
    uint64_t tags[MAX_BATCH_SLICES];
};

static inline unsigned flags_end(uint8_t flags)
{
    return flags & SLICE_END_MASK;
}

static inline unsigned flags_pick(uint8_t flags)
{
    return (flags >> SLICE_PICK_SHIFT & SLICE_PICK_MASK) | (flags & SLICE_PICK_HIGH) >> 4;
}

static inline uint8_t pick_flags(unsigned pick)
{
    return (pick & SLICE_PICK_MASK) << SLICE_PICK_SHIFT | (pick << 4 & SLICE_PICK_HIGH);
}

/* Makes `slice`, which is the one before in its stretch, the one at `at`. `ids` are the chunk's. */
void batch_next_slice(const struct batch *batch, size_t at, const struct vcpu_id *ids,
                      struct slice *slice);

/* The wait before a slice is in its first piece. */
static inline uint64_t batch_wait_ns(const struct batch *batch, size_t at)
{
    return batch->waits[at] >> 1;
}

static inline bool batch_woken(const struct batch *batch, size_t at)
{
    return batch->waits[at] & 1;
}

/* Codes each slice against its vCPU's last one in the chunk, so a chunk's batches go in order. */
struct batch_codec;

struct batch_codec *batch_codec_new(void);
void batch_codec_free(struct batch_codec *codec);
void batch_codec_start_chunk(struct batch_codec *codec);

enum {
    MAX_BATCH_SECTIONS = 2 + MAX_EVENTS + 6
};

/* Returns the number of sections, which last until the codec's next use. */
size_t batch_encode(struct batch_codec *codec, const struct batch *batch, size_t vcpus,
                    struct frame_section sections[MAX_BATCH_SECTIONS]);

/* Takes batch->events as given. Needs FRAME_PADDING. False if the content is malformed. */
bool batch_decode(struct batch_codec *codec, struct cursor *content, size_t vcpus,
                  struct batch *batch);
