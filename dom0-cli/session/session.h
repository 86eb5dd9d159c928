/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Our reader in Xen: getting counters for its events, and holding its lease. */
#pragma once

#include "events/events.h"
#include "hypervisor/hypervisor.h"

struct session {
    struct hypervisor *hypervisor;
    struct xen_xcmiss_info info; /* As of just after joining. */
    struct event_set events;
    unsigned slots[MAX_EVENTS]; /* For each event, a bitmap of the slots that add up to it. */
    uint32_t reader;
    bool lapsed; /* See monitor_lapsed. */

    /* A thread renews the lease, so that a reader may block on a pipe or a disk. */
    GThread *renewer;
    GAsyncQueue *stop_renewer;
};

/* Whether it succeeds or not, call session_leave. `events` is NULL for the defaults. */
int session_join(struct session *session, const char *events, bool trace);

/* The same, but it leaves the counters in the bitmap `spared` free. */
int session_join_sparing(struct session *session, const char *events, bool trace, uint64_t spared);

void session_leave(struct session *session);

/* Turns the result of a hypervisor_ function on this reader into 0, or a failure. */
int session_check(struct session *session, int error);

/* From a value for each slot to one for each event. */
static inline void session_sum_slots(const struct session *session, const uint64_t *by_slot,
                                     uint64_t *by_event)
{
    for (unsigned i = 0; i < session->events.count; i++) {
        uint64_t sum = 0;

        for (unsigned slots = session->slots[i]; slots; slots &= slots - 1)
            sum += by_slot[__builtin_ctz(slots)];
        by_event[i] = sum;
    }
}
