/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/frame.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/fail.h"
#include "recording/format.h"

enum {
    /* Content_Checksum_flag, in the descriptor that follows a zstd frame's magic number. */
    DESCRIPTOR_OFFSET = 4,
    DESCRIPTOR_HAS_CHECKSUM = 1 << 2,
    /* Covers the zstd frame's header and checksum, and the blocks that sections add. */
    FRAMING_ALLOWANCE = 256
};

ZSTD_CCtx *frame_compressor(void)
{
    ZSTD_CCtx *compressor = ZSTD_createCCtx();

    if (!compressor)
        g_error("out of memory");
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    /* In columns of few symbols, a short match is chance and costs more than its literals. */
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, 7);
    /* Each frame clears this table, which would evict the guests' lines if it were large. */
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_hashLog, 11);
    return compressor;
}

static int compress(ZSTD_CCtx *compressor, ZSTD_outBuffer *out, const void *bytes, size_t size,
                    ZSTD_EndDirective then)
{
    ZSTD_inBuffer in = {bytes, size, 0};
    size_t left = ZSTD_compressStream2(compressor, out, &in, then);

    if (ZSTD_isError(left) || in.pos < size || (left && then != ZSTD_e_continue))
        return fail("cannot compress the recording: %s", ZSTD_getErrorName(left));
    return 0;
}

int frame_append(GByteArray *out, ZSTD_CCtx *compressor, struct frame_place place,
                 const struct frame_section *sections, size_t count)
{
    const uint32_t stamp[] = {GUINT32_TO_LE(place.recording), GUINT32_TO_LE(place.chunk),
                              GUINT32_TO_LE(place.part)};
    size_t size = sizeof(stamp), start = out->len;

    for (size_t i = 0; i < count; i++)
        size += sections[i].size;
    if (size > MAX_FRAME_CONTENT)
        return fail("this host's totals are too large for a recording: use 'xcmiss stat'");

    size_t room = ZSTD_compressBound(size) + FRAMING_ALLOWANCE;

    g_byte_array_set_size(out, start + FRAME_HEADER_SIZE + room);

    ZSTD_outBuffer stored = {out->data + start + FRAME_HEADER_SIZE, room, 0};

    ZSTD_CCtx_reset(compressor, ZSTD_reset_session_only);
    ZSTD_CCtx_setPledgedSrcSize(compressor, size);

    int status = compress(compressor, &stored, stamp, sizeof(stamp), ZSTD_e_continue);

    for (size_t i = 0; i < count && !status; i++)
        status = compress(compressor, &stored, sections[i].bytes, sections[i].size,
                          i + 1 < count ? ZSTD_e_flush : ZSTD_e_end);

    const uint32_t header[] = {GUINT32_TO_LE(stored.pos), GUINT32_TO_LE(~stored.pos)};

    memcpy(out->data + start, header, sizeof(header));
    g_byte_array_set_size(out, status ? start : start + FRAME_HEADER_SIZE + stored.pos);
    return status;
}

void frame_source_init(struct frame_source *source, int fd, off_t size)
{
    *source = (struct frame_source){
        .fd = fd,
        .size = size,
        .offset = FILE_HEADER_SIZE,
        .decompressor = ZSTD_createDCtx(),
        .stored = g_byte_array_new(),
        .content = g_byte_array_new(),
    };
    if (!source->decompressor)
        g_error("out of memory");
}

void frame_source_free(struct frame_source *source)
{
    ZSTD_freeDCtx(source->decompressor);
    g_byte_array_unref(source->stored);
    g_byte_array_unref(source->content);
}

static enum frame_status bad(const char *reason)
{
    fail("%s", reason);
    return FRAME_BAD;
}

static enum frame_status read_at(struct frame_source *source, off_t offset, void *bytes,
                                 size_t size)
{
    if (offset + (off_t)size > source->size)
        return FRAME_ABSENT;

    ssize_t got = pread(source->fd, bytes, size, offset);

    if (got < 0)
        return bad(g_strerror(errno));
    return (size_t)got == size ? FRAME_GOOD : bad("the file shrank while it was read");
}

static enum frame_status read_stored_size(struct frame_source *source, uint32_t *size)
{
    uint32_t header[2];
    enum frame_status status = read_at(source, source->offset, header, sizeof(header));

    if (status)
        return status;
    /* After a host's crash, a file may end in zeroes where data was still to be written. */
    if (!header[0] && !header[1])
        return FRAME_ABSENT;
    *size = GUINT32_FROM_LE(header[0]);
    if (header[0] != ~header[1] || *size <= DESCRIPTOR_OFFSET ||
        *size > ZSTD_compressBound(MAX_FRAME_CONTENT) + FRAMING_ALLOWANCE)
        return bad("a frame's size is wrong");
    return source->offset + FRAME_HEADER_SIZE + *size > source->size ? FRAME_ABSENT : FRAME_GOOD;
}

enum frame_status frame_skip(struct frame_source *source)
{
    uint32_t size;
    enum frame_status status = read_stored_size(source, &size);

    if (!status)
        source->offset += FRAME_HEADER_SIZE + size;
    return status;
}

static enum frame_status decompress(struct frame_source *source, struct cursor *content)
{
    const GByteArray *stored = source->stored;
    unsigned long long size = ZSTD_getFrameContentSize(stored->data, stored->len);

    if (size > MAX_FRAME_CONTENT || !(stored->data[DESCRIPTOR_OFFSET] & DESCRIPTOR_HAS_CHECKSUM))
        return bad("a frame's header is wrong");
    g_byte_array_set_size(source->content, size + FRAME_PADDING);

    uint8_t *bytes = source->content->data;

    if (ZSTD_decompressDCtx(source->decompressor, bytes, size, stored->data, stored->len) != size)
        return bad("a frame fails its checksum");
    memset(bytes + size, 0, FRAME_PADDING);
    *content = (struct cursor){bytes, bytes + size, false};
    return FRAME_GOOD;
}

static enum frame_status check_place(struct frame_source *source, uint32_t chunk, uint32_t part,
                                     struct cursor *content)
{
    uint32_t stamp[3];
    const uint8_t *bytes = take_bytes(content, sizeof(stamp));

    if (!bytes)
        return bad("a frame is too short");
    memcpy(stamp, bytes, sizeof(stamp));
    if (!chunk && !part)
        source->recording = GUINT32_FROM_LE(stamp[0]);
    if (GUINT32_FROM_LE(stamp[0]) != source->recording)
        return bad("a frame belongs to another recording");
    if (GUINT32_FROM_LE(stamp[1]) != chunk || GUINT32_FROM_LE(stamp[2]) != part)
        return bad("a frame is missing or out of order");
    return FRAME_GOOD;
}

enum frame_status frame_read(struct frame_source *source, uint32_t chunk, uint32_t part,
                             struct cursor *content)
{
    uint32_t size;
    enum frame_status status = read_stored_size(source, &size);

    if (status)
        return status;
    g_byte_array_set_size(source->stored, size);
    status = read_at(source, source->offset + FRAME_HEADER_SIZE, source->stored->data, size);
    if (!status)
        status = decompress(source, content);
    if (!status)
        status = check_place(source, chunk, part, content);
    if (status)
        return status;
    source->offset += FRAME_HEADER_SIZE + size;
    return FRAME_GOOD;
}
