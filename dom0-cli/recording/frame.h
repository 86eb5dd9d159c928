/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Frames: the compressed, checksummed pieces of a recording. Each names its place under its
 * checksum, so one that is missing, repeated, moved or from another recording is noticed.
 */
#pragma once

#include <sys/types.h>
#include <zstd.h>

#include "recording/bytes.h"

enum {
    FRAME_HEADER_SIZE = 8,
    FRAME_PADDING = 16 /* So many bytes after a frame's content may be read. */
};

struct frame_place {
    uint32_t recording; /* Chosen at random. */
    uint32_t chunk;
    uint32_t part; /* The frame's number in its chunk. */
};

/* A stretch of a frame's content. Each gets entropy tables of its own. */
struct frame_section {
    const uint8_t *bytes;
    size_t size;
};

ZSTD_CCtx *frame_compressor(void);
int frame_append(GByteArray *out, ZSTD_CCtx *compressor, struct frame_place place,
                 const struct frame_section *sections, size_t count);

struct frame_source {
    int fd;
    off_t size, offset;
    uint32_t recording; /* From the first frame. */
    ZSTD_DCtx *decompressor;
    GByteArray *stored, *content;
};

enum frame_status {
    FRAME_GOOD,
    FRAME_ABSENT, /* The file ends before the frame does. */
    FRAME_BAD     /* fail() has the reason. */
};

void frame_source_init(struct frame_source *source, int fd, off_t size);
void frame_source_free(struct frame_source *source);

/* Both move on to the next frame if all is good. The content lasts until the next read. */
enum frame_status frame_skip(struct frame_source *source);
enum frame_status frame_read(struct frame_source *source, uint32_t chunk, uint32_t part,
                             struct cursor *content);
