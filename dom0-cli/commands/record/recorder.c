/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/record/recorder.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/measurement.h"
#include "recording/writer.h"
#include "session/monitor.h"

enum {
    /* A busy host gets checkpoints sooner, which bounds our memory and that of reports. */
    CHUNK_SLICES = 1 << 19,
    CUTS_PER_PERIOD = 5,
    MIN_CUT_US = 10 * G_TIME_SPAN_MILLISECOND,
    MAX_CUT_US = 100 * G_TIME_SPAN_MILLISECOND
};

struct recorder {
    const struct record_request *request;
    struct monitor *monitor;
    struct output output;
    struct writer *writer;
    const struct writer_progress *progress;
    struct usage usage;
    struct measurement measurement;
    gint64 time_zero;
    uint64_t start_bytes, last_chunk_bytes;
    bool shows_progress, full;
};

static int take_slices(void *context, unsigned cpu, uint64_t lost, const struct slice *slices,
                       size_t count)
{
    return writer_add(((struct recorder *)context)->writer, cpu, lost, slices, count);
}

static char *describe_progress(const struct writer_progress *progress)
{
    g_autofree char *size = g_format_size_full(progress->bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *words = g_str_to_ascii(size, "C");

    return g_strdup_printf("%.1f s, %s records, %s lost, %s", progress->elapsed_ns / 1e9,
                           show_count(progress->slices).text, show_count(progress->lost).text,
                           words);
}

static void show_progress(const struct recorder *recorder)
{
    g_autofree char *line = describe_progress(recorder->progress);

    if (recorder->shows_progress)
        fprintf(stderr, "\rRecording: %s (Ctrl-C ends it)\033[K", line);
}

static int checkpoint(struct recorder *recorder, const char *end)
{
    uint64_t bytes_before = recorder->progress->bytes;

    if (monitor_read(recorder->monitor, &recorder->usage, end) < 0)
        return -1;

    g_autoptr(Host) host =
        end ? monitor_host(recorder->monitor) : monitor_host_brief(recorder->monitor);

    if (!host || writer_checkpoint(recorder->writer,
                                   &(struct checkpoint){
                                       &recorder->usage, monitor_domains(recorder->monitor), host,
                                       end, measurement_cut_short(&recorder->measurement)}) < 0)
        return -1;
    recorder->last_chunk_bytes = recorder->progress->bytes - bytes_before;
    recorder->full = recorder->progress->ended && g_strcmp0(end, ENDED_AS_ASKED) != 0;
    show_progress(recorder);
    return 0;
}

static uint64_t room_left(const struct recorder *recorder)
{
    return recorder->request->max_size - recorder->progress->bytes;
}

/* The last chunk describes the whole host, as the first did. */
static bool nearly_full(const struct recorder *recorder)
{
    return room_left(recorder) < 2 * recorder->start_bytes + 3 * recorder->last_chunk_bytes;
}

static bool chunk_is_large(const struct recorder *recorder)
{
    return recorder->progress->pending_slices >= CHUNK_SLICES ||
           recorder->progress->pending_bytes >= room_left(recorder) / 4;
}

/*
 * Cuts show how a vCPU behaves late in its slices, and when one that is never switched out had its
 * misses. They come at random, so as not to keep step with the scheduler.
 */
static gint64 time_to_next_cut(gint64 period)
{
    gint64 mean = CLAMP(period / CUTS_PER_PERIOD, MIN_CUT_US, MAX_CUT_US);

    return g_random_int_range(mean / 2, mean + mean / 2);
}

static int drain(struct recorder *recorder)
{
    struct measurement *measurement = &recorder->measurement;
    gint64 period = recorder->request->period_ns / NS_PER_US, start = recorder->time_zero;
    gint64 due = start + period;

    show_progress(recorder);
    while (!recorder->progress->ended) {
        /* A checkpoint just before the end would leave a sliver of a chunk. */
        if (due > measurement->deadline - period / 10)
            due = measurement->deadline;

        gint64 cut = g_get_monotonic_time() + time_to_next_cut(period);
        int status = monitor_wait(recorder->monitor, MIN(due, cut), measurement->fd);
        gint64 now = g_get_monotonic_time();

        if (status < 0)
            return -1;
        if (measurement_over(measurement))
            return checkpoint(recorder, ENDED_AS_ASKED);
        if (now >= due || chunk_is_large(recorder)) {
            status = checkpoint(recorder, nearly_full(recorder) ? ENDED_AT_MAX_SIZE : NULL);
            due = now + period - (now - start) % period;
        } else {
            status = monitor_cut(recorder->monitor);
        }
        if (status < 0)
            return -1;
    }
    return 0;
}

static bool writes_to_file(const struct recorder *recorder)
{
    struct stat status;

    return recorder->output.path && !lstat(recorder->output.path, &status) &&
           S_ISREG(status.st_mode);
}

static void note_signal(int number G_GNUC_UNUSED)
{
}

static int start(struct recorder *recorder)
{
    const struct record_request *request = recorder->request;
    g_autoptr(Host) host = monitor_host(recorder->monitor);
    /* A file that is to be replaced stays until the new recording is sure to begin. */
    bool replaces = holds_data(request->path);

    if (!host)
        return -1;
    if (monitor_begin(recorder->monitor) < 0)
        return -1;
    recorder->time_zero = g_get_monotonic_time();
    if (output_open(&recorder->output, request->path,
                    request->output_flags | (replaces ? 0 : OUTPUT_STREAM)) < 0)
        return -1;
    if (isatty(fileno(recorder->output.stream)))
        return fail_usage("a recording is not for a terminal: give -o a file");
    /* A file size limit is then a write error. Ignoring the signal would pass on to the command. */
    signal(SIGXFSZ, note_signal);
    recorder->writer =
        writer_open(&recorder->output, monitor_events(recorder->monitor), host, request->max_size);
    if (!recorder->writer ||
        measurement_begin(&recorder->measurement, request->duration_ns, request->command,
                          recorder->output.stream == stdout) < 0) {
        /* Nothing was recorded, and the file would only stand in the way of the next try. */
        if (!replaces && writes_to_file(recorder))
            unlink(recorder->output.path);
        return -1;
    }
    if (output_publish(&recorder->output) < 0)
        notice("%s", failure_message());
    recorder->progress = writer_progress(recorder->writer);
    recorder->start_bytes = recorder->progress->bytes;
    recorder->shows_progress = !request->command && isatty(STDERR_FILENO);
    return 0;
}

static int keep_what_there_is(struct recorder *recorder)
{
    g_autofree char *error = g_strdup(failure_message());

    writer_abandon(recorder->writer, error);
    return fail("%s. The recording is incomplete: %s holds its first %.1f s", error,
                recorder->request->path, recorder->progress->elapsed_ns / 1e9);
}

static int finish(struct recorder *recorder)
{
    g_autofree char *progress = describe_progress(recorder->progress);
    g_autofree char *losses = writer_describe_losses(recorder->writer);

    if (writes_to_file(recorder) && fsync(fileno(recorder->output.stream)))
        return fail("cannot write to %s: %s", recorder->request->path, strerror(errno));
    notice("recorded %s, in %s", progress, recorder->request->path);
    if (measurement_cut_short(&recorder->measurement))
        notice("a signal cut the recording short");
    if (recorder->full)
        notice("the recording stopped early, at its --max-size");
    if (recorder->progress->lost)
        notice("records were lost (%s), but totals are exact%s", losses,
               recorder->full ? "" : "; Xen's boot option xcmiss-ring makes the rings larger");
    return 0;
}

int record(const struct record_request *request)
{
    struct recorder recorder = {.request = request};
    int status = -1;

    usage_init(&recorder.usage);
    recorder.monitor = monitor_prepare(request->events, take_slices, &recorder);
    if (!recorder.monitor || start(&recorder) < 0)
        goto out;

    status = drain(&recorder);
    if (recorder.shows_progress)
        fputs("\r\033[K", stderr);
    status = status < 0 ? keep_what_there_is(&recorder) : finish(&recorder);
    g_clear_pointer(&recorder.monitor, monitor_close);
    if (status < 0 && request->command && !measurement_over(&recorder.measurement))
        notice("the recording has failed: waiting for the command to end");

    int command_status = measurement_end(&recorder.measurement);

    status = status ?: command_status;
out:
    g_clear_pointer(&recorder.monitor, monitor_close);
    writer_free(recorder.writer);
    output_discard(&recorder.output);
    usage_free(&recorder.usage);
    return status;
}
