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
        uint64_t now_ns = stretch->start_ns + shift_ns;

        for (uint32_t i = 0; i < stretch->count; i++, at++) {
            struct vcpu_id who = g_array_index(vcpus, struct vcpu_id, batch->who[at]);
            uint8_t flags = batch->flags[at];

            slices[i] = (struct slice){
                .start_ns = now_ns,
                .end_ns = now_ns + batch->duration_ns[at],
                .serial = who.serial,
                .vcpu = who.vcpu,
                .cpu = stretch->cpu,
                .from_cpu = flags & SLICE_MIGRATED ? batch->from_cpu[at] : XEN_XCMISS_NO_CPU,
                .end = flags_end(flags),
                .pick = flags_pick(flags),
            };
            for (unsigned event = 0; event < batch->events; event++)
                slices[i].counts[event] = batch->counts[event][at];
            now_ns = slices[i].end_ns;
        }
        must(writer_add(writer, stretch->cpu, stretch->lost, slices, stretch->count));
    }
}

static void copy_round(struct writer *writer, const char *path, uint64_t round, bool last)
{
    g_autoptr(Recording) recording = must_open(path);
    const struct batch *batch;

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
