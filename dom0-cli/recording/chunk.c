/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/chunk.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "base/json.h"
#include "base/units.h"
#include "recording/format.h"

void chunk_init(struct chunk *chunk)
{
    *chunk = (struct chunk){
        .news = json_object(),
        .losses = g_array_new(FALSE, FALSE, sizeof(struct loss)),
        .vcpus = g_array_new(FALSE, FALSE, sizeof(struct vcpu_id)),
    };
    usage_init(&chunk->usage);
}

void chunk_reset(struct chunk *chunk)
{
    chunk->batches = chunk->slices = 0;
    json_object_clear(chunk->news);
    g_array_set_size(chunk->losses, 0);
    g_array_set_size(chunk->vcpus, 0);
    usage_reset(&chunk->usage);
}

void chunk_free(struct chunk *chunk)
{
    json_decref(chunk->news);
    g_array_unref(chunk->losses);
    g_array_unref(chunk->vcpus);
    usage_free(&chunk->usage);
}

static void put_totals(GByteArray *out, const GArray *vcpus, unsigned events)
{
    uint32_t serial = 0;

    put_number(out, vcpus->len);
    for (guint i = 0; i < vcpus->len; i++) {
        const struct vcpu_usage *row = &g_array_index(vcpus, struct vcpu_usage, i);

        put_number(out, row->serial - serial);
        put_number(out, row->vcpu);
        put_number(out, row->tally.cpu_ns);
        put_number(out, row->tally.wait_ns);
        put_number(out, row->tally.switches);
        put_number(out, row->tally.migrations);
        for (unsigned event = 0; event < events; event++)
            put_number(out, row->tally.counts[event]);
        serial = row->serial;
    }
}

int chunk_encode(const struct chunk *chunk, unsigned events, GByteArray *out)
{
    g_autofree char *news =
        json_object_size(chunk->news) ? json_dumps(chunk->news, JSON_COMPACT) : NULL;
    size_t news_size = news ? strlen(news) : 0;

    if (news_size > MAX_CHUNK_JSON || chunk->usage.vcpus->len > MAX_CHUNK_VCPUS)
        return fail("this host has too many vCPUs for a recording: use 'xcmiss stat'");
    put_number(out, chunk->usage.elapsed_ns);
    put_number(out, chunk->batches);
    put_number(out, chunk->slices);
    put_number(out, news_size);
    g_byte_array_append(out, (const uint8_t *)news, news_size);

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

    json_auto_t *news = json_loadb((const char *)text, size, 0, NULL);

    return !json_object_update(chunk->news, news);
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
        row.tally.cpu_ns = take_number(in, UINT64_MAX);
        row.tally.wait_ns = take_number(in, UINT64_MAX);
        row.tally.switches = take_number(in, UINT64_MAX);
        row.tally.migrations = take_number(in, UINT64_MAX);
        for (unsigned event = 0; event < events; event++)
            row.tally.counts[event] = take_number(in, UINT64_MAX);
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

static int compare_losses(const void *left, const void *right)
{
    const struct loss *a = left, *b = right;

    return (a->records < b->records) - (a->records > b->records);
}

char *describe_losses(const GArray *lost_by_cpu)
{
    enum {
        MOST_NAMED = 8
    };
    g_autoptr(GArray) losses = g_array_new(FALSE, FALSE, sizeof(struct loss));
    GString *text = g_string_new("");

    for (guint cpu = 0; cpu < lost_by_cpu->len; cpu++) {
        struct loss loss = {cpu, g_array_index(lost_by_cpu, uint64_t, cpu)};

        if (loss.records)
            g_array_append_val(losses, loss);
    }
    g_array_sort(losses, compare_losses);
    for (guint i = 0; i < MIN(losses->len, MOST_NAMED); i++) {
        const struct loss *loss = &g_array_index(losses, struct loss, i);

        g_string_append_printf(text, "%sCPU %u: %s", i ? "; " : "", loss->cpu,
                               show_count(loss->records).text);
    }
    if (losses->len > MOST_NAMED)
        g_string_append_printf(text, "; and %u more, which 'report --by cpu' lists",
                               losses->len - MOST_NAMED);
    return g_string_free(text, FALSE);
}

json_t *events_to_json(const struct event_set *events)
{
    json_t *list = json_array();

    for (const struct event *event = events->events; event < events->events + events->count;
         event++)
        json_array_append_new(list, json_pack("{ss ss? s[oo]}", "name", event->name, "portable",
                                              event->portable, "select",
                                              json_sprintf("0x%" PRIx64, event->select[0]),
                                              json_sprintf("0x%" PRIx64, event->select[1])));
    return list;
}

bool events_from_json(json_t *list, struct event_set *events)
{
    enum {
        MAX_EVENT_NAME = 1024
    };

    *events = (struct event_set){.count = MIN(json_array_size(list), MAX_EVENTS)};
    for (unsigned i = 0; i < events->count; i++) {
        json_t *object = json_array_get(list, i);
        const char *name, *selects[2];

        if (json_unpack(object, "{ss s[ss]}", "name", &name, "select", &selects[0], &selects[1]) ||
            strlen(name) > MAX_EVENT_NAME)
            return false;
        events->events[i] = (struct event){
            .name = g_intern_string(name),
            .portable = g_intern_string(text_at(object, "portable")),
            .select = {strtoull(selects[0], NULL, 16), strtoull(selects[1], NULL, 16)},
        };
    }
    return events->count && events->count == json_array_size(list);
}

json_t *domain_to_json(const struct domain *domain)
{
    return json_pack("{sI si ss ss}", "serial", (json_int_t)domain->serial, "id", domain->id,
                     "uuid", show_uuid(domain->uuid).text, "name", domain->name);
}

bool domain_from_json(json_t *object, struct domain *domain)
{
    json_int_t serial, id;
    const char *uuid;

    if (json_unpack(object, "{sI sI ss ss}", "serial", &serial, "id", &id, "uuid", &uuid, "name",
                    &domain->name) ||
        serial <= IDLE_SERIAL || serial > UINT32_MAX || id < 0 || id > UINT16_MAX ||
        !g_uuid_string_is_valid(uuid))
        return false;
    domain->serial = serial;
    domain->id = id;
    for (unsigned i = 0; i < sizeof(domain->uuid); i++, uuid += 2) {
        uuid += *uuid == '-';
        domain->uuid[i] = g_ascii_xdigit_value(uuid[0]) * 16 + g_ascii_xdigit_value(uuid[1]);
    }
    return true;
}
