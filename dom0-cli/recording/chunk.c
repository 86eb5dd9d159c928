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

static void put_totals(GByteArray *out, const GArray *vcpus, unsigned events)
{
    uint32_t serial = 0;

    put_number(out, vcpus->len);
    array_foreach (const struct vcpu_usage, row, vcpus) {
        put_number(out, row->serial - serial);
        put_number(out, row->vcpu);
        for (enum quantity q = 0; q < QUANTITY_FIRST_EVENT + events; q++)
            put_number(out, TALLY_AT(&row->tally, q));
        serial = row->serial;
    }
}

int chunk_encode(const struct chunk *chunk, unsigned events, GByteArray *out)
{
    g_autofree char *changes =
        json_object_size(chunk->changes) ? json_dumps(chunk->changes, JSON_COMPACT) : NULL;
    size_t changes_size = changes ? strlen(changes) : 0;

    if (changes_size > MAX_CHUNK_JSON || chunk->usage.vcpus->len > MAX_CHUNK_VCPUS)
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
    put_totals(out, chunk->usage.vcpus, events);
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

static void take_totals(struct cursor *in, GArray *vcpus, unsigned events)
{
    uint32_t serial = 0;

    for (size_t left = take_number(in, MAX_CHUNK_VCPUS); left && !in->bad; left--) {
        uint32_t step = take_number(in, UINT32_MAX - serial);
        struct vcpu_usage row = {serial += step, take_number(in, UINT16_MAX), {0}};

        if (!step && vcpus->len &&
            row.vcpu <= g_array_index(vcpus, struct vcpu_usage, vcpus->len - 1).vcpu)
            in->bad = true;
        for (enum quantity q = 0; q < QUANTITY_FIRST_EVENT + events; q++)
            TALLY_AT(&row.tally, q) = take_number(in, UINT64_MAX);
        g_array_append_val(vcpus, row);
    }
}

bool chunk_decode_tables(struct chunk *chunk, unsigned events, struct cursor *in)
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
    take_totals(in, chunk->usage.vcpus, events);
    return !in->bad && in->next == in->end;
}
