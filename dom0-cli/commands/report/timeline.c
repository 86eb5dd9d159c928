/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A timeline in the JSON Trace Event Format, which Perfetto opens: a track for each
 * CPU, and in a group for each domain, tracks for its vCPUs' waits, misses and MPKI. */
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

/* Far above any real rate, and within an integer. */
#define MAX_COUNTER 1e18

struct timeline {
    struct view view;
    FILE *out;
    GString *text;
    GArray *threads; /* unsigned, by a vCPU's index: 0 until its track has been named. */
    unsigned named_threads;
    struct joiner *joiner;
    GPtrArray *names; /* By domain: a GString with the inside of a JSON string. */
    char *event_keys[MAX_EVENTS];
    size_t event_bytes;
    bool has_track[MAX_RECORDED_CPUS];
};

static char *escape(const char *text)
{
    g_autofree char *safe = text_printable(text);
    g_autofree char *quoted = json_quoted(safe);

    return g_strndup(quoted + 1, strlen(quoted) - 2);
}

/*
 * Times are microseconds. A viewer that multiplies by 1000 and truncates could lose a nanosecond,
 * make neighbours overlap and drop one; the last digit keeps it from that.
 */
static inline char *put_time(char *at, uint64_t ns)
{
    return stpcpy(put_decimal(at, ns, NS_PER_US), "4");
}

/* Text that several of a slice's events have, so that its digits are worked out once. */
struct common_text {
    char bytes[2 * INTEGER_ROOM + 16];
    size_t size;
};

struct common_texts {
    struct common_text track, start, duration;
};

static inline char *put_common(char *at, const struct common_text *text)
{
    memcpy(at, text->bytes, sizeof(text->bytes));
    return at + text->size;
}

static void common_time(struct common_text *text, uint64_t ns)
{
    text->size = put_time(text->bytes, ns) - text->bytes;
}

/* Threads count from 1, since 0 would be taken for the kernel's idle task. */
static inline char *put_track(char *at, unsigned process, unsigned thread)
{
    at = put_field(at, "\",\"pid\":", process);
    return put_field(at, ",\"tid\":", thread + 1);
}

static inline char *put_phase(char *at, char phase)
{
    at = stpcpy(at, ",\n{\"ph\":\"");
    *at = phase;
    return at + 1;
}

static char *begin_event(char *at, char phase, unsigned process, unsigned thread)
{
    return put_track(put_phase(at, phase), process, thread);
}

/* On the vCPU's track. Its time comes next. */
static inline char *begin_vcpu_event(char *at, char phase, const struct common_texts *texts)
{
    at = put_common(put_phase(at, phase), &texts->track);
    return stpcpy(at, ",\"ts\":");
}

static inline char *put_span(char *at, const struct common_texts *texts)
{
    at = put_common(at, &texts->start);
    return put_common(stpcpy(at, ",\"dur\":"), &texts->duration);
}

static unsigned process_of(const struct whole_slice *slice)
{
    return FIRST_DOMAIN_PROCESS + slice->domain->index;
}

static const GString *name_of(const struct timeline *timeline, const struct whole_slice *slice)
{
    return timeline->names->pdata[slice->domain->index];
}

static void name_tracks(struct timeline *timeline, const struct whole_slice *slice, unsigned thread)
{
    char *at = append_begin(timeline->text, name_of(timeline, slice)->len);

    at = begin_event(at, 'M', process_of(slice), thread);
    at = stpcpy(at, ",\"name\":\"process_name\",\"args\":{\"name\":\"");
    at = stpcpy(at, name_of(timeline, slice)->str);
    at = stpcpy(at, "\"}}");
    if (timeline->view.analysis->recording->has_waits) {
        at = begin_event(at, 'M', process_of(slice), thread);
        at = put_field(at, ",\"name\":\"thread_name\",\"args\":{\"name\":\"vCPU ", slice->vcpu);
        at = stpcpy(at, "\"}}");
    }
    append_end(timeline->text, at);
}

/* Perfetto takes threads with one number for one thread, whatever their processes. */
static unsigned vcpu_thread(struct timeline *timeline, const struct whole_slice *slice)
{
    if (slice->vcpu_index >= timeline->threads->len)
        g_array_set_size(timeline->threads, slice->vcpu_index + 1);

    unsigned *thread = &g_array_index(timeline->threads, unsigned, slice->vcpu_index);

    if (!*thread) {
        *thread = MAX_RECORDED_CPUS + timeline->named_threads++;
        name_tracks(timeline, slice, *thread);
    }
    return *thread;
}

static char *put_states(char *at, const struct whole_slice *slice, const struct common_texts *texts)
{
    uint64_t wait_ns = MIN(slice->wait_ns, slice->start_ns);

    /* A nanosecond later than it began, so that it cannot seem to overlap the slice before. */
    if (wait_ns > 1) {
        at = put_time(begin_vcpu_event(at, 'X', texts), slice->start_ns - wait_ns + 1);
        at = put_time(stpcpy(at, ",\"dur\":"), wait_ns - 1);
        at = stpcpy(at, ",\"name\":\"waiting");
        at = stpcpy(at, slice->woken ? " after a wake-up\"}" : "\"}");
    }
    at = put_span(begin_vcpu_event(at, 'X', texts), texts);
    at = put_field(at, ",\"name\":\"on CPU ", slice->cpu);
    return stpcpy(at, "\"}");
}

static inline char *name_counters(char *at, const struct whole_slice *slice)
{
    at = put_field(at, ",\"name\":\"vCPU ", slice->vcpu);
    return stpcpy(at, "\",\"args\":{\"misses/ms\":");
}

/* Both are 0 while the vCPU does not run. */
static char *put_counters(char *at, const struct analysis *analysis,
                          const struct whole_slice *slice, const struct common_texts *texts)
{
    double misses = slice->counts[analysis->misses];
    double per_ms = misses * NS_PER_MS / MAX(slice->duration_ns, 1);
    bool has_mpki = analysis->instructions >= 0;

    at = put_common(begin_vcpu_event(at, 'C', texts), &texts->start);
    at = name_counters(at, slice);
    at = put_integer(at, MIN(per_ms, MAX_COUNTER));
    if (has_mpki) {
        double mpki = metric_of(METRIC_MPKI, misses, MAX(slice->counts[analysis->instructions], 1));

        at = put_decimal(stpcpy(at, ",\"MPKI\":"), MIN(100 * mpki + 0.5, MAX_COUNTER), 100);
    }
    at = stpcpy(at, "}}");
    at = put_time(begin_vcpu_event(at, 'C', texts), slice->start_ns + slice->duration_ns);
    at = name_counters(at, slice);
    return has_mpki ? stpcpy(at, "0,\"MPKI\":0.00}}") : stpcpy(at, "0}}");
}

static char *put_on_cpu(char *at, const struct timeline *timeline, const struct whole_slice *slice,
                        const struct common_texts *texts)
{
    const struct recording *recording = timeline->view.analysis->recording;

    at = begin_event(at, 'X', HOST_PROCESS, slice->cpu);
    at = put_span(stpcpy(at, ",\"ts\":"), texts);
    at = stpcpy(at, ",\"cat\":\"vcpu\",\"name\":\"");
    at = stpcpy(at, name_of(timeline, slice)->str);
    at = put_field(at, " v", slice->vcpu);
    at = put_field(at, "\",\"args\":{\"domain\":", slice->domain->info->id);
    at = put_field(at, ",\"vcpu\":", slice->vcpu);
    at = stpcpy(at, ",\"began\":\"");
    at = stpcpy(at, beginning_label(slice->origin, slice->pick));
    at = stpcpy(at, "\",\"priority\":\"");
    at = stpcpy(at, priority_label(slice->pick));
    at = stpcpy(at, "\",\"ended\":\"");
    at = stpcpy(at, slice->end == XEN_XCMISS_END_RUNNING ? "unknown" : end_name(slice->end));
    at = stpcpy(at, "\"");
    if (slice->origin == AFTER_MIGRATION)
        at = put_field(at, ",\"from_cpu\":", slice->from_cpu);
    for (unsigned i = 0; i < recording->events.count; i++)
        at = put_field(at, timeline->event_keys[i], slice->counts[i]);
    if (recording->has_waits) {
        at = put_field(at, ",\"wait_ns\":", slice->wait_ns);
        at = put_field(at, ",\"tag\":", slice->tag);
    }
    return stpcpy(at, "}}");
}

static void write_slice(void *context, const struct whole_slice *slice)
{
    struct timeline *timeline = context;
    const struct analysis *analysis = timeline->view.analysis;
    unsigned thread = vcpu_thread(timeline, slice);
    char *at = append_begin(timeline->text, name_of(timeline, slice)->len + timeline->event_bytes);
    struct common_texts texts;

    texts.track.size = put_track(texts.track.bytes, process_of(slice), thread) - texts.track.bytes;
    common_time(&texts.start, slice->start_ns);
    common_time(&texts.duration, slice->duration_ns);
    at = put_on_cpu(at, timeline, slice, &texts);
    if (analysis->recording->has_waits)
        at = put_states(at, slice, &texts);
    if (analysis->misses >= 0)
        at = put_counters(at, analysis, slice, &texts);
    append_end(timeline->text, at);
    write_appended(timeline->text, APPENDED_BLOCK, timeline->out);
}

static void mark_stretch(struct timeline *timeline, const struct stretch *stretch)
{
    char *at = append_begin(timeline->text, 0);

    if (!timeline->has_track[stretch->cpu]) {
        timeline->has_track[stretch->cpu] = true;
        at = begin_event(at, 'M', HOST_PROCESS, stretch->cpu);
        at = put_field(at, ",\"name\":\"thread_name\",\"args\":{\"name\":\"CPU ", stretch->cpu);
        at = stpcpy(at, "\"}}");
        at = begin_event(at, 'M', HOST_PROCESS, stretch->cpu);
        at = put_field(at,
                       ",\"name\":\"thread_sort_index\",\"args\":{\"sort_index\":", stretch->cpu);
        at = stpcpy(at, "}}");
    }
    if (stretch->lost) {
        at = begin_event(at, 'i', HOST_PROCESS, stretch->cpu);
        at = put_time(stpcpy(at, ",\"ts\":"), stretch->start_ns);
        at = stpcpy(at, ",\"s\":\"t\",\"name\":\"records lost\"");
        at = put_field(at, ",\"args\":{\"records\":", stretch->lost);
        at = stpcpy(at, "}}");
    }
    append_end(timeline->text, at);
    write_appended(timeline->text, APPENDED_BLOCK, timeline->out);
}

static int take_batch(struct view *view, const struct batch *batch)
{
    struct timeline *timeline = (struct timeline *)view;
    const GPtrArray *domains = view->analysis->domains;

    for (guint i = timeline->names->len; i < domains->len; i++) {
        g_autofree char *name = escape(((struct analysed_domain *)domains->pdata[i])->info->name);

        g_ptr_array_add(timeline->names, g_string_new(name));
    }
    for (size_t i = 0; i < batch->stretch_count; i++)
        mark_stretch(timeline, &batch->stretches[i]);
    joiner_add(timeline->joiner, batch);
    return ferror(timeline->out) ? fail("cannot write the timeline: is the disk full?") : 0;
}

static void name_free(void *name)
{
    g_string_free(name, TRUE);
}

static void timeline_free(struct view *view)
{
    struct timeline *timeline = (struct timeline *)view;

    for (unsigned i = 0; i < MAX_EVENTS; i++)
        g_free(timeline->event_keys[i]);
    g_ptr_array_unref(timeline->names);
    g_array_unref(timeline->threads);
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
    timeline->threads = g_array_new(FALSE, TRUE, sizeof(unsigned));
    recording_want_waits(report->recording);
    timeline->joiner = joiner_new(&report->analysis, write_slice, timeline);
    timeline->names = g_ptr_array_new_with_free_func(name_free);
    for (unsigned i = 0; i < events->count; i++) {
        g_autofree char *name = escape(events->events[i].name);

        timeline->event_keys[i] = g_strconcat(",\"", name, "\":", NULL);
        timeline->event_bytes += strlen(timeline->event_keys[i]);
    }
    g_ptr_array_add(report->views, timeline);

    fputs("{\"traceEvents\":[\n", report->out);
    write_process_name(report);
    if (report_next_interval(report) < 0)
        return -1;
    joiner_flush(timeline->joiner);
    write_appended(timeline->text, 1, report->out);
    fputs("\n]}\n", report->out);
    report_announce_notes(report);
    return 0;
}
