/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * repeat-recording FILE ROUNDS COPY: writes a recording again and again, each time later. Chunks
 * stay as they were and are coded apart, so repeating makes none of them smaller or faster to read.
 */
#include <err.h>

#include "base/fail.h"
#include "recording/reader.h"
#include "recording/writer.h"

static int must(int status)
{
    if (status < 0)
        errx(1, "%s", failure_message());
    return status;
}

static struct recording *must_open(const char *path)
{
    struct recording *recording = recording_open(path);

    must(recording ? 0 : -1);
    return recording;
}

static void copy_batch(struct writer *writer, const struct batch *batch, const GArray *vcpus,
                       uint64_t shift_ns)
{
    static struct slice slices[MAX_BATCH_SLICES];
    size_t at = 0;

    for (size_t s = 0; s < batch->stretch_count; s++) {
        const struct stretch *stretch = &batch->stretches[s];
        struct slice slice = {.end_ns = stretch->start_ns + shift_ns, .cpu = stretch->cpu};

        for (uint32_t i = 0; i < stretch->count; i++) {
            batch_next_slice(batch, at++, (const void *)vcpus->data, &slice);
            slices[i] = slice;
        }
        must(writer_add(writer, stretch->cpu, stretch->lost, slices, stretch->count));
    }
}

static void copy_round(struct writer *writer, const char *path, uint64_t round, bool last)
{
    g_autoptr(Recording) recording = must_open(path);
    const struct batch *batch;

    recording_want_waits(recording);
    while (must(recording_next_chunk(recording))) {
        bool ends = last && recording->end_ns == recording->duration_ns;

        while (must(recording_next_batch(recording, &batch)))
            copy_batch(writer, batch, recording->chunk.vcpus, round * recording->duration_ns);
        must(writer_checkpoint(
            writer, &(struct checkpoint){&recording->chunk.usage, recording->domains,
                                         recording->host_after, ends ? ENDED_AS_ASKED : NULL, 0}));
    }
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: repeat-recording FILE ROUNDS COPY");

    g_autoptr(Recording) first = must_open(argv[1]);
    uint64_t rounds = strtoull(argv[2], NULL, 10);
    struct output output;

    must(output_open(&output, argv[3], OUTPUT_STREAM | OUTPUT_REPLACE));

    struct writer *writer = writer_open(&output, &first->events, first->host_after, UINT64_MAX);

    must(writer ? 0 : -1);
    for (uint64_t round = 0; round < rounds; round++)
        copy_round(writer, argv[1], round, round == rounds - 1);
    writer_free(writer);
    must(output_commit(&output));
    return 0;
}
