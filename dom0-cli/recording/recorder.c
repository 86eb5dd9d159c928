/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "recording/recorder.h"

enum {
    /* A busy host gets checkpoints sooner, which bounds our memory and that of reports. */
    CHUNK_SLICES = 1 << 19,
    CUTS_PER_PERIOD = 5,
    MIN_CUT_US = 10 * G_TIME_SPAN_MILLISECOND,
    MAX_CUT_US = 100 * G_TIME_SPAN_MILLISECOND,
    /* Credit's slice. With more, the default rings would need a drain between two cuts. */
    MAX_SPREAD_US = 30 * G_TIME_SPAN_MILLISECOND
};

static int take_slices(void *context, unsigned cpu, uint64_t lost, const struct slice *slices,
                       size_t count)
{
    return writer_add(((struct recorder *)context)->writer, cpu, lost, slices, count);
}

static int checkpoint(struct recorder *recorder, const char *end, int signal)
{
    uint64_t bytes_before = recorder->progress->bytes;

    if (monitor_read(recorder->monitor, &recorder->usage, end) < 0)
        return -1;

    g_autoptr(Host) host =
        end ? monitor_host(recorder->monitor) : monitor_host_of_read(recorder->monitor);

    if (!host ||
        writer_checkpoint(recorder->writer,
                          &(struct checkpoint){&recorder->usage, monitor_domains(recorder->monitor),
                                               host, end, signal}) < 0)
        return -1;
    recorder->last_chunk_bytes = recorder->progress->bytes - bytes_before;
    recorder->full = recorder->progress->ended && g_strcmp0(end, ENDED_AS_ASKED) != 0;
    return 0;
}

static uint64_t room_left(const struct recorder *recorder)
{
    return recorder->max_size - recorder->progress->bytes;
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
    gint64 spread = MIN(mean / 2, MAX_SPREAD_US);

    return g_random_int_range(mean - spread, mean + spread);
}

int recorder_prepare(struct recorder *recorder, const char *events)
{
    usage_init(&recorder->usage);
    recorder->monitor = monitor_prepare(events, take_slices, recorder);
    return recorder->monitor ? monitor_track_shares(recorder->monitor) : -1;
}

int recorder_begin(struct recorder *recorder, struct output *output, const struct host *host)
{
    gint64 period = recorder->period_ns / NS_PER_US;

    recorder->time_zero = g_get_monotonic_time();
    recorder->next_checkpoint = recorder->time_zero + period;
    recorder->next_cut = recorder->time_zero + time_to_next_cut(period);
    recorder->writer =
        writer_open(output, monitor_events(recorder->monitor), host, recorder->max_size);
    if (!recorder->writer)
        return -1;
    recorder->progress = writer_progress(recorder->writer);
    recorder->start_bytes = recorder->progress->bytes;
    return 0;
}

int recorder_wait(struct recorder *recorder, gint64 wake, gint64 end, int fd)
{
    gint64 period = recorder->period_ns / NS_PER_US;

    /* A checkpoint just before the end would leave a sliver of a chunk. */
    if (recorder->next_checkpoint > end - period / 10)
        recorder->next_checkpoint = end;

    gint64 due = MIN(recorder->next_checkpoint, recorder->next_cut);
    int woken = monitor_wait(recorder->monitor, MIN(due, wake), fd);
    gint64 now = g_get_monotonic_time();

    if (woken < 0)
        return -1;
    if (now < due || now >= end)
        return 0;
    recorder->next_cut = now + time_to_next_cut(period);
    if (now < recorder->next_checkpoint && !chunk_is_large(recorder))
        return monitor_cut(recorder->monitor);
    recorder->next_checkpoint = now + period - (now - recorder->time_zero) % period;
    return checkpoint(recorder, nearly_full(recorder) ? ENDED_AT_MAX_SIZE : NULL, 0);
}

int recorder_end(struct recorder *recorder, int signal)
{
    return recorder->progress->ended ? 0 : checkpoint(recorder, ENDED_AS_ASKED, signal);
}

void recorder_free(struct recorder *recorder)
{
    g_clear_pointer(&recorder->monitor, monitor_close);
    g_clear_pointer(&recorder->writer, writer_free);
    if (recorder->usage.vcpus)
        usage_free(&recorder->usage);
}
