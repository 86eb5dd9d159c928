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
    chunk_set_host(chunk, NULL);
    g_array_set_size(chunk->losses, 0);
    g_array_set_size(chunk->vcpus, 0);
    usage_reset(&chunk->usage);
}

void chunk_free(struct chunk *chunk)
{
    json_decref(chunk->changes);
    json_decref(chunk->host);
    g_array_unref(chunk->losses);
    g_array_unref(chunk->vcpus);
    usage_free(&chunk->usage);
}

void chunk_set_host(struct chunk *chunk, json_t *host)
{
    json_decref(chunk->host);
    chunk->host = host;
    if (!host)
        chunk->host_change = HOST_UNCHANGED;
    else
        chunk->host_change = json_object_get(host, "domains") ? HOST_NEW_WHOLE : HOST_NEW_TOPOLOGY;
}

enum {
    /* Version 1 has the quantities before this one, and the counts. */
    FIRST_QUANTITY_OF_2 = QUANTITY_CAPPED_NS,
    HAS_WAITS = 1,
    HAS_ENTITLEMENTS = 2,
    /* Who, the tally, the sums and maxima, the unfinished wait, and the histogram. */
    MAX_ROW_NUMBERS = 2 + QUANTITY_COUNT + 2 * WAIT_KINDS + 2 + 3 * WAIT_BUCKETS
};

static uint8_t *write_waits(uint8_t *at, const struct waits *waits, const GArray *buckets)
{
    unsigned next = 0;

    for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++) {
        at = write_number(at, waits->sum_ns[kind]);
        at = write_number(at, waits->max_ns[kind]);
    }
    at = write_number(at, waits->unfinished_ns << 1 | waits->unfinished_woken);
    at = write_number(at, waits->bucket_count);
    for (unsigned i = 0; i < waits->bucket_count; i++) {
        const struct wait_bucket *bucket =
            &g_array_index(buckets, struct wait_bucket, waits->first_bucket + i);

        at = write_number(at, bucket->number - next);
        at = write_number(at, bucket->counts[ALL_WAITS] - bucket->counts[WAKEUP_WAITS]);
        at = write_number(at, bucket->counts[WAKEUP_WAITS]);
        next = bucket->number + 1;
    }
    return at;
}

static void put_totals(GByteArray *out, const struct usage *usage, unsigned events)
{
    uint8_t bytes[MAX_ROW_NUMBERS * MAX_NUMBER_SIZE];
    uint32_t serial = 0;

    put_number(out, usage->has_waits * HAS_WAITS | usage->has_entitlements * HAS_ENTITLEMENTS);
    put_number(out, usage->vcpus->len);
    array_foreach (const struct vcpu_usage, row, usage->vcpus) {
        uint8_t *at = write_number(bytes, row->serial - serial);

        at = write_number(at, row->vcpu);
        for (enum quantity q = 0; q < QUANTITY_FIRST_EVENT + events; q++)
            at = write_number(at, TALLY_AT(&row->tally, q));
        if (usage->has_waits)
            at = write_waits(at, &row->waits, usage->buckets);
        g_byte_array_append(out, bytes, at - bytes);
        serial = row->serial;
    }
}

/* False if it is too large. */
static bool put_object(GByteArray *out, const json_t *object)
{
    g_autofree char *text = json_object_size(object) ? json_dumps(object, JSON_COMPACT) : NULL;
    size_t size = text ? strlen(text) : 0;

    put_number(out, size);
    g_byte_array_append(out, (const uint8_t *)text, size);
    return size <= MAX_CHUNK_JSON;
}

static void put_tables(GByteArray *out, const struct chunk *chunk, unsigned events)
{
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
}

int chunk_encode(const struct chunk *chunk, unsigned events, GByteArray *head, GByteArray *tables)
{
    put_number(head, chunk->usage.elapsed_ns);
    put_number(head, chunk->batches);
    put_number(head, chunk->slices);
    put_number(head, chunk->host_change);
    if (!put_object(head, chunk->changes) || !put_object(tables, chunk->host) ||
        chunk->usage.vcpus->len > MAX_CHUNK_VCPUS || chunk->usage.buckets->len > MAX_CHUNK_BUCKETS)
        return fail("this host has too many vCPUs for a recording: use 'xcmiss stat'");
    put_tables(tables, chunk, events);
    return 0;
}

/* NULL if there is none, or it is malformed. */
static json_t *take_object(struct cursor *in)
{
    size_t size = take_number(in, MAX_CHUNK_JSON);
    const uint8_t *text = take_bytes(in, size);

    if (in->bad || !size)
        return NULL;

    json_auto_t *object = json_loadb((const char *)text, size, 0, NULL);

    in->bad = !json_is_object(object);
    return in->bad ? NULL : json_incref(object);
}

bool chunk_decode_head(struct chunk *chunk, unsigned version, struct cursor *in)
{
    chunk_reset(chunk);
    chunk->usage.elapsed_ns = take_number(in, MAX_RECORDED_NS);
    chunk->batches = take_number(in, MAX_CHUNK_SLICES);
    chunk->slices = take_number(in, MAX_CHUNK_SLICES);
    if (version > 1)
        chunk->host_change = take_number(in, HOST_CHANGES - 1);

    json_auto_t *changes = take_object(in);
    json_t *host = json_object_get(changes, "host");

    json_object_update(chunk->changes, changes);
    if (version == 1 && json_is_object(host))
        chunk_set_host(chunk, json_incref(host));
    return !in->bad && (version == 1 || in->next == in->end);
}

static void take_waits(struct cursor *in, struct waits *waits, GArray *buckets)
{
    for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++) {
        waits->sum_ns[kind] = take_number(in, UINT64_MAX);
        waits->max_ns[kind] = take_number(in, MAX_RECORDED_NS);
    }

    uint64_t unfinished = take_number(in, MAX_RECORDED_NS);
    unsigned count = take_number(in, MIN(WAIT_BUCKETS, MAX_CHUNK_BUCKETS - buckets->len));
    unsigned next = 0;

    waits->unfinished_ns = unfinished >> 1;
    waits->unfinished_woken = unfinished & 1;
    waits->first_bucket = buckets->len;
    waits->bucket_count = count;
    g_array_set_size(buckets, buckets->len + count);
    for (unsigned i = 0; i < count; i++) {
        unsigned number = next + take_number(in, WAIT_BUCKETS);
        uint64_t others = take_number(in, UINT32_MAX);
        uint64_t wakeups = take_number(in, UINT32_MAX);

        g_array_index(buckets, struct wait_bucket, waits->first_bucket + i) = (struct wait_bucket){
            number, {[ALL_WAITS] = others + wakeups, [WAKEUP_WAITS] = wakeups}};
        next = number + 1;
    }
    in->bad |= next > wait_bucket_of(MAX_RECORDED_NS) + 1;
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
    enum host_change announced = chunk->host_change;

    if (version > 1)
        chunk_set_host(chunk, take_object(in));
    in->bad |= chunk->host_change != announced;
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
