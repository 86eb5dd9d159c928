/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/session.h"

#include <errno.h>
#include <string.h>

#include "base/fail.h"
#include "base/thread.h"
#include "events/counters.h"
#include "session/holders.h"

enum {
    RENEWAL_US = 30 * G_USEC_PER_SEC,
    /* Each try can lose one counter, to firmware or to another reader. */
    JOIN_TRIES = XEN_XCMISS_MAX_SLOTS + 1,
};

int session_check(struct session *session, int error)
{
    session->lapsed = error == ESTALE || error == EOVERFLOW;
    switch (error) {
    case 0:
        return 0;
    case ESTALE:
        return fail("counting stopped, because xcmiss was suspended for more than %d minutes: "
                    "measure again, and keep xcmiss running",
                    XEN_XCMISS_LEASE_MS / 60000);
    case EOVERFLOW:
        return fail("counts are missing, because more domains ended while xcmiss was held up than "
                    "Xen can remember: measure again, and keep xcmiss running");
    case EIO:
        return fail("counting stopped, because a CPU lost one of its counters: see 'xl dmesg' and "
                    "'xcmiss doctor'");
    case EBUSY:
        return fail("another profiler, such as Xenoprof, has the counters: stop it first");
    case EMFILE:
        return fail("%d xcmiss commands are counting already, which is Xen's limit: stop one",
                    XEN_XCMISS_MAX_READERS);
    case ENOSPC:
        return fail(
            "Xen cannot use one of the counters: see 'xcmiss doctor', and try fewer events");
    case ENOMEM:
        return fail("Xen has too little free memory for the rings: free some, by shrinking dom0 "
                    "with 'xl mem-set' or ending a domain");
    default:
        return fail("Xen refused the request: %s", strerror(error));
    }
}

/* Errors are left for the reader's own next call to find. */
static void *renew_lease(void *data)
{
    struct session *session = data;

    while (!g_async_queue_timeout_pop(session->stop_renewer, RENEWAL_US))
        hypervisor_renew(session->hypervisor, session->reader);
    return NULL;
}

static void note_slots(struct session *session, const struct xen_xcmiss_event *placed,
                       unsigned count)
{
    for (unsigned i = 0; i < session->events.count; i++) {
        struct event_terms terms = event_terms(&session->events.events[i]);

        for (unsigned term = 0; term < terms.count; term++)
            session->slots[i] |= 1U << counters_find(placed, count, terms.selects[term])->slot;
    }
}

/* Says who has the counters, if the events would fit without them. */
static int explain_shortage(struct session *session, const char *events)
{
    struct xen_xcmiss_info unused = session->info;
    struct event_set all_defaults = events_default(&unused);

    unused.nr_events = 0;
    unused.sampling = 0;
    if (!counters_suffice(&session->events, &unused))
        return events_place(&session->events, &unused, NULL);

    g_autofree char *wanted = events_list(events ? &session->events : &all_defaults);
    struct holders holders = holders_describe(session->hypervisor, &session->info);

    return fail("too few counters are free for %s, because %s. Use -e with events that are counted "
                "already, or %s",
                wanted, holders.who, holders.cure);
}

/* Returns 0, Xen's errno, or -1 with the failure set. */
static int try_join(struct session *session, const char *events, bool trace, uint64_t spared)
{
    struct xen_xcmiss_event placed[XEN_XCMISS_MAX_SLOTS];
    struct xen_xcmiss_info *info = &session->info;

    if (hypervisor_probe(session->hypervisor, info))
        return -1;
    info->counters &= ~spared;
    if (events_resolve(events, info, &session->events) < 0)
        return -1;

    int count = events_place(&session->events, info, placed);

    if (count < 0)
        return explain_shortage(session, events);

    int error = hypervisor_join(session->hypervisor, placed, count, trace, &session->reader);

    if (!error)
        note_slots(session, placed, count);
    return error;
}

int session_join(struct session *session, const char *events, bool trace)
{
    return session_join_sparing(session, events, trace, 0);
}

int session_join_sparing(struct session *session, const char *events, bool trace, uint64_t spared)
{
    int error = ENOSPC;

    *session = (struct session){.hypervisor = hypervisor_open(NULL)};
    if (!session->hypervisor)
        return -1;

    /* Xen learns that firmware has taken a counter only when it tries that one. */
    for (unsigned tries = 0; error == ENOSPC && tries < JOIN_TRIES; tries++)
        error = try_join(session, events, trace, spared);
    if (error < 0)
        return -1;
    if (error)
        return session_check(session, error);

    session->stop_renewer = g_async_queue_new();
    session->renewer = thread_new("lease", renew_lease, session);
    if (hypervisor_probe(session->hypervisor, &session->info))
        return -1;

    /* Unless counting has failed meanwhile, the info lists all of our slots. */
    return session_check(session, hypervisor_renew(session->hypervisor, session->reader));
}

void session_leave(struct session *session)
{
    if (session->renewer) {
        g_async_queue_push(session->stop_renewer, session);
        g_thread_join(session->renewer);
        g_async_queue_unref(session->stop_renewer);
        hypervisor_leave(session->hypervisor, session->reader);
    }
    hypervisor_close(session->hypervisor);
}
