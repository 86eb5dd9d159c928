/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One stay of a vCPU on a CPU, as the rings and recordings deliver it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <stdbool.h>
#include <xcmiss.h>

/*
 * A flush cuts a running slice into pieces: all but the last end with XEN_XCMISS_END_RUNNING.
 * Pieces of one CPU come in order, each starting where the last ended unless records were lost.
 */
struct slice {
    uint64_t start_ns, end_ns; /* Since the measurement began. */
    uint32_t serial;           /* Of the domain; IDLE_SERIAL for idle. */
    uint16_t vcpu;
    uint16_t cpu;
    uint16_t from_cpu; /* In the first piece after a migration; else XEN_XCMISS_NO_CPU. */
    uint8_t end;       /* XEN_XCMISS_END_*, never START. */
    uint8_t pick;      /* XEN_XCMISS_PICK_* */
    uint16_t tag;      /* From xcmiss_tag() in a scheduler; else 0. */
    bool woken;        /* The wait began with a wake-up. */
    uint64_t counts[XEN_XCMISS_MAX_EVENTS]; /* In the order of the event set. */
    uint64_t wait_ns; /* Runnable before the slice began. In its first piece alone. */
};

/* Takes what one CPU did next: first `lost` records that were dropped, then `count` slices. */
typedef int slice_sink(void *context, unsigned cpu, uint64_t lost, const struct slice *slices,
                       size_t count);

/* The words for a slice's `end` and `pick`. A priority that is not known is NULL. */
const char *end_name(unsigned end);
const char *priority_name(unsigned pick);
