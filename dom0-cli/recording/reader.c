/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/json.h"
#include "base/units.h"
#include "recording/changes.h"

struct position {
    off_t offset;
    uint32_t chunk;
    uint64_t start_ns;
};

/* A chunk, and the last ones before it that changed the host. */
struct entry_point {
    struct position chunk, hosts[HOST_CHANGES];
};

struct reader {
    struct frame_source source;
    unsigned version;
    uint64_t from_ns;
    struct entry_point skimmed, wanted;
    uint64_t name_bytes;
    uint32_t chunk_count; /* That are whole, with the first, which only describes the host. */
    uint32_t next_chunk, batches_left;
    uint64_t slices_left;
    struct batch_codec *codec;
    struct batch batch;
};

static enum frame_status malformed(const char *what)
{
    fail("%s is malformed", what);
    return FRAME_BAD;
}

static char *describe_damage(const struct recording *recording, uint64_t good_ns)
{
    uint64_t good_ms = good_ns / NS_PER_MS;
    g_autofree char *cure = good_ms
                                ? g_strdup_printf("'xcmiss report --to %s' reads the part before",
                                                  show_fixed(good_ms / 1e3, 3).text)
                                : g_strdup("use another copy");

    return g_strdup_printf("%s is damaged near byte %s (%s): %s", recording->path,
                           show_count(recording->reader->source.offset).text, failure_message(),
                           cure);
}

/* For a frame that was there when the file was skimmed. */
static int fail_damaged(const struct recording *recording, enum frame_status status)
{
    if (status == FRAME_ABSENT)
        fail("the file changed while it was read");

    g_autofree char *message = describe_damage(recording, recording->start_ns);

    return fail("%s", message);
}

static enum frame_status read_head(struct recording *recording, uint32_t number,
                                   struct cursor *content)
{
    enum frame_status status = frame_read(&recording->reader->source, number, HEAD_FRAME, content);

    if (!status && !chunk_decode_head(&recording->chunk, recording->reader->version, content))
        return malformed("a summary");
    return status;
}

static uint32_t first_batch_frame(const struct reader *reader)
{
    return reader->version > 1 ? FIRST_BATCH_FRAME : HEAD_FRAME + 1;
}

static enum frame_status skip_frames(struct frame_source *source, uint32_t count)
{
    enum frame_status status = FRAME_GOOD;

    while (count-- && !status)
        status = frame_skip(source);
    return status;
}

static bool learn_domains(struct recording *recording, json_t *list)
{
    json_t *object;
    size_t i;

    json_array_foreach (list, i, object) {
        ssize_t size = domain_from_json(object, recording->domains);

        recording->reader->name_bytes += size;
        if (size < 0 || recording->reader->name_bytes > MAX_RECORDED_NAME_BYTES)
            return false;
    }
    return g_hash_table_size(recording->domains) <= MAX_RECORDED_DOMAINS;
}

static const char *changed_text(const struct recording *recording, const char *key)
{
    return text_at(recording->chunk.changes, key);
}

static void note_position(struct reader *reader, struct position position, enum host_change change)
{
    reader->skimmed.chunk = position;
    if (position.start_ns < reader->from_ns)
        reader->wanted = reader->skimmed;
    reader->skimmed.hosts[change] = position;
}

static enum frame_status skim_chunk(struct recording *recording)
{
    struct reader *reader = recording->reader;
    const struct chunk *chunk = &recording->chunk;
    struct position position = {reader->source.offset, reader->chunk_count, recording->duration_ns};
    struct cursor content;
    enum frame_status status = read_head(recording, reader->chunk_count, &content);

    if (!status)
        status = skip_frames(&reader->source, first_batch_frame(reader) - 1 + chunk->batches);
    if (status)
        return status;
    if (!reader->chunk_count) {
        if (chunk->usage.elapsed_ns ||
            !events_from_json(json_object_get(chunk->changes, "events"), &recording->events))
            return malformed("the first chunk");
        recording->started = g_strdup(changed_text(recording, "started"));
    }
    if (!learn_domains(recording, json_object_get(chunk->changes, "domains")))
        return malformed("a list of domains");
    if (recording->duration_ns + chunk->usage.elapsed_ns > MAX_RECORDED_NS)
        return malformed("a chunk's length");
    recording->duration_ns += chunk->usage.elapsed_ns;
    reader->chunk_count++;
    note_position(reader, position, chunk->host_change);
    return FRAME_GOOD;
}

static void skim(struct recording *recording)
{
    const struct frame_source *source = &recording->reader->source;
    enum frame_status status;
    const char *end = NULL;

    while (!end && !(status = skim_chunk(recording)))
        end = changed_text(recording, "end");
    if (end)
        recording->signal = CLAMP(integer_at(recording->chunk.changes, "signal"), 0, SIGSYS);
    if (end && source->offset < source->size) {
        fail("more data follows the recording's end");
        status = FRAME_BAD;
    }
    if (status == FRAME_BAD) {
        recording->ending = ENDING_DAMAGED;
        recording->error = describe_damage(recording, recording->duration_ns);
    } else if (!end) {
        recording->ending = ENDING_CUT_OFF;
    } else if (!strcmp(end, ENDED_AT_MAX_SIZE)) {
        recording->ending = ENDING_MAX_SIZE;
    } else if (strcmp(end, ENDED_AS_ASKED) != 0) {
        recording->ending = ENDING_ERROR;
        recording->error = g_strdup(changed_text(recording, "error") ?: end);
    }
}

static int check_header(const char *path, int fd, off_t *size, unsigned *version)
{
    struct {
        char magic[MAGIC_SIZE];
        uint32_t version;
    } header;
    struct stat status;

    if (fstat(fd, &status) || !S_ISREG(status.st_mode))
        return fail("%s is not a regular file: name the file that 'xcmiss record' wrote", path);
    *size = status.st_size;

    ssize_t got = pread(fd, &header, sizeof(header), 0);

    if (got < 0)
        return fail("cannot read %s: %s", path, strerror(errno));
    if (memcmp(header.magic, RECORDING_MAGIC, MIN(got, MAGIC_SIZE)) != 0)
        return fail("%s is not a recording: 'xcmiss record -o FILE' makes one", path);
    *version = got == FILE_HEADER_SIZE ? GUINT32_FROM_LE(header.version) : FORMAT_VERSION;
    if (*version < 1 || *version > FORMAT_VERSION)
        return fail("%s has format version %u, and this xcmiss reads up to %d: use a newer one",
                    path, *version, FORMAT_VERSION);
    return 0;
}

/* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
static int open_file(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

bool is_recording(const char *path)
{
    char magic[MAGIC_SIZE];
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open_file(path) : -1;

    if (fd < 0)
        return false;

    bool matches = pread(fd, magic, MAGIC_SIZE, 0) == MAGIC_SIZE &&
                   !memcmp(magic, RECORDING_MAGIC, MAGIC_SIZE);

    close(fd);
    return matches;
}

static void seek(struct recording *recording, const struct position *position)
{
    struct reader *reader = recording->reader;

    reader->source.offset = position->offset;
    reader->next_chunk = position->chunk;
    reader->batches_left = 0;
    recording->end_ns = position->start_ns;
}

static int read_chunk_at(struct recording *recording, const struct position *position)
{
    seek(recording, position);
    return recording_next_chunk(recording);
}

/* Of the chunks before the wanted one, it reads only those that tell how the host was by then. */
static int enter(struct recording *recording)
{
    const struct entry_point *wanted = &recording->reader->wanted;
    const struct position *whole = &wanted->hosts[HOST_NEW_WHOLE];
    const struct position *topology = &wanted->hosts[HOST_NEW_TOPOLOGY];
    const struct position first = {.offset = FILE_HEADER_SIZE};

    if (read_chunk_at(recording, whole->chunk ? whole : &first) < 0)
        return -1;
    if (topology->chunk > whole->chunk && read_chunk_at(recording, topology) < 0)
        return -1;
    if (wanted->chunk.chunk)
        seek(recording, &wanted->chunk);
    return 0;
}

struct recording *recording_open(const char *path)
{
    return recording_open_at(path, 0);
}

struct recording *recording_open_at(const char *path, uint64_t from_ns)
{
    int fd = open_file(path);
    unsigned version = 0;
    off_t size = 0;

    if (fd < 0) {
        fail("cannot open %s: %s", path, strerror(errno));
        return NULL;
    }
    if (check_header(path, fd, &size, &version) < 0) {
        close(fd);
        return NULL;
    }

    g_autoptr(Recording) recording = g_new0(struct recording, 1);
    struct reader *reader = recording->reader = g_new0(struct reader, 1);

    recording->path = g_strdup(path);
    recording->has_waits = version > 1;
    reader->version = reader->batch.version = version;
    reader->from_ns = from_ns;
    recording->domains = domains_new();
    recording->host_after = host_from_json(NULL);
    chunk_init(&recording->chunk);
    frame_source_init(&reader->source, fd, size);
    reader->codec = batch_codec_new();

    skim(recording);
    domains_link(recording->domains);
    if (!recording->duration_ns) {
        if (recording->ending == ENDING_DAMAGED)
            fail("%s", recording->error);
        else
            fail("%s is incomplete, and ends before its first totals: record again", path);
        return NULL;
    }
    reader->batch.events = recording->events.count;
    return enter(recording) < 0 ? NULL : g_steal_pointer(&recording);
}

void recording_close(struct recording *recording)
{
    if (!recording)
        return;
    close(recording->reader->source.fd);
    frame_source_free(&recording->reader->source);
    batch_codec_free(recording->reader->codec);
    g_free(recording->reader);
    chunk_free(&recording->chunk);
    host_unref(recording->host_before);
    host_unref(recording->host_after);
    g_hash_table_unref(recording->domains);
    g_free(recording->path);
    g_free(recording->started);
    g_free(recording->error);
    g_free(recording);
}

static bool is_known(const struct recording *recording, uint32_t serial)
{
    return serial == IDLE_SERIAL || domains_find(recording->domains, serial);
}

static bool serials_known(const struct recording *recording)
{
    const GArray *vcpus = recording->chunk.vcpus, *totals = recording->chunk.usage.vcpus;

    for (guint i = 0; i < vcpus->len; i++)
        if (!is_known(recording, g_array_index(vcpus, struct vcpu_id, i).serial))
            return false;
    for (guint i = 0; i < totals->len; i++)
        if (!is_known(recording, g_array_index(totals, struct vcpu_usage, i).serial))
            return false;
    return true;
}

static void follow_host(struct recording *recording)
{
    json_t *changes = recording->chunk.host;
    struct host *host = recording->host_after;

    host_unref(recording->host_before);
    recording->host_before = host;
    recording->host_after = changes ? host_updated(host, changes) : host_ref(host);
}

void recording_want_waits(struct recording *recording)
{
    recording->reader->batch.with_waits = true;
}

int recording_next_chunk(struct recording *recording)
{
    struct reader *reader = recording->reader;
    struct chunk *chunk = &recording->chunk;
    enum frame_status status;
    struct cursor content;

    if (reader->next_chunk == reader->chunk_count)
        return recording->ending == ENDING_DAMAGED ? fail("%s", recording->error) : 0;
    recording->start_ns = recording->end_ns;
    status = skip_frames(&reader->source, reader->batches_left);
    if (!status)
        status = read_head(recording, reader->next_chunk, &content);
    if (!status && reader->version > 1)
        status = frame_read(&reader->source, reader->next_chunk, TABLES_FRAME, &content);
    if (status)
        return fail_damaged(recording, status);
    if (!chunk_decode_tables(chunk, recording->events.count, reader->version, &content) ||
        !serials_known(recording) || (chunk->slices && !chunk->batches))
        return fail_damaged(recording, malformed("a summary"));

    recording->end_ns += chunk->usage.elapsed_ns;
    follow_host(recording);
    reader->next_chunk++;
    reader->batches_left = chunk->batches;
    reader->slices_left = chunk->slices;
    batch_codec_start_chunk(reader->codec);
    return 1;
}

static int read_batch_frame(struct recording *recording, struct cursor *content)
{
    struct reader *reader = recording->reader;

    if (!reader->batches_left)
        return 0;

    uint32_t part = first_batch_frame(reader) + recording->chunk.batches - reader->batches_left--;
    enum frame_status status = frame_read(&reader->source, reader->next_chunk - 1, part, content);

    return status ? fail_damaged(recording, status) : 1;
}

int recording_next_batch(struct recording *recording, const struct batch **batch)
{
    struct reader *reader = recording->reader;
    struct cursor content;
    int status = read_batch_frame(recording, &content);

    if (status <= 0)
        return status;
    if (!batch_decode(reader->codec, &content, recording->chunk.vcpus->len, &reader->batch) ||
        reader->batch.count > reader->slices_left ||
        (!reader->batches_left && reader->batch.count < reader->slices_left))
        return fail_damaged(recording, malformed("a batch of slices"));
    reader->slices_left -= reader->batch.count;
    *batch = &reader->batch;
    return 1;
}

int recording_check_batches(struct recording *recording)
{
    struct cursor content;
    int status;

    while ((status = read_batch_frame(recording, &content)) > 0)
        continue;
    return status;
}
