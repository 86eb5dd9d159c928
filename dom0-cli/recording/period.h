/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Periods of a recording. Totals are exact only between checkpoints, so a period is made of whole
 * chunks: each time that the user gives moves to the nearest checkpoint.
 */
#pragma once

#include "model/run.h"
#include "recording/reader.h"

struct window {
    uint64_t from_ns, to_ns;
    uint64_t interval_ns; /* 0 for a single period. */
};

#define WHOLE_RECORDING ((struct window){0, UINT64_MAX, 0})

struct period {
    uint64_t from_ns, to_ns;
    struct usage usage;
    uint64_t slices, lost;
    GArray *lost_by_cpu; /* uint64_t */
    struct host *host_at_start, *host_at_end;
    bool topology_changed;

    struct recording *recording;
    struct window window;
    bool chunk_waiting; /* The recording's current chunk opens the next period. */
    uint64_t count;
};

/* Reads the batches of the recording's current chunk. */
typedef int chunk_visitor(void *context);

void period_init(struct period *period, struct recording *recording, struct window window);
void period_free(struct period *period);

/* Moves on to the next period. Returns 1, 0 after the last, or -1. `visit` may be NULL. */
int period_next(struct period *period, chunk_visitor *visit, void *context);

/* Sentences on what the reader must know, of the whole file and of the period. NULL for none. */
char *recording_note(const struct recording *recording);
char *period_loss_note(const struct period *period, bool uses_slices);

/* The run. The summary is of the period's usage, and `view` may be NULL. */
json_t *period_json(const struct period *period, const struct summary *summary,
                    const struct run_view *view);
