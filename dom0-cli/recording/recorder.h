/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Drains the hypervisor into a recording:
 *
 *     recorder_prepare(&recorder, events);
 *     monitor_begin(recorder.monitor);
 *     recorder_begin(&recorder, &output, host);
 *     while (!over)
 *         recorder_wait(&recorder, end, end, fd);
 *     recorder_end(&recorder, 0);
 */
#pragma once

#include "base/units.h"
#include "recording/writer.h"
#include "session/monitor.h"

#define DEFAULT_PERIOD_NS (500 * NS_PER_MS)

struct recorder {
    uint64_t period_ns, max_size; /* Set these two first, and the rest to 0. */
    struct monitor *monitor;
    struct writer *writer;
    const struct writer_progress *progress;
    bool full; /* It has ended at `max_size`. */

    struct usage usage;
    gint64 time_zero, next_checkpoint, next_cut;
    uint64_t start_bytes, last_chunk_bytes;
};

int recorder_prepare(struct recorder *recorder, const char *events);
int recorder_begin(struct recorder *recorder, struct output *output, const struct host *host);

/*
 * Returns by `wake`, or when `fd` is readable, or after some work of its own. `end` is when the
 * recording is to end, or G_MAXINT64 if that is not known.
 */
int recorder_wait(struct recorder *recorder, gint64 wake, gint64 end, int fd);

/* `signal` is one that has cut the recording short, or 0. */
int recorder_end(struct recorder *recorder, int signal);

/* Safe after a failure, and on a recorder that was never prepared. */
void recorder_free(struct recorder *recorder);
