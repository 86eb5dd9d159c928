/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A timeline in the JSON Trace Event Format, which Perfetto opens: a thread for each CPU. */
#include <inttypes.h>
#include <string.h>

#include "analysis/joiner.h"
#include "base/fail.h"
#include "base/text.h"
#include "commands/report/reasons.h"
#include "commands/report/report.h"
#include "model/slice.h"

struct timeline {
    struct view view;
    FILE *out;
    struct joiner *joiner;
    GPtrArray *names; /* By domain, as are the events': the inside of a JSON string. */
    char *event_names[MAX_EVENTS];
    bool has_track[MAX_RECORDED_CPUS];
};

static char *escape(const char *text)
{
    g_autofree char *safe = text_printable(text);
    json_auto_t *string = json_string(safe);
    g_autofree char *quoted = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);

    return g_strndup(quoted + 1, strlen(quoted) - 2);
}

/*
 * Times are microseconds. A viewer that multiplies by 1000 and truncates could lose a nanosecond,
 * make neighbours overlap and drop one; the last digit keeps it from that.
 */
static void write_time(FILE *out, const char *key, uint64_t ns)
{
    fprintf(out, ",\"%s\":%" PRIu64 ".%03u4", key, ns / 1000, (unsigned)(ns % 1000));
}

/* Thread 0 would be taken for the kernel's idle task. */
static void begin_event(FILE *out, char phase, unsigned cpu)
{
    fprintf(out, ",\n{\"ph\":\"%c\",\"pid\":1,\"tid\":%u", phase, cpu + 1);
}

static void write_slice(void *context, const struct whole_slice *slice)
{
    const char *ended = slice->end == XEN_XCMISS_END_RUNNING ? "unknown" : end_name(slice->end);
    struct timeline *timeline = context;
    FILE *out = timeline->out;

    begin_event(out, 'X', slice->cpu);
    write_time(out, "ts", slice->start_ns);
    write_time(out, "dur", slice->duration_ns);
    fprintf(out,
            ",\"cat\":\"vcpu\",\"name\":\"%s v%u\",\"args\":{\"domain\":%u,\"vcpu\":%u,"
            "\"began\":\"%s\",\"priority\":\"%s\",\"ended\":\"%s\"",
            (const char *)timeline->names->pdata[slice->domain->index], slice->vcpu,
            slice->domain->info->id, slice->vcpu, beginning_label(slice->origin, slice->pick),
            priority_label(slice->pick), ended);
    if (slice->origin == AFTER_MIGRATION)
        fprintf(out, ",\"from_cpu\":%u", slice->from_cpu);
    for (unsigned i = 0; i < timeline->view.analysis->recording->events.count; i++)
        fprintf(out, ",\"%s\":%" PRIu64, timeline->event_names[i], slice->counts[i]);
    fputs("}}", out);
}

static void mark_stretch(struct timeline *timeline, const struct stretch *stretch)
{
    FILE *out = timeline->out;

    if (!timeline->has_track[stretch->cpu]) {
        timeline->has_track[stretch->cpu] = true;
        begin_event(out, 'M', stretch->cpu);
        fprintf(out, ",\"name\":\"thread_name\",\"args\":{\"name\":\"CPU %u\"}}", stretch->cpu);
        begin_event(out, 'M', stretch->cpu);
        fprintf(out, ",\"name\":\"thread_sort_index\",\"args\":{\"sort_index\":%u}}", stretch->cpu);
    }
    if (stretch->lost) {
        begin_event(out, 'i', stretch->cpu);
        write_time(out, "ts", stretch->start_ns);
        fprintf(out, ",\"s\":\"t\",\"name\":\"records lost\",\"args\":{\"records\":%" PRIu64 "}}",
                stretch->lost);
    }
}

static int take_batch(struct view *view, const struct batch *batch)
{
    struct timeline *timeline = (struct timeline *)view;
    const GPtrArray *domains = view->analysis->domains;

    for (guint i = timeline->names->len; i < domains->len; i++)
        g_ptr_array_add(timeline->names,
                        escape(((struct analysed_domain *)domains->pdata[i])->info->name));
    for (size_t i = 0; i < batch->stretch_count; i++)
        mark_stretch(timeline, &batch->stretches[i]);
    joiner_add(timeline->joiner, batch);
    return ferror(timeline->out) ? fail("cannot write the timeline: is the disk full?") : 0;
}

static void timeline_free(struct view *view)
{
    struct timeline *timeline = (struct timeline *)view;

    for (unsigned i = 0; i < MAX_EVENTS; i++)
        g_free(timeline->event_names[i]);
    g_ptr_array_unref(timeline->names);
    joiner_free(timeline->joiner);
    g_free(timeline);
}

static void write_process_name(const struct report *report)
{
    g_autofree char *brand = escape(report->recording->host_after->cpu.brand ?: "a host");

    fprintf(report->out,
            "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"Xen on %s\"}}",
            brand);
}

int write_timeline(struct report *report)
{
    const struct event_set *events = &report->recording->events;
    struct timeline *timeline = g_new0(struct timeline, 1);

    timeline->view = (struct view){
        .analysis = &report->analysis, .take_batch = take_batch, .free = timeline_free};
    timeline->out = report->out;
    timeline->joiner = joiner_new(&report->analysis, write_slice, timeline);
    timeline->names = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < events->count; i++)
        timeline->event_names[i] = escape(events->events[i].name);
    g_ptr_array_add(report->views, timeline);

    fputs("{\"traceEvents\":[\n", report->out);
    write_process_name(report);
    if (report_next_interval(report) < 0)
        return -1;
    joiner_flush(timeline->joiner);
    fputs("\n]}\n", report->out);

    g_autofree char *loss_note = interval_loss_note(&report->interval, true);
    g_autofree char *file_note = recording_note(report->recording);

    if (loss_note)
        notice("%s", loss_note);
    if (file_note)
        notice("%s", file_note);
    return 0;
}
