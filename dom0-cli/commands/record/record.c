/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/record/record.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/measurement.h"

struct active_recording {
    const struct record_request *request;
    struct recorder recorder;
    struct output output;
    struct measurement measurement;
    bool shows_progress;
};

static char *describe_progress(const struct writer_progress *progress)
{
    g_autofree char *size = g_format_size_full(progress->bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *words = g_str_to_ascii(size, "C");

    return g_strdup_printf("%.1f s, %s records, %s lost, %s", progress->elapsed_ns / 1e9,
                           show_count(progress->slices).text, show_count(progress->lost).text,
                           words);
}

static void show_progress(const struct active_recording *recording)
{
    g_autofree char *line = describe_progress(recording->recorder.progress);

    if (recording->shows_progress)
        fprintf(stderr, "\rRecording: %s (Ctrl-C ends it)\033[K", line);
}

static int drain(struct active_recording *recording)
{
    struct measurement *measurement = &recording->measurement;
    uint64_t shown_bytes = 0;

    while (!recording->recorder.progress->ended && !measurement_over(measurement)) {
        if (recording->recorder.progress->bytes != shown_bytes)
            show_progress(recording);
        shown_bytes = recording->recorder.progress->bytes;
        if (recorder_wait(&recording->recorder, measurement->deadline, measurement->deadline,
                          measurement->fd) < 0)
            return -1;
    }
    return recorder_end(&recording->recorder, measurement_cut_short(measurement));
}

static bool writes_to_file(const struct active_recording *recording)
{
    struct stat status;

    return recording->output.path && !lstat(recording->output.path, &status) &&
           S_ISREG(status.st_mode);
}

static void note_signal(int number G_GNUC_UNUSED)
{
}

static int start(struct active_recording *recording)
{
    const struct record_request *request = recording->request;
    g_autoptr(Host) host = monitor_host(recording->recorder.monitor);
    /* A file that is to be replaced stays until the new recording is sure to begin. */
    bool replaces = holds_data(request->path);

    if (!host)
        return -1;
    if (monitor_begin(recording->recorder.monitor) < 0)
        return -1;
    if (output_open(&recording->output, request->path,
                    request->output_flags | (replaces ? 0 : OUTPUT_STREAM)) < 0)
        return -1;
    if (isatty(fileno(recording->output.stream)))
        return fail_usage("a recording is not for a terminal: give -o a file");
    /* A file size limit is then a write error. Ignoring the signal would pass on to the command. */
    signal(SIGXFSZ, note_signal);

    int status = recorder_begin(&recording->recorder, &recording->output, host);

    if (!status)
        status = measurement_begin(&recording->measurement, request->duration_ns, request->command,
                                   recording->output.stream == stdout);
    if (status < 0) {
        /* Nothing was recorded, and the file would only stand in the way of the next try. */
        if (!replaces && writes_to_file(recording))
            unlink(recording->output.path);
        return -1;
    }
    if (output_publish(&recording->output) < 0)
        notice("%s", failure_message());
    recording->shows_progress = !request->command && isatty(STDERR_FILENO);
    return 0;
}

static int keep_what_there_is(struct active_recording *recording)
{
    g_autofree char *error = g_strdup(failure_message());

    writer_abandon(recording->recorder.writer, error);
    return fail("%s. The recording is incomplete: %s holds its first %.1f s", error,
                recording->request->path, recording->recorder.progress->elapsed_ns / 1e9);
}

static int finish(struct active_recording *recording)
{
    g_autofree char *progress = describe_progress(recording->recorder.progress);
    g_autofree char *losses = writer_describe_losses(recording->recorder.writer);

    if (writes_to_file(recording) && fsync(fileno(recording->output.stream)))
        return fail("cannot write to %s: %s", recording->request->path, strerror(errno));
    notice("recorded %s, in %s", progress, recording->request->path);
    if (measurement_cut_short(&recording->measurement))
        notice("a signal cut the recording short");
    if (recording->recorder.full)
        notice("the recording stopped early, at its --max-size");
    if (recording->recorder.progress->lost)
        notice("records were lost (%s), but totals are exact%s", losses,
               recording->recorder.full
                   ? ""
                   : ". To lose fewer, give Xen larger buffers with its boot option xcmiss-ring");
    return 0;
}

int record(const struct record_request *request)
{
    struct active_recording recording = {
        .request = request,
        .recorder = {.period_ns = request->period_ns, .max_size = request->max_size}};
    int status = -1;

    if (recorder_prepare(&recording.recorder, request->events) < 0)
        goto out;
    if (start(&recording) < 0)
        goto out;

    status = drain(&recording);
    if (recording.shows_progress)
        fputs("\r\033[K", stderr);
    status = status < 0 ? keep_what_there_is(&recording) : finish(&recording);
    g_clear_pointer(&recording.recorder.monitor, monitor_close);
    if (status < 0 && request->command && !measurement_over(&recording.measurement))
        notice("the recording has failed: waiting for the command to end");

    int command_status = measurement_end(&recording.measurement);

    status = status ?: command_status;
out:
    recorder_free(&recording.recorder);
    output_discard(&recording.output);
    return status;
}
