/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A row for each slice, as trace prints them. */
#include "base/fail.h"
#include "commands/report/report.h"
#include "render/switches.h"

struct slices {
    struct view view;
    struct switches *switches;
    FILE *out;
};

static int take_batch(struct view *view, const struct batch *batch)
{
    struct switches *switches = ((struct slices *)view)->switches;
    const struct vcpu_id *ids = (const void *)view->analysis->recording->chunk.vcpus->data;
    size_t at = 0;

    for (const struct stretch *stretch = batch->stretches;
         stretch < batch->stretches + batch->stretch_count; stretch++) {
        struct slice slice = {.end_ns = stretch->start_ns, .cpu = stretch->cpu};
        uint64_t lost = stretch->lost;

        if (!stretch->count)
            switches_add(switches, stretch->cpu, lost, NULL, 0);
        for (size_t end = at + stretch->count; at < end; at++, lost = 0) {
            batch_next_slice(batch, at, ids, &slice);
            switches_add(switches, stretch->cpu, lost, &slice, 1);
        }
    }
    return 0;
}

static int end_chunk(struct view *view)
{
    struct slices *slices = (struct slices *)view;

    switches_print(slices->switches, view->analysis->recording->end_ns);
    return ferror(slices->out) ? fail("cannot write the slices: is the disk full?") : 0;
}

static void slices_free(struct view *view)
{
    switches_free(((struct slices *)view)->switches);
    g_free(view);
}

int write_slices(struct report *report)
{
    struct recording *recording = report->recording;
    struct slices *slices = g_new(struct slices, 1);

    *slices = (struct slices){
        {.analysis = &report->analysis,
         .take_batch = take_batch,
         .end_chunk = end_chunk,
         .free = slices_free},
        switches_new(&recording->events, recording->domains, report->request->glob,
                     report->request->format, report->out),
        report->out,
    };
    g_ptr_array_add(report->views, slices);
    recording_want_waits(recording);
    if (!recording->has_waits)
        switches_lack_waits(slices->switches);
    if (report_next_interval(report) < 0)
        return -1;
    switches_finish(slices->switches);
    report_announce_notes(report);
    return 0;
}
