/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Our part in the hypervisor's counting session: joining it, and holding its lease. */
#pragma once

#include "events/events.h"
#include "hypervisor/hypervisor.h"

enum {
    RENEWAL_US = G_USEC_PER_SEC
};

struct session {
    struct hypervisor *hypervisor;
    struct xen_xcmiss_info info; /* As of just after joining. */
    struct event_set events;
    unsigned slots[MAX_EVENTS]; /* Where totals and records have each event. */
    uint32_t id;
    bool lapsed; /* See monitor_lapsed. */

    /* A thread renews the lease, so that a reader may block on a pipe or a disk. */
    GThread *keeper;
    GAsyncQueue *stop_keeper;
};

/* Whether it succeeds or not, call session_leave. `events` is NULL for the defaults. */
int session_join(struct session *session, const char *events, bool trace);

/* The same, but a session that this starts leaves the counters in the bitmap `spared` free. */
int session_join_sparing(struct session *session, const char *events, bool trace, uint64_t spared);

void session_leave(struct session *session);

int session_renew(struct session *session);

/* `time` may be NULL. */
int session_flush(struct session *session, uint64_t *time);

/*
 * Gets at most `max` entries from `cursor` on into the hypervisor's buffer, and moves the cursor.
 * Returns how many.
 */
int session_get(struct session *session, unsigned command, unsigned max, uint64_t *cursor);
