/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A timeline in the JSON Trace Event Format, which Perfetto opens: a track for each
 * CPU, and in a group for each domain, tracks for its vCPUs' waits, misses and MPKI. */
#include <math.h>
#include <string.h>

#include "analysis/joiner.h"
#include "base/fail.h"
#include "base/json.h"
#include "base/text.h"
#include "commands/report/reasons.h"
#include "commands/report/report.h"
#include "model/slice.h"
#include "render/append.h"

enum {
    HOST_PROCESS = 1,
    FIRST_DOMAIN_PROCESS = 1 << 24 /* Above every thread, since the two share their numbers. */
};

struct timeline {
    struct view view;
    FILE *out;
    GString *text;
    GHashTable *vcpu_tracks; /* Those that have been named. */
    struct joiner *joiner;
    GPtrArray *names; /* By domain, as are the events': the inside of a JSON string. */
    char *event_names[MAX_EVENTS];
    bool has_track[MAX_RECORDED_CPUS];
};

static char *escape(const char *text)
{
    g_autofree char *safe = text_printable(text);
    g_autofree char *quoted = json_quoted(safe);

    return g_strndup(quoted + 1, strlen(quoted) - 2);
}

static inline void append_field(GString *text, const char *before, uint64_t value)
{
    append(text, before);
    append_integer(text, value);
}

/*
 * Times are microseconds. A viewer that multiplies by 1000 and truncates could lose a nanosecond,
 * make neighbours overlap and drop one; the last digit keeps it from that.
 */
static void append_time(GString *text, const char *before, uint64_t ns)
{
    char fraction[] = {'.', '0' + ns / 100 % 10, '0' + ns / 10 % 10, '0' + ns % 10, '4'};

    append_field(text, before, ns / 1000);
    append_bytes(text, fraction, sizeof(fraction));
}

/* Threads count from 1, since 0 would be taken for the kernel's idle task. */
static inline void begin_event(GString *text, const char *phase, unsigned process, unsigned thread)
{
    append(text, ",\n{\"ph\":\"");
    append(text, phase);
    append_field(text, "\",\"pid\":", process);
    append_field(text, ",\"tid\":", thread + 1);
}

/* Perfetto takes threads with one number for one thread, whatever their processes. */
static unsigned vcpu_thread(struct timeline *timeline, const struct whole_slice *slice)
{
    void *key = GSIZE_TO_POINTER(analysis_vcpu_key(slice->domain->index, slice->vcpu));
    unsigned thread = GPOINTER_TO_UINT(g_hash_table_lookup(timeline->vcpu_tracks, key));

    if (thread)
        return thread;
    thread = MAX_RECORDED_CPUS + g_hash_table_size(timeline->vcpu_tracks);
    g_hash_table_insert(timeline->vcpu_tracks, key, GUINT_TO_POINTER(thread));
    begin_event(timeline->text, "M", FIRST_DOMAIN_PROCESS + slice->domain->index, thread);
    append(timeline->text, ",\"name\":\"process_name\",\"args\":{\"name\":\"");
    append(timeline->text, timeline->names->pdata[slice->domain->index]);
    append(timeline->text, "\"}}");
    if (!timeline->view.analysis->recording->has_waits)
        return thread;
    begin_event(timeline->text, "M", FIRST_DOMAIN_PROCESS + slice->domain->index, thread);
    append_field(timeline->text, ",\"name\":\"thread_name\",\"args\":{\"name\":\"vCPU ",
                 slice->vcpu);
    append(timeline->text, "\"}}");
    return thread;
}

static void append_states(struct timeline *timeline, const struct whole_slice *slice,
                          unsigned thread)
{
    unsigned process = FIRST_DOMAIN_PROCESS + slice->domain->index;
    uint64_t wait_ns = MIN(slice->wait_ns, slice->start_ns);
    GString *text = timeline->text;

    /* A nanosecond later than it began, so that it cannot seem to overlap the slice before. */
    if (wait_ns > 1) {
        begin_event(text, "X", process, thread);
        append_time(text, ",\"ts\":", slice->start_ns - wait_ns + 1);
        append_time(text, ",\"dur\":", wait_ns - 1);
        append(text,
               slice->woken ? ",\"name\":\"waiting after a wake-up\"}" : ",\"name\":\"waiting\"}");
    }
    begin_event(text, "X", process, thread);
    append_time(text, ",\"ts\":", slice->start_ns);
    append_time(text, ",\"dur\":", slice->duration_ns);
    append_field(text, ",\"name\":\"on CPU ", slice->cpu);
    append(text, "\"}");
}

/* Both are 0 while the vCPU does not run. */
static void append_counters(struct timeline *timeline, const struct whole_slice *slice,
                            unsigned thread, bool at_end)
{
    const struct analysis *analysis = timeline->view.analysis;
    double misses = at_end ? 0 : slice->counts[analysis->misses];
    GString *text = timeline->text;

    begin_event(text, "C", FIRST_DOMAIN_PROCESS + slice->domain->index, thread);
    append_time(text, ",\"ts\":", slice->start_ns + (at_end ? slice->duration_ns : 0));
    append_field(text, ",\"name\":\"vCPU ", slice->vcpu);
    append_field(text, "\",\"args\":{\"misses/ms\":",
                 fmin(misses * NS_PER_MS / MAX(slice->duration_ns, 1), 1e18));
    if (analysis->instructions >= 0) {
        append(text, ",\"MPKI\":");
        append(text,
               show_fixed(
                   metric_of(METRIC_MPKI, misses, MAX(slice->counts[analysis->instructions], 1)), 2)
                   .text);
    }
    append(text, "}}");
}

static void append_on_cpu(struct timeline *timeline, const struct whole_slice *slice)
{
    const struct recording *recording = timeline->view.analysis->recording;
    GString *text = timeline->text;

    begin_event(text, "X", HOST_PROCESS, slice->cpu);
    append_time(text, ",\"ts\":", slice->start_ns);
    append_time(text, ",\"dur\":", slice->duration_ns);
    append(text, ",\"cat\":\"vcpu\",\"name\":\"");
    append(text, timeline->names->pdata[slice->domain->index]);
    append_field(text, " v", slice->vcpu);
    append_field(text, "\",\"args\":{\"domain\":", slice->domain->info->id);
    append_field(text, ",\"vcpu\":", slice->vcpu);
    append(text, ",\"began\":\"");
    append(text, beginning_label(slice->origin, slice->pick));
    append(text, "\",\"priority\":\"");
    append(text, priority_label(slice->pick));
    append(text, "\",\"ended\":\"");
    append(text, slice->end == XEN_XCMISS_END_RUNNING ? "unknown" : end_name(slice->end));
    append(text, "\"");
    if (slice->origin == AFTER_MIGRATION)
        append_field(text, ",\"from_cpu\":", slice->from_cpu);
    for (unsigned i = 0; i < recording->events.count; i++) {
        append(text, ",\"");
        append(text, timeline->event_names[i]);
        append_field(text, "\":", slice->counts[i]);
    }
    if (recording->has_waits) {
        append_field(text, ",\"wait_ns\":", slice->wait_ns);
        append_field(text, ",\"tag\":", slice->tag);
    }
    append(text, "}}");
}

static void write_slice(void *context, const struct whole_slice *slice)
{
    struct timeline *timeline = context;
    const struct analysis *analysis = timeline->view.analysis;
    unsigned thread = vcpu_thread(timeline, slice);

    append_on_cpu(timeline, slice);
    if (analysis->recording->has_waits)
        append_states(timeline, slice, thread);
    if (analysis->misses >= 0) {
        append_counters(timeline, slice, thread, false);
        append_counters(timeline, slice, thread, true);
    }
    write_appended(timeline->text, APPENDED_BLOCK, timeline->out);
}

static void mark_stretch(struct timeline *timeline, const struct stretch *stretch)
{
    GString *text = timeline->text;

    if (!timeline->has_track[stretch->cpu]) {
        timeline->has_track[stretch->cpu] = true;
        begin_event(text, "M", HOST_PROCESS, stretch->cpu);
        append_field(text, ",\"name\":\"thread_name\",\"args\":{\"name\":\"CPU ", stretch->cpu);
        append(text, "\"}}");
        begin_event(text, "M", HOST_PROCESS, stretch->cpu);
        append_field(text,
                     ",\"name\":\"thread_sort_index\",\"args\":{\"sort_index\":", stretch->cpu);
        append(text, "}}");
    }
    if (stretch->lost) {
        begin_event(text, "i", HOST_PROCESS, stretch->cpu);
        append_time(text, ",\"ts\":", stretch->start_ns);
        append_field(
            text, ",\"s\":\"t\",\"name\":\"records lost\",\"args\":{\"records\":", stretch->lost);
        append(text, "}}");
    }
    write_appended(text, APPENDED_BLOCK, timeline->out);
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
    g_hash_table_unref(timeline->vcpu_tracks);
    g_string_free(timeline->text, TRUE);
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
    timeline->text = g_string_new(NULL);
    timeline->vcpu_tracks = g_hash_table_new(NULL, NULL);
    recording_want_waits(report->recording);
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
    append(timeline->text, "\n]}\n");
    write_appended(timeline->text, 1, report->out);
    report_announce_notes(report);
    return 0;
}
