/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/writer.h"

#include <string.h>

#include "base/fail.h"
#include "base/units.h"
#include "recording/batch.h"
#include "recording/changes.h"
#include "recording/chunk.h"
#include "recording/interval.h"

enum {
    INDEX_BITS = 18, /* Twice MAX_CHUNK_VCPUS, so that probes stay short. */
    GUESSED_SLICE_BYTES = 24,
    /* Kept free under the size limit for a last, empty chunk that says why it is the last. */
    ENDING_BYTES = 128
};

struct cpu_count {
    uint64_t pending, pending_lost, lost;
};

struct index_entry {
    uint32_t serial;
    uint16_t vcpu;
    uint32_t position;
    uint32_t chunk; /* It is free in any other, so that no checkpoint has to clear the index. */
};

struct writer {
    struct output *output;
    uint64_t max_size;
    struct writer_progress progress;
    struct frame_place place;
    ZSTD_CCtx *compressor;

    /* What the file already tells. */
    GHashTable *domains;
    uint64_t name_bytes;
    json_t *topology;
    struct host *with_domains; /* The last description that was written with them. */

    struct chunk chunk;
    GByteArray *summary, *frames;
    struct batch_codec *codec;
    uint64_t stretch_end_ns;
    unsigned cpu_count;
    struct cpu_count cpus[MAX_RECORDED_CPUS];
    struct index_entry index[1 << INDEX_BITS]; /* Of chunk.vcpus, by open hashing. */
    struct batch batch;
};

/* MAX_CHUNK_VCPUS if the table is full. */
static inline uint32_t vcpu_index(struct writer *writer, const struct slice *slice)
{
    GArray *vcpus = writer->chunk.vcpus;
    uint64_t key = (uint64_t)slice->serial << 16 | slice->vcpu;
    size_t slot = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - INDEX_BITS);
    uint32_t chunk = writer->place.chunk; /* Not 0, which has no slices. */

    for (; writer->index[slot].chunk == chunk; slot = (slot + 1) % G_N_ELEMENTS(writer->index))
        if (writer->index[slot].serial == slice->serial && writer->index[slot].vcpu == slice->vcpu)
            return writer->index[slot].position;
    if (vcpus->len == MAX_CHUNK_VCPUS)
        return MAX_CHUNK_VCPUS;
    writer->index[slot] = (struct index_entry){slice->serial, slice->vcpu, vcpus->len, chunk};
    g_array_append_vals(vcpus, &(struct vcpu_id){slice->serial, slice->vcpu}, 1);
    return vcpus->len - 1;
}

static int close_batch(struct writer *writer)
{
    struct batch *batch = &writer->batch;
    struct frame_section sections[MAX_BATCH_SECTIONS];
    struct frame_place place = writer->place;

    if (!batch->stretch_count)
        return 0;

    size_t count = batch_encode(writer->codec, batch, writer->chunk.vcpus->len, sections);

    batch->count = batch->stretch_count = 0;
    place.part = FIRST_BATCH_FRAME + writer->chunk.batches++;
    return frame_append(writer->frames, writer->compressor, place, sections, count);
}

static int open_stretch(struct writer *writer, unsigned cpu, uint64_t lost, uint64_t start_ns)
{
    struct batch *batch = &writer->batch;

    if ((batch->count == MAX_BATCH_SLICES || batch->stretch_count == MAX_BATCH_SLICES) &&
        close_batch(writer) < 0)
        return -1;
    batch->stretches[batch->stretch_count++] = (struct stretch){cpu, 0, lost, start_ns};
    writer->stretch_end_ns = start_ns;
    writer->cpus[cpu].pending_lost += lost;
    return 0;
}

static bool continues_stretch(const struct writer *writer, unsigned cpu, const struct slice *slice)
{
    const struct batch *batch = &writer->batch;

    return batch->stretch_count && batch->count < MAX_BATCH_SLICES &&
           batch->stretches[batch->stretch_count - 1].cpu == cpu &&
           writer->stretch_end_ns == slice->start_ns;
}

static void store_slice(struct batch *batch, size_t at, const struct slice *slice, unsigned events)
{
    batch->from_cpu[at] = slice->from_cpu;
    batch->waits[at] = slice->wait_ns << 1 | slice->woken;
    batch->tags[at] = slice->tag;
#pragma GCC unroll 8
    for (unsigned event = 0; event < MAX_EVENTS; event++) {
        if (event == events)
            break;
        batch->counts[event][at] = slice->counts[event];
    }
    batch->flags[at] = slice->end | pick_flags(slice->pick) |
                       (slice->from_cpu == XEN_XCMISS_NO_CPU ? 0 : SLICE_MIGRATED);
}

/* Adds slices to the last stretch for as long as they follow on and fit. Returns how many. */
static size_t extend_stretch(struct writer *writer, const struct slice *slices, size_t count)
{
    struct batch *batch = &writer->batch;
    size_t room = MIN(MAX_BATCH_SLICES - batch->count, MAX_CHUNK_SLICES - writer->chunk.slices);
    const struct slice *slice = slices, *end = slices + MIN(count, room);
    uint64_t now_ns = writer->stretch_end_ns;
    unsigned events = batch->events;

    for (size_t at = batch->count; slice < end && slice->start_ns == now_ns; slice++, at++) {
        uint32_t who = vcpu_index(writer, slice);

        if (who == MAX_CHUNK_VCPUS)
            break;
        now_ns = MAX(slice->end_ns, now_ns);
        batch->who[at] = who;
        batch->duration_ns[at] = now_ns - slice->start_ns;
        store_slice(batch, at, slice, events);
    }
    count = slice - slices;
    batch->count += count;
    batch->stretches[batch->stretch_count - 1].count += count;
    writer->chunk.slices += count;
    writer->stretch_end_ns = now_ns;
    return count;
}

int writer_add(void *context, unsigned cpu, uint64_t lost, const struct slice *slices, size_t count)
{
    struct writer *writer = context;

    if (cpu >= MAX_RECORDED_CPUS)
        return fail("a recording holds at most %d CPUs", MAX_RECORDED_CPUS);
    writer->cpu_count = MAX(writer->cpu_count, cpu + 1);
    for (size_t done = 0; done < count;) {
        const struct slice *next = &slices[done];

        if (writer->chunk.slices == MAX_CHUNK_SLICES ||
            vcpu_index(writer, next) == MAX_CHUNK_VCPUS) {
            lost++;
            done++;
            continue;
        }
        if ((lost || !continues_stretch(writer, cpu, next)) &&
            open_stretch(writer, cpu, lost, next->start_ns) < 0)
            return -1;

        size_t added = extend_stretch(writer, next, count - done);

        writer->cpus[cpu].pending += added;
        done += added;
        lost = 0;
    }
    writer->progress.pending_slices = writer->chunk.slices;
    writer->progress.pending_bytes =
        writer->frames->len + writer->batch.count * GUESSED_SLICE_BYTES;
    return lost ? open_stretch(writer, cpu, lost, writer->stretch_end_ns) : 0;
}

static void drop_slices(struct writer *writer)
{
    for (unsigned cpu = 0; cpu < writer->cpu_count; cpu++) {
        writer->cpus[cpu].pending_lost += writer->cpus[cpu].pending;
        writer->cpus[cpu].pending = 0;
    }
    writer->chunk.batches = writer->chunk.slices = 0;
    g_array_set_size(writer->chunk.vcpus, 0);
    g_byte_array_set_size(writer->frames, 0);
}

static void start_chunk(struct writer *writer)
{
    chunk_reset(&writer->chunk);
    g_byte_array_set_size(writer->frames, 0);
    batch_codec_start_chunk(writer->codec);
    writer->batch.count = writer->batch.stretch_count = 0;
    writer->progress.pending_slices = writer->progress.pending_bytes = 0;
    for (unsigned cpu = 0; cpu < writer->cpu_count; cpu++)
        writer->cpus[cpu].pending = writer->cpus[cpu].pending_lost = 0;
}

static int add_to_summary(struct writer *writer, uint32_t part, const GByteArray *content)
{
    struct frame_place place = writer->place;

    place.part = part;
    return frame_append(writer->summary, writer->compressor, place,
                        &(struct frame_section){content->data, content->len}, 1);
}

/* The frames before the batches. */
static int build_summary(struct writer *writer)
{
    g_autoptr(GByteArray) head = g_byte_array_new();
    g_autoptr(GByteArray) tables = g_byte_array_new();

    g_array_set_size(writer->chunk.losses, 0);
    for (unsigned cpu = 0; cpu < writer->cpu_count; cpu++)
        if (writer->cpus[cpu].pending_lost)
            g_array_append_vals(writer->chunk.losses,
                                &(struct loss){cpu, writer->cpus[cpu].pending_lost}, 1);
    if (chunk_encode(&writer->chunk, writer->batch.events, head, tables) < 0)
        return -1;
    g_byte_array_set_size(writer->summary, 0);
    if (add_to_summary(writer, HEAD_FRAME, head) < 0)
        return -1;
    return add_to_summary(writer, TABLES_FRAME, tables);
}

static int write_bytes(struct writer *writer, const void *bytes, size_t size)
{
    if (size)
        fwrite(bytes, 1, size, writer->output->stream);
    writer->progress.bytes += size;
    if (!output_flush(writer->output))
        return 0;
    writer->progress.ended = true;
    return -1;
}

/* Returns 1 if the chunk was written, and 0 if it does not fit. */
static int write_chunk(struct writer *writer)
{
    struct writer_progress *progress = &writer->progress;
    bool last = json_object_get(writer->chunk.changes, "end");

    if (build_summary(writer) < 0)
        return -1;
    if (progress->bytes + writer->summary->len + writer->frames->len + (last ? 0 : ENDING_BYTES) >
        writer->max_size)
        return 0;
    if (write_bytes(writer, writer->summary->data, writer->summary->len) < 0)
        return -1;
    if (write_bytes(writer, writer->frames->data, writer->frames->len) < 0)
        return -1;
    for (unsigned cpu = 0; cpu < writer->cpu_count; cpu++) {
        writer->cpus[cpu].lost += writer->cpus[cpu].pending_lost;
        progress->lost += writer->cpus[cpu].pending_lost;
    }
    progress->elapsed_ns += writer->chunk.usage.elapsed_ns;
    progress->slices += writer->chunk.slices;
    progress->ended = last;
    writer->place.chunk++;
    start_chunk(writer);
    return 1;
}

static void set_end(struct writer *writer, const char *end)
{
    json_object_set_new(writer->chunk.changes, "end", json_string(end));
}

static int write_empty_ending(struct writer *writer, const char *end, const char *error)
{
    g_autofree char *valid = error ? g_utf8_make_valid(error, -1) : NULL;

    start_chunk(writer);
    set_end(writer, end);
    if (valid)
        json_object_set_new(writer->chunk.changes, "error", json_string(valid));

    int written = write_chunk(writer);

    writer->progress.ended = true;
    return MIN(written, 0);
}

static bool same_domain(const struct domain *a, const struct domain *b)
{
    return !strcmp(a->name, b->name) && a->names->len == b->names->len &&
           !memcmp(a->uuid, b->uuid, sizeof(a->uuid)) &&
           !memcmp(&a->share, &b->share, sizeof(a->share));
}

static int note_domains(struct writer *writer, GHashTable *domains)
{
    json_auto_t *changed = json_array();
    const struct domain *domain;
    GHashTableIter iterator;

    g_hash_table_iter_init(&iterator, domains);
    while (g_hash_table_iter_next(&iterator, NULL, (void **)&domain)) {
        const struct domain *known = domains_find(writer->domains, domain->serial);

        if (domain->serial == IDLE_SERIAL || (known && same_domain(known, domain)))
            continue;
        json_t *entry = domain_to_json(domain);

        writer->name_bytes += domain_from_json(entry, writer->domains);
        json_array_append_new(changed, entry);
    }
    if (g_hash_table_size(writer->domains) > MAX_RECORDED_DOMAINS ||
        writer->name_bytes > MAX_RECORDED_NAME_BYTES)
        return fail("the recording holds as many domains as it can: start another");
    if (json_array_size(changed))
        json_object_set(writer->chunk.changes, "domains", changed);
    return 0;
}

static bool domains_changed(const struct host *written, const struct host *host)
{
    if (!host->domains || host == written)
        return false;
    if (array_length(written->domains) != host->domains->len)
        return true;
    for (guint i = 0; i < host->domains->len; i++)
        if (g_array_index(written->domains, struct host_domain, i).id !=
            g_array_index(host->domains, struct host_domain, i).id)
            return true;

    g_autoptr(GPtrArray) names = host_reconfigured(written, host);

    return names->len;
}

static void note_host(struct writer *writer, const struct host *host, bool whole)
{
    json_t *topology = host_to_json(host, HOST_TOPOLOGY);

    if (whole || domains_changed(writer->with_domains, host)) {
        chunk_set_host(&writer->chunk, host_to_json(host, HOST_WHOLE));
        host_unref(writer->with_domains);
        writer->with_domains = host_ref((struct host *)host);
    } else if (!json_equal(topology, writer->topology)) {
        chunk_set_host(&writer->chunk, json_incref(topology));
    }
    json_decref(writer->topology);
    writer->topology = topology;
}

int writer_checkpoint(struct writer *writer, const struct checkpoint *checkpoint)
{
    if (close_batch(writer) < 0)
        return -1;
    if (note_domains(writer, checkpoint->domains) < 0)
        return -1;
    note_host(writer, checkpoint->host, checkpoint->end);
    if (checkpoint->end)
        set_end(writer, checkpoint->end);
    if (checkpoint->signal)
        json_object_set_new(writer->chunk.changes, "signal", json_integer(checkpoint->signal));
    usage_add(&writer->chunk.usage, checkpoint->usage);

    int written = write_chunk(writer);

    if (!written) {
        drop_slices(writer);
        set_end(writer, checkpoint->end ?: ENDED_AT_MAX_SIZE);
        written = write_chunk(writer);
    }
    return written ? MIN(written, 0) : write_empty_ending(writer, ENDED_AT_MAX_SIZE, NULL);
}

int writer_abandon(struct writer *writer, const char *error)
{
    return writer->progress.ended ? 0 : write_empty_ending(writer, ENDED_BY_ERROR, error);
}

static int write_start(struct writer *writer, const struct event_set *events,
                       const struct host *host)
{
    const uint32_t version = GUINT32_TO_LE(FORMAT_VERSION);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *started = g_date_time_format_iso8601(now);

    json_object_update_new(writer->chunk.changes,
                           json_pack("{ss ss so}", "writer", "xcmiss " XCMISS_VERSION, "started",
                                     started, "events", events_to_json(events)));
    note_host(writer, host, true);
    if (build_summary(writer) < 0)
        return -1;

    uint64_t needed = 4 * (FILE_HEADER_SIZE + writer->summary->len + ENDING_BYTES);

    if (writer->max_size < needed)
        return fail_usage("--max-size is too small: this host needs %s bytes or more",
                          show_count(needed).text);
    if (write_bytes(writer, RECORDING_MAGIC, MAGIC_SIZE) < 0)
        return -1;
    if (write_bytes(writer, &version, sizeof(version)) < 0)
        return -1;
    return write_chunk(writer);
}

struct writer *writer_open(struct output *output, const struct event_set *events,
                           const struct host *host, uint64_t max_size)
{
    struct writer *writer = g_new0(struct writer, 1);

    writer->output = output;
    writer->max_size = max_size;
    writer->place.recording = g_random_int();
    writer->compressor = frame_compressor();
    writer->domains = domains_new();
    writer->summary = g_byte_array_new();
    writer->frames = g_byte_array_new();
    writer->codec = batch_codec_new();
    writer->batch.events = events->count;
    chunk_init(&writer->chunk);
    if (write_start(writer, events, host) < 0)
        g_clear_pointer(&writer, writer_free);
    return writer;
}

void writer_free(struct writer *writer)
{
    if (!writer)
        return;
    ZSTD_freeCCtx(writer->compressor);
    g_hash_table_unref(writer->domains);
    json_decref(writer->topology);
    host_unref(writer->with_domains);
    g_byte_array_unref(writer->summary);
    g_byte_array_unref(writer->frames);
    batch_codec_free(writer->codec);
    chunk_free(&writer->chunk);
    g_free(writer);
}

const struct writer_progress *writer_progress(const struct writer *writer)
{
    return &writer->progress;
}

char *writer_describe_losses(const struct writer *writer)
{
    g_autoptr(GArray) lost_by_cpu = g_array_new(FALSE, FALSE, sizeof(uint64_t));

    for (unsigned cpu = 0; cpu < writer->cpu_count; cpu++)
        g_array_append_val(lost_by_cpu, writer->cpus[cpu].lost);
    return describe_losses(lost_by_cpu);
}
