/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Intervals of a recording. Totals are exact only between checkpoints, so an interval is made of
 * whole chunks: each time that the user gives moves to the nearest checkpoint.
 */
#pragma once

#include "model/run.h"
#include "recording/reader.h"

struct window {
    uint64_t from_ns, to_ns;
    uint64_t interval_ns; /* 0 for a single interval. */
};

#define WHOLE_RECORDING ((struct window){0, UINT64_MAX, 0})

struct interval {
    uint64_t from_ns, to_ns;
    struct usage usage;
    uint64_t slices, lost;
    GArray *lost_by_cpu; /* uint64_t */
    struct host *host_at_start, *host_at_end;
    bool topology_changed;
    GPtrArray *reconfigured; /* The first few domains whose settings changed, by name. */

    struct recording *recording;
    struct window window;
    bool chunk_waiting; /* The recording's current chunk opens the next interval. */
    uint64_t count;
};

/* Reads the batches of the recording's current chunk. */
typedef int chunk_visitor(void *context);

void interval_init(struct interval *interval, struct recording *recording, struct window window);
void interval_free(struct interval *interval);

/* Moves on to the next interval. Returns 1, 0 after the last, or -1. `visit` may be NULL. */
int interval_next(struct interval *interval, chunk_visitor *visit, void *context);

/* "CPU 3: 1,200; CPU 0: 12": the worst few, from each CPU's lost records (uint64_t). */
char *describe_losses(const GArray *lost_by_cpu);

/* Sentences on what the reader must know, of the whole file and of the interval. NULL for none. */
char *recording_note(const struct recording *recording);
char *interval_change_note(const struct interval *interval);
char *interval_loss_note(const struct interval *interval, bool uses_slices);

/* The run. The summary is of the interval's usage, and `view` may be NULL. */
json_t *interval_json(const struct interval *interval, const struct summary *summary,
                      const struct run_view *view);
