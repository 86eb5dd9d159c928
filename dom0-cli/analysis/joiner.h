/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Joins the pieces that flushes cut a slice into, and tells how each slice began. */
#pragma once

#include "analysis/analysis.h"

/* What ran on the slice's CPU since its vCPU last did. Idle time makes no difference. */
enum origin {
    AFTER_ITSELF,
    AFTER_DOM0,    /* Only dom0 interrupted this guest. */
    AFTER_SIBLING, /* Another vCPU of its own domain ran last. */
    AFTER_OTHER,
    AFTER_MIGRATION,
    ORIGIN_UNKNOWN, /* What came before is outside the window, or was lost. */
    ORIGINS
};

struct whole_slice {
    const struct analysed_domain *domain;
    uint64_t start_ns, duration_ns;
    uint16_t cpu, vcpu;
    unsigned vcpu_index; /* As in struct analysed_vcpu. */
    uint64_t wait_ns;    /* These three need recording_want_waits. 0 if its start was not seen. */
    uint16_t tag;
    bool woken;
    uint16_t from_cpu; /* Only AFTER_MIGRATION. */
    uint8_t origin, pick;
    uint8_t end; /* XEN_XCMISS_END_RUNNING if its end was not seen. */
    bool whole;  /* Otherwise this is only part of it. */
    uint64_t counts[MAX_EVENTS];

    /* How long it had run when it was last cut, or 0; and if it was, the counts since then. */
    uint64_t last_cut_ns;
    uint64_t last_counts[MAX_EVENTS];
};

/* Gets the slices of the selected domains: in order for each CPU. */
typedef void slice_handler(void *context, const struct whole_slice *slice);

struct joiner;

struct joiner *joiner_new(const struct analysis *analysis, slice_handler *handler, void *context);
void joiner_free(struct joiner *joiner);

void joiner_add(struct joiner *joiner, const struct batch *batch);

/* Hands over what there is of the slices that still run. The rest of each keeps its origin. */
void joiner_flush(struct joiner *joiner);
