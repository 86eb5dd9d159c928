/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/session.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/fail.h"

enum {
    LEASE_POLL_US = 100000,
    /* A living reader does not let the lease fall this low. */
    ABANDONED_LEASE_MS = XEN_XCMISS_LEASE_MS - 2 * RENEWAL_US / 1000,
};

static int explain(struct session *session, int error)
{
    session->lapsed = error == ESTALE || error == EOVERFLOW;
    switch (error) {
    case ESTALE:
        return fail("counting stopped, because xcmiss was suspended for more than %d s: measure "
                    "again, and let it run",
                    XEN_XCMISS_LEASE_MS / 1000);
    case EOVERFLOW:
        return fail("more domains died than Xen remembers while xcmiss was held up, so counts are "
                    "missing: measure again, and let it run");
    case EIO:
        return fail("counting stopped, because a CPU lost one of its counters: see 'xl dmesg' and "
                    "'xcmiss doctor'");
    case ENOSPC:
        return fail(
            "Xen cannot use one of the counters: see 'xcmiss doctor', and try fewer events");
    case ENOMEM:
        return fail("Xen has no memory for the rings: free some, by shrinking or ending a domain");
    default:
        return fail("Xen refused the request: %s", strerror(error));
    }
}

static int call(struct session *session, struct xen_xcmiss_op *op)
{
    op->session = session->id;

    int error = hypervisor_call(session->hypervisor, op);

    return error ? explain(session, error) : 0;
}

int session_renew(struct session *session)
{
    return call(session, &(struct xen_xcmiss_op){.cmd = XEN_XCMISS_renew});
}

int session_flush(struct session *session, uint64_t *time)
{
    struct xen_xcmiss_op op = {.cmd = XEN_XCMISS_flush};
    int result = call(session, &op);

    if (time)
        *time = op.time;
    return result;
}

int session_get(struct session *session, unsigned command, unsigned max, uint64_t *cursor)
{
    struct xen_xcmiss_op op = {.cmd = command,
                               .nr = max,
                               .buffer = (uintptr_t)hypervisor_buffer(session->hypervisor),
                               .cursor = *cursor};

    if (call(session, &op) < 0)
        return -1;
    *cursor = op.cursor;
    return op.nr;
}

/* Errors are left for the reader's own next call to find. */
static void *keep_lease(void *data)
{
    struct session *session = data;

    while (!g_async_queue_timeout_pop(session->stop_keeper, RENEWAL_US))
        hypervisor_call(session->hypervisor,
                        &(struct xen_xcmiss_op){.cmd = XEN_XCMISS_renew, .session = session->id});
    return NULL;
}

static void start_keeper(struct session *session)
{
    sigset_t all, old;

    /* Signals are for the main thread, whose poll they must interrupt. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    session->stop_keeper = g_async_queue_new();
    session->keeper = g_thread_new("lease", keep_lease, session);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

/* Returns 0 or an errno. */
static int try_join(struct session *session, const struct xen_xcmiss_event *placed, bool trace)
{
    struct xen_xcmiss_event *events = hypervisor_buffer(session->hypervisor);
    struct xen_xcmiss_op op = {.cmd = XEN_XCMISS_join,
                               .flags = trace ? XEN_XCMISS_JOIN_TRACE : 0,
                               .nr = session->events.count,
                               .buffer = (uintptr_t)events};

    memcpy(events, placed, op.nr * sizeof(*events));

    int error = hypervisor_call(session->hypervisor, &op);

    if (error)
        return error;
    session->id = op.session;
    for (unsigned i = 0; i < session->events.count; i++)
        session->slots[i] = events[i].slot % MAX_EVENTS;
    return 0;
}

static int refuse(const struct xen_xcmiss_info *info)
{
    if (!(info->flags & XEN_XCMISS_INFO_COUNTING))
        return fail("another profiler, such as Xenoprof, has the counters: stop it first");

    g_autofree char *running = events_running(info);

    if (info->flags & XEN_XCMISS_INFO_ALWAYS)
        return fail("Xen was booted with xcmiss=always, and counts %s: use -e with these or some "
                    "of them, or boot without that option",
                    running);
    return fail("the counters are in use for %s: use -e with these or some of them, or %s", running,
                info->flags & XEN_XCMISS_INFO_HELD ? "revoke the grants that 'xcmiss doctor' lists"
                                                   : "stop the other xcmiss first");
}

/*
 * A killed reader leaves its session behind, to be told from a living one by its falling lease.
 * Returns 0, Xen's errno, or -1 with the failure set.
 */
static int join_or_wait(struct session *session, const struct xen_xcmiss_event *placed, bool trace)
{
    struct xen_xcmiss_info *info = &session->info;
    uint32_t lease_before = UINT32_MAX;
    bool announced = false, was_counting = true;
    int error;

    while ((error = try_join(session, placed, trace)) == EBUSY) {
        if (hypervisor_probe(session->hypervisor, info))
            return -1;

        bool counting = info->flags & XEN_XCMISS_INFO_COUNTING;

        if (info->flags & (XEN_XCMISS_INFO_HELD | XEN_XCMISS_INFO_ALWAYS) ||
            info->lease_left_ms > lease_before || (!counting && !was_counting))
            return refuse(info);
        if (counting && !announced && info->lease_left_ms < ABANDONED_LEASE_MS) {
            notice("waiting %u s for the counters: a reader of other events was killed or stopped",
                   (info->lease_left_ms + 999) / 1000);
            announced = true;
        }
        lease_before = info->lease_left_ms;
        was_counting = counting;
        g_usleep(LEASE_POLL_US);
    }
    return error;
}

/* Xen learns that firmware has taken a counter only when it tries that one. */
static int place_and_join(struct session *session, const char *events, bool trace, uint64_t spared)
{
    struct xen_xcmiss_event placed[MAX_EVENTS] = {0};
    struct xen_xcmiss_info *info = &session->info;
    uint64_t firmware;
    int error;

    do {
        firmware = info->firmware;
        info->counters &= ~spared;
        if (events_resolve(events, info, &session->events) < 0 ||
            events_place(&session->events, info, placed) < 0)
            return -1;
        error = join_or_wait(session, placed, trace);
    } while (error == ENOSPC && !hypervisor_probe(session->hypervisor, info) &&
             info->firmware != firmware);
    return error > 0 ? explain(session, error) : error;
}

int session_join(struct session *session, const char *events, bool trace)
{
    return session_join_sparing(session, events, trace, 0);
}

int session_join_sparing(struct session *session, const char *events, bool trace, uint64_t spared)
{
    *session = (struct session){.hypervisor = hypervisor_open(NULL)};
    if (!session->hypervisor || hypervisor_probe(session->hypervisor, &session->info) ||
        place_and_join(session, events, trace, spared) < 0)
        return -1;
    start_keeper(session);
    return hypervisor_probe(session->hypervisor, &session->info) ? -1 : 0;
}

void session_leave(struct session *session)
{
    if (session->keeper) {
        g_async_queue_push(session->stop_keeper, session);
        g_thread_join(session->keeper);
        g_async_queue_unref(session->stop_keeper);
        hypervisor_call(session->hypervisor,
                        &(struct xen_xcmiss_op){.cmd = XEN_XCMISS_leave, .session = session->id});
    }
    hypervisor_close(session->hypervisor);
}
