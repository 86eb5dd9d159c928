/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A number is stored as its width in bits, which zstd's Huffman coder squeezes well, and its bits
 * below the highest, which are noise and only packed. That comes close to the entropy of counts
 * of any magnitude, and unpacks without a branch.
 */
#include "recording/batch.h"

#include <string.h>

enum predictor {
    PREDICT_NOTHING,
    PREDICT_SAME,   /* As in the vCPU's last slice. */
    PREDICT_SCALED, /* The same, scaled by the two slices' durations. */
    PREDICTORS
};

enum {
    SCALE_BITS = 20,
    PREFETCH_DISTANCE = 16,
    /* A predictor is chosen on one slice in so many. A prime, as vCPUs take turns. */
    SAMPLE_STEP = 31,
    /* So many bits fit a word, after the seven that may be left from the last number. */
    MAX_BITS_AT_ONCE = 56,
    /* Who, duration, the counts, and from version 2 on the wait and the tag. */
    WAIT_COLUMNS = 2,
    MAX_COLUMNS = 2 + MAX_EVENTS + WAIT_COLUMNS
};

struct last_slice {
    uint64_t duration_ns, counts[MAX_EVENTS];
};

struct batch_codec {
    GArray *last_slices; /* By vCPU. */
    struct last_slice *last;
    uint64_t scale[MAX_BATCH_SLICES];
    union {
        uint64_t who[MAX_BATCH_SLICES];
        struct last_slice *last_of[MAX_BATCH_SLICES]; /* The encoder's, once `who` is packed. */
    };
    uint64_t before[MAX_BATCH_SLICES]; /* What each of a column's values is predicted from. */

    /* What the encoder's sections point into. */
    GByteArray *head, *origins;
    uint8_t widths[MAX_COLUMNS][MAX_BATCH_SLICES];
    uint8_t bits[MAX_COLUMNS * MAX_BATCH_SLICES * sizeof(uint64_t) + FRAME_PADDING];
    size_t bit_count;
};

struct batch_codec *batch_codec_new(void)
{
    struct batch_codec *codec = g_new(struct batch_codec, 1);

    codec->last_slices = g_array_new(FALSE, TRUE, sizeof(struct last_slice));
    codec->head = g_byte_array_new();
    codec->origins = g_byte_array_new();
    return codec;
}

void batch_codec_free(struct batch_codec *codec)
{
    g_array_unref(codec->last_slices);
    g_byte_array_unref(codec->head);
    g_byte_array_unref(codec->origins);
    g_free(codec);
}

void batch_codec_start_chunk(struct batch_codec *codec)
{
    g_array_set_size(codec->last_slices, 0);
}

static void make_room(struct batch_codec *codec, size_t vcpus)
{
    codec->last = (void *)g_array_set_size(codec->last_slices, vcpus)->data;
}

static uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static uint64_t unzigzag(uint64_t code)
{
    return code >> 1 ^ -(code & 1);
}

static unsigned width_of(uint64_t number)
{
    return 64 - __builtin_clzll(number | 1) - !number;
}

static unsigned packed_bits(unsigned width)
{
    return width - !!width;
}

static uint64_t scale_of(uint64_t duration_ns, uint64_t last_duration_ns)
{
    return (duration_ns << SCALE_BITS) / (last_duration_ns | 1);
}

static uint64_t scaled(uint64_t count, uint64_t scale)
{
    return count * scale >> SCALE_BITS;
}

static uint64_t load_le64(const uint8_t *bytes)
{
    uint64_t word;

    memcpy(&word, bytes, sizeof(word));
    return GUINT64_FROM_LE(word);
}

struct packer {
    uint8_t *next;
    uint64_t pending;
    unsigned filled;
};

static inline void put_bits(struct packer *packer, uint64_t bits, unsigned count)
{
    uint64_t pending = packer->pending | bits << packer->filled;
    uint64_t word = GUINT64_TO_LE(pending);
    unsigned filled = packer->filled + count;

    memcpy(packer->next, &word, sizeof(word));
    packer->next += filled / 8;
    packer->pending = pending >> (filled & ~7U);
    packer->filled = filled % 8;
}

/* What is packed of a code: its bits below the highest. */
struct low_bits {
    uint64_t bits;
    unsigned count;
};

static inline struct low_bits split_code(uint64_t code, uint8_t *width)
{
    unsigned top = 63 ^ __builtin_clzll(code | 1);

    *width = top + !!code;
    return (struct low_bits){code & ~(UINT64_C(1) << top), top};
}

static inline void put_wide(struct packer *packer, struct low_bits low)
{
    unsigned first = MIN(low.count, 32);

    put_bits(packer, (uint32_t)low.bits, first);
    put_bits(packer, low.bits >> 32, low.count - first);
}

/* Two real codes nearly always fit one word. In a column that is well predicted they have no bits.
 */
static inline void put_pair(struct packer *packer, struct low_bits a, struct low_bits b)
{
    if (a.count + b.count == 0)
        return;
    if (G_LIKELY(a.count + b.count <= MAX_BITS_AT_ONCE)) {
        put_bits(packer, a.bits | b.bits << a.count, a.count + b.count);
        return;
    }
    put_wide(packer, a);
    put_wide(packer, b);
}

static inline uint64_t code_at(const struct batch_codec *codec, const uint64_t *values, size_t i,
                               enum predictor predictor)
{
    if (predictor == PREDICT_NOTHING)
        return values[i];
    if (predictor == PREDICT_SAME)
        return zigzag(values[i] - codec->before[i]);
    return zigzag(values[i] - scaled(codec->before[i], codec->scale[i]));
}

/* Always inline, so that each predictor gets a loop of its own. */
__attribute__((always_inline)) static inline void pack(struct batch_codec *codec, unsigned column,
                                                       const uint64_t *values, size_t count,
                                                       enum predictor predictor)
{
    struct packer packer = {codec->bits + codec->bit_count / 8, .filled = codec->bit_count % 8};
    uint8_t *widths = codec->widths[column];
    size_t i = 0;

    packer.pending = *packer.next & ((1U << packer.filled) - 1);
    for (; i + 1 < count; i += 2) {
        struct low_bits first = split_code(code_at(codec, values, i, predictor), &widths[i]);
        struct low_bits second =
            split_code(code_at(codec, values, i + 1, predictor), &widths[i + 1]);

        put_pair(&packer, first, second);
    }
    if (i < count)
        put_wide(&packer, split_code(code_at(codec, values, i, predictor), &widths[i]));
    *packer.next = packer.pending;
    codec->bit_count = (packer.next - codec->bits) * 8 + packer.filled;
}

static void pack_plain(struct batch_codec *codec, unsigned column, const uint64_t *values,
                       size_t count)
{
    /* All zeroes, as tags nearly always are. */
    if (count && !values[0] && !memcmp(values, values + 1, (count - 1) * sizeof(*values)))
        memset(codec->widths[column], 0, count);
    else
        pack(codec, column, values, count, PREDICT_NOTHING);
}

/* Of the first `candidates`, the one with the narrowest codes. */
static enum predictor choose_predictor(const struct batch_codec *codec, const uint64_t *values,
                                       size_t count, unsigned candidates)
{
    enum predictor best = PREDICT_NOTHING;
    uint64_t least = UINT64_MAX;

    for (enum predictor predictor = 0; predictor < candidates; predictor++) {
        uint64_t bits = 0;

        for (size_t i = SAMPLE_STEP / 2; i < count; i += SAMPLE_STEP)
            bits += width_of(code_at(codec, values, i, predictor));
        if (bits < least) {
            least = bits;
            best = predictor;
        }
    }
    return best;
}

static void pack_best(struct batch_codec *codec, unsigned column, const uint64_t *values,
                      size_t count, unsigned candidates)
{
    enum predictor best = choose_predictor(codec, values, count, candidates);

    put_number(codec->head, best);
    if (best == PREDICT_NOTHING)
        pack_plain(codec, column, values, count);
    else if (best == PREDICT_SAME)
        pack(codec, column, values, count, PREDICT_SAME);
    else
        pack(codec, column, values, count, PREDICT_SCALED);
}

static void encode_columns(struct batch_codec *codec, const struct batch *batch)
{
    size_t count = batch->count;
    uint64_t last_who = 0;

#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        codec->before[i] = last_who;
        codec->who[i] = last_who = batch->who[i];
    }
    pack_best(codec, 0, codec->who, count, PREDICT_SAME + 1);

#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        struct last_slice *last = &codec->last[batch->who[i]];
        uint64_t now = batch->duration_ns[i], before = last->duration_ns;

        last->duration_ns = now;
        codec->last_of[i] = last;
        codec->before[i] = before;
        codec->scale[i] = scale_of(now, before);
    }
    pack_best(codec, 1, batch->duration_ns, count, PREDICT_SAME + 1);

    for (unsigned event = 0; event < batch->events; event++) {
        const uint64_t *counts = batch->counts[event];

#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++) {
            uint64_t *before = &codec->last_of[i]->counts[event];

            codec->before[i] = *before;
            *before = counts[i];
        }
        pack_best(codec, 2 + event, counts, count, PREDICTORS);
    }
    /* Last and unpredicted, so that a reader with no use for them can stop before. */
    pack_plain(codec, 2 + batch->events, batch->waits, count);
    pack_plain(codec, 3 + batch->events, batch->tags, count);
}

size_t batch_encode(struct batch_codec *codec, const struct batch *batch, size_t vcpus,
                    struct frame_section sections[MAX_BATCH_SECTIONS])
{
    GByteArray *head = g_byte_array_set_size(codec->head, 0);
    GByteArray *origins = g_byte_array_set_size(codec->origins, 0);
    size_t count = 0;

    make_room(codec, vcpus);
    codec->bit_count = codec->bits[0] = 0;
    put_number(head, batch->stretch_count);
    for (const struct stretch *stretch = batch->stretches;
         stretch < batch->stretches + batch->stretch_count; stretch++) {
        put_number(head, stretch->cpu);
        put_number(head, stretch->count);
        put_number(head, stretch->lost);
        put_number(head, zigzag(stretch->start_ns -
                                (stretch > batch->stretches ? stretch[-1].start_ns : 0)));
    }
    encode_columns(codec, batch);
    for (size_t i = 0; i < batch->count; i++)
        if (batch->flags[i] & SLICE_MIGRATED)
            put_number(origins, batch->from_cpu[i]);

    sections[count++] = (struct frame_section){head->data, head->len};
    sections[count++] = (struct frame_section){batch->flags, batch->count};
    sections[count++] = (struct frame_section){origins->data, origins->len};
    for (unsigned column = 0; column < 2 + batch->events + WAIT_COLUMNS; column++)
        sections[count++] = (struct frame_section){codec->widths[column], batch->count};
    sections[count++] = (struct frame_section){codec->bits, (codec->bit_count + 7) / 8};
    return count;
}

/* Where the decoder is in the widths and in the packed bits. */
struct packed {
    const uint8_t *widths, *bits;
    size_t size, position;
    bool bad;
};

/* Past the end it reads the padding, and the caller finds the position wrong. */
static void unpack(struct packed *packed, uint64_t *numbers, size_t count)
{
    const uint8_t *widths = packed->widths, *bits = packed->bits;
    size_t position = packed->position, size = packed->size;
    uint64_t tops[65] = {0}, masks[65] = {0};

    for (unsigned width = 1; width <= 64; width++) {
        tops[width] = UINT64_C(1) << (width - 1);
        masks[width] = tops[width] - 1;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint8_t *at = bits + MIN(position / 8, size);
        unsigned shift = position % 8, width = widths[i];
        uint64_t word = load_le64(at) >> shift;

        /* Real numbers are never so wide, so this branch is always foreseen. */
        if (G_UNLIKELY(width > 57)) {
            word |= (uint64_t)at[8] << 1 << (63 - shift);
            packed->bad |= width > 64;
            width = MIN(width, 64);
        }
        numbers[i] = (word & masks[width]) | tops[width];
        position += packed_bits(width);
    }
    packed->widths += count;
    packed->position = position;
}

static bool take_columns(struct cursor *in, uint64_t *who, struct batch *batch)
{
    unsigned further = batch->version > 1 ? WAIT_COLUMNS : 0;
    struct packed packed = {.widths = take_bytes(in, (2 + batch->events + further) * batch->count)};

    if (in->bad)
        return false;
    packed.bits = in->next;
    packed.size = in->end - in->next;
    unpack(&packed, who, batch->count);
    unpack(&packed, batch->duration_ns, batch->count);
    for (unsigned event = 0; event < batch->events; event++)
        unpack(&packed, batch->counts[event], batch->count);
    if (further && !batch->with_waits)
        return !packed.bad && packed.position <= packed.size * 8;
    if (further) {
        unpack(&packed, batch->waits, batch->count);
        unpack(&packed, batch->tags, batch->count);
    }
    return !packed.bad && (packed.position + 7) / 8 == packed.size;
}

static void take_stretches(struct cursor *in, struct batch *batch)
{
    uint64_t start_ns = 0;

    batch->count = 0;
    batch->stretch_count = take_number(in, MAX_BATCH_SLICES);
    for (struct stretch *stretch = batch->stretches;
         stretch < batch->stretches + batch->stretch_count; stretch++) {
        stretch->cpu = take_number(in, MAX_RECORDED_CPUS - 1);
        stretch->count = take_number(in, MAX_BATCH_SLICES - batch->count);
        stretch->lost = take_number(in, UINT64_MAX);
        stretch->start_ns = start_ns += unzigzag(take_number(in, UINT64_MAX));
        batch->count += stretch->count;
    }
}

static bool take_flags(struct cursor *in, struct batch *batch)
{
    const uint8_t *flags = take_bytes(in, batch->count);
    unsigned unused = batch->version > 1 ? 0 : SLICE_PICK_HIGH;
    bool bad = !flags;

    for (size_t i = 0; flags && i < batch->count; i++) {
        batch->flags[i] = flags[i];
        bad |= (flags_end(flags[i]) > XEN_XCMISS_END_RUNNING) | !!(flags[i] & unused);
        if (flags[i] & SLICE_MIGRATED)
            batch->from_cpu[i] = take_number(in, XEN_XCMISS_NO_CPU - 1);
    }
    return !bad;
}

static bool restore_who(const uint64_t *residuals, enum predictor predictor, size_t vcpus,
                        struct batch *batch)
{
    uint64_t who = 0, highest = 0;

    for (size_t i = 0; i < batch->count; i++) {
        who = predictor == PREDICT_SAME ? who + unzigzag(residuals[i]) : residuals[i];
        highest = MAX(highest, who);
        batch->who[i] = who;
    }
    return !batch->count || highest < vcpus;
}

static uint64_t restore(uint64_t residual, enum predictor predictor, uint64_t last, uint64_t scale)
{
    if (predictor == PREDICT_NOTHING)
        return residual;
    return (predictor == PREDICT_SAME ? last : scaled(last, scale)) + unzigzag(residual);
}

/* Slice by slice, so that a vCPU's last slice is fetched once. */
static void restore_slices(struct batch_codec *codec, const enum predictor *predictors,
                           struct batch *batch)
{
    unsigned events = batch->events;
    bool with_scale = false;

    for (unsigned event = 0; event < events; event++)
        with_scale |= predictors[2 + event] == PREDICT_SCALED;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        struct last_slice *last = &codec->last[batch->who[i]];
        uint64_t duration_ns = restore(batch->duration_ns[i], predictors[1], last->duration_ns, 0);
        uint64_t scale = with_scale ? scale_of(duration_ns, last->duration_ns) : 0;

        __builtin_prefetch(&codec->last[batch->who[MIN(i + PREFETCH_DISTANCE, count - 1)]]);
        last->duration_ns = batch->duration_ns[i] = duration_ns;
#pragma GCC unroll 8
        for (unsigned event = 0; event < MAX_EVENTS; event++)
            if (event < events)
                last->counts[event] = batch->counts[event][i] = restore(
                    batch->counts[event][i], predictors[2 + event], last->counts[event], scale);
    }
}

bool batch_decode(struct batch_codec *codec, struct cursor *content, size_t vcpus,
                  struct batch *batch)
{
    enum predictor predictors[MAX_COLUMNS] = {0};
    uint64_t *who = codec->who;

    make_room(codec, vcpus);
    take_stretches(content, batch);
    for (unsigned i = 0; i < 2 + batch->events; i++)
        predictors[i] = take_number(content, i < 2 ? PREDICT_SAME : PREDICT_SCALED);
    if (!take_flags(content, batch) || !take_columns(content, who, batch) ||
        !restore_who(who, predictors[0], vcpus, batch))
        return false;
    restore_slices(codec, predictors, batch);
    return true;
}

void batch_next_slice(const struct batch *batch, size_t at, const struct vcpu_id *ids,
                      struct slice *slice)
{
    slice->start_ns = slice->end_ns;
    slice->end_ns += batch->duration_ns[at];
    slice->serial = ids[batch->who[at]].serial;
    slice->vcpu = ids[batch->who[at]].vcpu;
    slice->from_cpu = batch->flags[at] & SLICE_MIGRATED ? batch->from_cpu[at] : XEN_XCMISS_NO_CPU;
    slice->end = flags_end(batch->flags[at]);
    slice->pick = flags_pick(batch->flags[at]);
    slice->wait_ns = batch_wait_ns(batch, at);
    slice->woken = batch_woken(batch, at);
    slice->tag = batch->tags[at];
    for (unsigned event = 0; event < batch->events; event++)
        slice->counts[event] = batch->counts[event][at];
}
