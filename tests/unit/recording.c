/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is written is read back; a file that was cut or damaged gives right data or an error. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "base/fail.h"
#include "recording/run.h"
#include "support/script.h"

/* Last, since it redefines fail(). */
#include <cmocka.h>

enum {
    CPUS = 3,
    DOMAINS = 5
};

/* Everything that a chunk tells, as a hash that does not depend on how it was coded. */
struct digest {
    uint64_t hash, slices, lost;
};

static void mix(struct digest *digest, uint64_t value)
{
    digest->hash = (digest->hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    digest->hash ^= digest->hash >> 29;
}

static void mix_slice(struct digest *digest, const struct slice *slice)
{
    const uint64_t fields[] = {slice->start_ns, slice->end_ns,   slice->serial, slice->vcpu,
                               slice->cpu,      slice->from_cpu, slice->end,    slice->pick,
                               slice->wait_ns,  slice->woken,    slice->tag};

    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        mix(digest, fields[i]);
    for (size_t i = 0; i < MAX_EVENTS; i++)
        mix(digest, slice->counts[i]);
    digest->slices++;
}

static void mix_totals(struct digest *digest, const struct usage *usage, uint64_t end_ns)
{
    array_foreach (const struct vcpu_usage, vcpu, usage->vcpus) {
        mix(digest, (uint64_t)vcpu->serial << 32 | vcpu->vcpu);
        for (enum quantity i = 0; i < QUANTITY_COUNT; i++)
            mix(digest, TALLY_AT(&vcpu->tally, i));
        for (enum wait_kind kind = 0; usage->has_waits && kind < WAIT_KINDS; kind++) {
            struct histogram histogram = {0};

            histogram_add_waits(&histogram, &vcpu->waits, usage->buckets, kind);
            mix(digest, histogram.sum_ns);
            mix(digest, histogram.max_ns);
            for (unsigned bucket = histogram.first; bucket <= wait_bucket_of(histogram.max_ns);
                 bucket++)
                mix(digest, histogram.counts[bucket]);
        }
    }
    mix(digest, end_ns);
}

static uint64_t random_of_width(GRand *random, unsigned max_bits)
{
    uint64_t number = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    unsigned bits = g_rand_int_range(random, 0, max_bits + 1);

    return bits ? number >> (64 - bits) : 0;
}

/* Each event is of a kind that favours another predictor. */
static uint64_t random_count(GRand *random, unsigned kind, const struct slice *slice)
{
    switch (kind % 4) {
    case 0:
        return random_of_width(random, 64);
    case 1:
        return slice->serial * 1000003 + g_rand_int_range(random, 0, 3);
    case 2:
        return (slice->end_ns - slice->start_ns) * (slice->serial + 1);
    default:
        return g_rand_boolean(random) ? 0 : UINT64_MAX;
    }
}

static void add_random_slice(struct script *script, GRand *random, unsigned seed,
                             struct digest *digest)
{
    struct slice slice = {.cpu = g_rand_int_range(random, 0, 40) ? digest->slices / 7 % CPUS : 0};

    slice.start_ns = script->now_ns[slice.cpu] + !g_rand_int_range(random, 0, 50);
    slice.end_ns = slice.start_ns + (1 << 20) + random_of_width(random, 22);
    slice.serial = g_rand_int_range(random, 0, DOMAINS + 1);
    slice.vcpu = g_rand_int_range(random, 0, 20) ? 0 : g_rand_int_range(random, 65530, 65536);
    slice.from_cpu = g_rand_int_range(random, 0, 9) ? XEN_XCMISS_NO_CPU : g_rand_int(random) % 5000;
    slice.end = g_rand_int_range(random, 0, XEN_XCMISS_END_START);
    slice.pick = g_rand_int_range(random, 0, 16);
    slice.wait_ns = random_of_width(random, 38);
    slice.woken = g_rand_boolean(random);
    slice.tag = random_of_width(random, 16);
    for (unsigned i = 0; i < script->events.count; i++)
        slice.counts[i] = random_count(random, seed + i, &slice);
    script->losing = digest->slices && !g_rand_int_range(random, 0, 30);
    script_slice(script, &slice);
    if (script->losing)
        digest->lost++;
    else
        mix_slice(digest, &slice);
}

/* Returns each chunk's digest, and where in the file each chunk ends. */
static void write_random(struct script *script, unsigned seed, unsigned chunks, unsigned slices,
                         struct digest *digests, uint64_t *ends)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);

    script_begin(script, CPUS, 2, 1 + seed % MAX_EVENTS, UINT64_MAX);
    script->with_waits = script->usage.has_waits = seed % 2;
    for (unsigned serial = 1; serial <= DOMAINS; serial++)
        script_domain(script, serial, serial % 3, "guest");
    for (unsigned chunk = 0; chunk < chunks; chunk++) {
        uint64_t end_ns = 0;

        digests[chunk] = (struct digest){0};
        for (unsigned i = 0; i < slices; i++)
            add_random_slice(script, random, seed, &digests[chunk]);
        for (unsigned cpu = 0; cpu < CPUS; cpu++)
            end_ns = MAX(end_ns, script->now_ns[cpu]);
        mix_totals(&digests[chunk], &script->usage, end_ns);
        script_checkpoint(script, chunk + 1 == chunks ? ENDED_AS_ASKED : NULL);
        ends[chunk] = writer_progress(script->writer)->bytes;
    }
}

static void mix_batch(struct digest *digest, const struct chunk *chunk, const struct batch *batch)
{
    size_t at = 0;

    for (size_t i = 0; i < batch->stretch_count; i++) {
        struct slice slice = {.end_ns = batch->stretches[i].start_ns,
                              .cpu = batch->stretches[i].cpu};

        digest->lost += batch->stretches[i].lost;
        for (size_t end = at + batch->stretches[i].count; at < end; at++) {
            batch_next_slice(batch, at, (const void *)chunk->vcpus->data, &slice);
            mix_slice(digest, &slice);
        }
    }
}

struct outcome {
    unsigned chunks; /* Read without an error, and found right. */
    bool failed, complete;
};

static struct outcome read_and_check(const char *path, const struct digest *digests, unsigned count)
{
    g_autoptr(Recording) recording = recording_open(path);
    struct outcome outcome = {0};
    const struct batch *batch;
    int status = -1;

    if (recording)
        recording_want_waits(recording);
    while (recording && (status = recording_next_chunk(recording)) > 0) {
        struct digest digest = {0};

        while ((status = recording_next_batch(recording, &batch)) > 0)
            mix_batch(&digest, &recording->chunk, batch);
        if (status < 0)
            break;
        mix_totals(&digest, &recording->chunk.usage, recording->end_ns);
        assert_in_range(outcome.chunks, 0, count - 1);
        assert_memory_equal(&digest, &digests[outcome.chunks++], sizeof(digest));
        assert_string_equal(domains_find(recording->domains, 1)->name, "guest");
    }
    outcome.failed = status < 0;
    outcome.complete = !outcome.failed && recording->ending == ENDING_AS_ASKED;
    if (outcome.failed)
        assert_non_null(strstr(failure_message(), path));
    if (outcome.complete)
        assert_int_equal(outcome.chunks, count);
    return outcome;
}

static void round_trip_keeps_every_bit(void **state G_GNUC_UNUSED)
{
    for (unsigned seed = 0; seed < 40; seed++) {
        struct digest digests[3];
        uint64_t ends[3];
        struct script script;

        write_random(&script, seed, 3, seed % 13 ? 1 + seed * 20 : 2 * MAX_BATCH_SLICES + 900,
                     digests, ends);
        assert_true(read_and_check(script.path, digests, 3).complete);
        script_free(&script);
    }
}

static void a_cut_at_any_byte_loses_only_the_last_chunk(void **state G_GNUC_UNUSED)
{
    struct digest digests[3];
    uint64_t ends[3];
    struct script script;

    write_random(&script, 1, 3, 8, digests, ends);
    for (uint64_t size = ends[2]; size--;) {
        assert_int_equal(truncate(script.path, size), 0);

        struct outcome outcome = read_and_check(script.path, digests, 3);

        assert_false(outcome.complete);
        assert_int_equal(outcome.chunks, (size >= ends[0]) + (size >= ends[1]));
        assert_int_equal(outcome.failed, size < ends[0]);
    }
    script_free(&script);
}

static void a_flipped_bit_never_gives_wrong_data(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    struct digest digests[3];
    uint64_t ends[3], errors = 0;
    struct script script;

    write_random(&script, 3, 3, 20, digests, ends);

    int fd = open(script.path, O_RDWR);

    for (uint64_t offset = 0; offset < ends[2]; offset++) {
        uint8_t byte, flipped;

        assert_int_equal(pread(fd, &byte, 1, offset), 1);
        flipped = byte ^ 1 << g_rand_int_range(random, 0, 8);
        assert_int_equal(pwrite(fd, &flipped, 1, offset), 1);

        struct outcome outcome = read_and_check(script.path, digests, 3);

        assert_true(outcome.failed || outcome.complete);
        errors += outcome.failed;
        assert_int_equal(pwrite(fd, &byte, 1, offset), 1);
    }
    assert_true(errors > ends[2] * 9 / 10);
    close(fd);
    script_free(&script);
}

/* Each frame of the file, with its header. */
static GPtrArray *split_frames(const char *path)
{
    GPtrArray *frames = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autofree char *bytes;
    gsize length;

    assert_true(g_file_get_contents(path, &bytes, &length, NULL));
    g_ptr_array_add(frames, g_bytes_new(bytes, FILE_HEADER_SIZE));
    for (uint32_t at = FILE_HEADER_SIZE, size; at < length; at += FRAME_HEADER_SIZE + size) {
        memcpy(&size, bytes + at, sizeof(size));
        g_ptr_array_add(frames, g_bytes_new(bytes + at, FRAME_HEADER_SIZE + size));
    }
    return frames;
}

/* Writes the frames with `inserted` in place of `removed` of them, from position `at`. */
static void splice_frames(const char *path, const GPtrArray *frames, guint at, guint removed,
                          GBytes *inserted)
{
    FILE *out = fopen(path, "w");

    for (guint i = 0; i <= frames->len; i++) {
        if (i == at && inserted)
            fwrite(g_bytes_get_data(inserted, NULL), 1, g_bytes_get_size(inserted), out);
        if (i < frames->len && (i < at || i >= at + removed))
            fwrite(g_bytes_get_data(frames->pdata[i], NULL), 1, g_bytes_get_size(frames->pdata[i]),
                   out);
    }
    fclose(out);
}

static void misplaced_frames_are_noticed(void **state G_GNUC_UNUSED)
{
    struct digest digests[4];
    uint64_t ends[4];
    struct script script, twin;

    write_random(&twin, 5, 4, 10, digests, ends);
    write_random(&script, 5, 4, 10, digests, ends);

    g_autoptr(GPtrArray) frames = split_frames(script.path), foreign = split_frames(twin.path);

    for (guint at = 1; at < frames->len; at++) {
        for (guint removed = 1; removed <= 2; removed++) {
            splice_frames(script.path, frames, at, removed, NULL);
            assert_false(read_and_check(script.path, digests, 4).complete);
        }
        splice_frames(script.path, frames, at, 1, foreign->pdata[at]);
        assert_true(read_and_check(script.path, digests, 4).failed);
        for (guint other = 1; other < frames->len; other++) {
            splice_frames(script.path, frames, at + 1, 0, frames->pdata[other]);
            assert_true(read_and_check(script.path, digests, 4).failed);
            splice_frames(script.path, frames, at, 1, frames->pdata[other]);
            assert_int_equal(read_and_check(script.path, digests, 4).complete, other == at);
        }
    }
    script_free(&script);
    script_free(&twin);
}

static void zeroes_after_a_crash_are_an_end(void **state G_GNUC_UNUSED)
{
    struct digest digests[3];
    uint64_t ends[3];
    struct script script;

    write_random(&script, 2, 3, 10, digests, ends);
    assert_int_equal(truncate(script.path, ends[1]), 0);
    assert_int_equal(truncate(script.path, ends[1] + 4096), 0);

    struct outcome outcome = read_and_check(script.path, digests, 3);

    assert_true(outcome.chunks == 2 && !outcome.failed && !outcome.complete);
    script_free(&script);
}

/* As when a domain is created, so that the next chunk has the whole host. */
static void add_host_domain(struct script *script, unsigned id)
{
    json_auto_t *json = host_to_json(script->host, HOST_WHOLE);
    struct host *host = host_from_json(json);

    g_clear_pointer(&host->stored, json_decref);
    host_add_domain(host)->id = id;
    host_unref(script->host);
    script->host = host;
}

static void a_jump_finds_the_chunk_and_its_host(void **state G_GNUC_UNUSED)
{
    /* What each chunk changes: a pool, the domains, or nothing. */
    static const char changes[] = "-p-d--pp-dp-d-";
    struct script script;

    script_begin(&script, 2, 2, 2, UINT64_MAX);
    script_domain(&script, 1, 1, "guest");
    for (unsigned i = 0; changes[i]; i++) {
        if (changes[i] == 'p')
            script_move_cpu(&script, 1, i, "other");
        if (changes[i] == 'd')
            add_host_domain(&script, i);
        script_run(&script, 0, 1, NS_PER_SECOND, 1000, i, XEN_XCMISS_END_BLOCKED);
        script_checkpoint(&script, changes[i + 1] ? NULL : ENDED_AS_ASKED);
    }

    g_autoptr(Recording) in_turn = recording_open(script.path);

    for (unsigned i = 0; changes[i]; i++) {
        g_autoptr(Recording) jumped = recording_open_at(script.path, i * NS_PER_SECOND + 1);
        const struct batch *batch;

        assert_int_equal(recording_next_chunk(in_turn), 1);
        assert_int_equal(recording_next_chunk(jumped), 1);
        assert_int_equal(jumped->start_ns, i * NS_PER_SECOND);
        assert_true(hosts_agree(jumped->host_before, in_turn->host_before, HOST_WHOLE));
        assert_true(hosts_agree(jumped->host_after, in_turn->host_after, HOST_WHOLE));
        assert_int_equal(hosts_agree(jumped->host_before, jumped->host_after, HOST_WHOLE),
                         changes[i] == '-');
        assert_int_equal(recording_next_batch(jumped, &batch), 1);
        assert_int_equal(batch->counts[SCRIPT_MISSES][0], i);
    }
    script_free(&script);
}

static void the_size_limit_holds_and_totals_stay_exact(void **state G_GNUC_UNUSED)
{
    for (uint64_t limit = 2000; limit < 9000; limit += 97) {
        g_autoptr(GRand) random = g_rand_new_with_seed(limit);
        struct script script;

        script_begin(&script, 1, 1, 2, limit);
        script_domain(&script, 1, 1, "guest");
        while (!writer_progress(script.writer)->ended) {
            for (unsigned i = 0; i < 400; i++)
                script_run(&script, 0, 1, 1000, g_rand_int(random), 3, XEN_XCMISS_END_YIELDED);
            script_checkpoint(&script, NULL);
        }
        assert_in_range(ftell(script.output.stream), 1, limit);

        json_auto_t *run = recording_run(script.path);
        json_t *about = json_object_get(run, "recording");
        double switches = row_number(report_row(run, "domains", "name", "guest"), "switches");

        assert_true(json_is_false(json_object_get(about, "complete")));
        assert_int_equal(switches, row_number(run, "seconds") * 1e6 + 0.5);
        assert_int_equal(switches,
                         row_number(about, "records") + row_number(about, "lost_records"));
        script_free(&script);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(round_trip_keeps_every_bit),
        cmocka_unit_test(a_cut_at_any_byte_loses_only_the_last_chunk),
        cmocka_unit_test(a_flipped_bit_never_gives_wrong_data),
        cmocka_unit_test(misplaced_frames_are_noticed),
        cmocka_unit_test(zeroes_after_a_crash_are_an_end),
        cmocka_unit_test(a_jump_finds_the_chunk_and_its_host),
        cmocka_unit_test(the_size_limit_holds_and_totals_stay_exact),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
