/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/chunk.h"

#include <string.h>

#include "base/fail.h"
#include "recording/format.h"

void chunk_init(struct chunk *chunk)
{
    *chunk = (struct chunk){
        .changes = json_object(),
        .losses = g_array_new(FALSE, FALSE, sizeof(struct loss)),
        .vcpus = g_array_new(FALSE, FALSE, sizeof(struct vcpu_id)),
    };
    usage_init(&chunk->usage);
}

void chunk_reset(struct chunk *chunk)
{
    chunk->batches = chunk->slices = 0;
    json_object_clear(chunk->changes);
    g_array_set_size(chunk->losses, 0);
    g_array_set_size(chunk->vcpus, 0);
    usage_reset(&chunk->usage);
}

void chunk_free(struct chunk *chunk)
{
    json_decref(chunk->changes);
    g_array_unref(chunk->losses);
    g_array_unref(chunk->vcpus);
    usage_free(&chunk->usage);
}

enum {
    /* Version 1 has the quantities before this one, and the counts. */
    FIRST_QUANTITY_OF_2 = QUANTITY_CAPPED_NS,
    HAS_WAITS = 1,
    HAS_ENTITLEMENTS = 2,
};

static void put_waits(GByteArray *out, const struct waits *waits, const GArray *buckets)
{
    unsigned next = 0;

    for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++) {
        put_number(out, waits->sum_ns[kind]);
        put_number(out, waits->max_ns[kind]);
    }
    put_number(out, waits->unfinished_ns << 1 | waits->unfinished_woken);
    put_number(out, waits->bucket_count);
    for (unsigned i = 0; i < waits->bucket_count; i++) {
        const struct wait_bucket *bucket =
            &g_array_index(buckets, struct wait_bucket, waits->first_bucket + i);

        put_number(out, bucket->number - next);
        put_number(out, bucket->counts[ALL_WAITS] - bucket->counts[WAKEUP_WAITS]);
        put_number(out, bucket->counts[WAKEUP_WAITS]);
        next = bucket->number + 1;
    }
}

static void put_totals(GByteArray *out, const struct usage *usage, unsigned events)
{
    uint32_t serial = 0;

    put_number(out, usage->has_waits * HAS_WAITS | usage->has_entitlements * HAS_ENTITLEMENTS);
    put_number(out, usage->vcpus->len);
    array_foreach (const struct vcpu_usage, row, usage->vcpus) {
        put_number(out, row->serial - serial);
        put_number(out, row->vcpu);
        for (enum quantity q = 0; q < QUANTITY_FIRST_EVENT + events; q++)
            put_number(out, TALLY_AT(&row->tally, q));
        if (usage->has_waits)
            put_waits(out, &row->waits, usage->buckets);
        serial = row->serial;
    }
}

int chunk_encode(const struct chunk *chunk, unsigned events, GByteArray *out)
{
    g_autofree char *changes =
        json_object_size(chunk->changes) ? json_dumps(chunk->changes, JSON_COMPACT) : NULL;
    size_t changes_size = changes ? strlen(changes) : 0;

    if (changes_size > MAX_CHUNK_JSON || chunk->usage.vcpus->len > MAX_CHUNK_VCPUS ||
        chunk->usage.buckets->len > MAX_CHUNK_BUCKETS)
        return fail("this host has too many vCPUs for a recording: use 'xcmiss stat'");
    put_number(out, chunk->usage.elapsed_ns);
    put_number(out, chunk->batches);
    put_number(out, chunk->slices);
    put_number(out, changes_size);
    g_byte_array_append(out, (const uint8_t *)changes, changes_size);

    put_number(out, chunk->losses->len);
    for (guint i = 0; i < chunk->losses->len; i++) {
        put_number(out, g_array_index(chunk->losses, struct loss, i).cpu);
        put_number(out, g_array_index(chunk->losses, struct loss, i).records);
    }
    put_number(out, chunk->vcpus->len);
    for (guint i = 0; i < chunk->vcpus->len; i++) {
        put_number(out, g_array_index(chunk->vcpus, struct vcpu_id, i).serial);
        put_number(out, g_array_index(chunk->vcpus, struct vcpu_id, i).vcpu);
    }
    put_totals(out, &chunk->usage, events);
    return 0;
}

bool chunk_decode_head(struct chunk *chunk, struct cursor *in)
{
    chunk_reset(chunk);
    chunk->usage.elapsed_ns = take_number(in, MAX_RECORDED_NS);
    chunk->batches = take_number(in, MAX_CHUNK_SLICES);
    chunk->slices = take_number(in, MAX_CHUNK_SLICES);

    size_t size = take_number(in, MAX_CHUNK_JSON);
    const uint8_t *text = take_bytes(in, size);

    if (in->bad || !size)
        return !in->bad;

    json_auto_t *changes = json_loadb((const char *)text, size, 0, NULL);

    return !json_object_update(chunk->changes, changes);
}

static void take_waits(struct cursor *in, struct waits *waits, GArray *buckets)
{
    for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++) {
        waits->sum_ns[kind] = take_number(in, UINT64_MAX);
        waits->max_ns[kind] = take_number(in, MAX_RECORDED_NS);
    }

    uint64_t unfinished = take_number(in, MAX_RECORDED_NS);
    unsigned next = 0, left = take_number(in, MIN(WAIT_BUCKETS, MAX_CHUNK_BUCKETS - buckets->len));

    waits->unfinished_ns = unfinished >> 1;
    waits->unfinished_woken = unfinished & 1;
    for (; left && !in->bad; left--) {
        struct wait_bucket bucket = {.number = next + take_number(in, WAIT_BUCKETS)};
        uint64_t others = take_number(in, UINT32_MAX);

        bucket.counts[WAKEUP_WAITS] = take_number(in, UINT32_MAX);
        bucket.counts[ALL_WAITS] = others + bucket.counts[WAKEUP_WAITS];
        in->bad |= bucket.number > wait_bucket_of(MAX_RECORDED_NS);
        next = bucket.number + 1;
        waits_append(waits, buckets, bucket);
    }
}

static void take_totals(struct cursor *in, struct usage *usage, unsigned events, unsigned version)
{
    unsigned has = version > 1 ? take_number(in, HAS_WAITS | HAS_ENTITLEMENTS) : 0;
    GArray *vcpus = usage->vcpus;
    uint32_t serial = 0;

    usage->has_waits = has & HAS_WAITS;
    usage->has_entitlements = has & HAS_ENTITLEMENTS;

    for (size_t left = take_number(in, MAX_CHUNK_VCPUS); left && !in->bad; left--) {
        uint32_t step = take_number(in, UINT32_MAX - serial);
        struct vcpu_usage row = {.serial = serial += step, .vcpu = take_number(in, UINT16_MAX)};

        if (!step && vcpus->len &&
            row.vcpu <= g_array_index(vcpus, struct vcpu_usage, vcpus->len - 1).vcpu)
            in->bad = true;
        for (enum quantity q = 0; q < QUANTITY_FIRST_EVENT + events; q++)
            if (version > 1 || q < (int)FIRST_QUANTITY_OF_2 || q >= QUANTITY_FIRST_EVENT)
                TALLY_AT(&row.tally, q) = take_number(in, UINT64_MAX);
        if (usage->has_waits)
            take_waits(in, &row.waits, usage->buckets);
        g_array_append_val(vcpus, row);
    }
}

bool chunk_decode_tables(struct chunk *chunk, unsigned events, unsigned version, struct cursor *in)
{
    for (size_t left = take_number(in, MAX_RECORDED_CPUS); left && !in->bad; left--) {
        struct loss loss = {.cpu = take_number(in, MAX_RECORDED_CPUS - 1)};

        loss.records = take_number(in, UINT64_MAX);
        g_array_append_val(chunk->losses, loss);
    }
    for (size_t left = take_number(in, MAX_CHUNK_VCPUS); left && !in->bad; left--) {
        struct vcpu_id id = {.serial = take_number(in, UINT32_MAX)};

        id.vcpu = take_number(in, UINT16_MAX);
        g_array_append_val(chunk->vcpus, id);
    }
    take_totals(in, &chunk->usage, events, version);
    return !in->bad && in->next == in->end;
}
