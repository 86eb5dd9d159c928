/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the records in the CPUs' rings into slices. */
#pragma once

#include "model/slice.h"
#include "session/totals.h"

struct rings {
    struct session *session;
    struct totals *totals;
    slice_sink *sink;
    void *context;
    GArray *cpus;      /* struct ring, by CPU number. */
    bool extended;     /* We have slots that a record has no room for. */
    bool in_order;     /* A record's slots are our events, so that its counts need only a copy. */
    uint64_t capacity; /* Of each ring, in records. */
    uint64_t origin;   /* Xen's time at the baseline. */
    gint64 drained_at;
    gint64 due; /* When to drain next, so that no ring fills. */
};

/* Maps the rings, which takes a while. Whether it succeeds or not, call rings_close. */
int rings_open(struct rings *rings, struct totals *totals, slice_sink *sink, void *context);
void rings_close(struct rings *rings);

/* Passes over all that the rings hold. Call it just before the baseline's flush. */
int rings_skip(struct rings *rings);

/* To be called after the baseline's totals have been read. */
int rings_set_baseline(struct rings *rings, uint64_t time);

/* Maps the rings of CPUs that have come online. */
int rings_update(struct rings *rings);

/* The `last` drain leaves out the records that the totals lack. */
int rings_drain(struct rings *rings, bool last);
