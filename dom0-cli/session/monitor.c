/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/monitor.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "base/fail.h"
#include "session/rings.h"

struct monitor {
    struct session session;
    struct ledger ledger;
    struct rings rings; /* Unused without a sink. */
    uint64_t read_at;   /* Xen's time. */
    gint64 chores_due;
};

static struct monitor *prepare(const char *events, uint64_t spared, slice_sink *sink, void *context)
{
    struct monitor *monitor = g_new0(struct monitor, 1);

    if (session_join_sparing(&monitor->session, events, sink, spared) == 0 &&
        ledger_open(&monitor->ledger, &monitor->session) == 0 &&
        (!sink || rings_open(&monitor->rings, &monitor->ledger, sink, context) == 0))
        return monitor;
    monitor_close(monitor);
    return NULL;
}

struct monitor *monitor_prepare(const char *events, slice_sink *sink, void *context)
{
    return prepare(events, 0, sink, context);
}

struct monitor *monitor_prepare_sparing(const char *events, uint64_t spared)
{
    return prepare(events, spared, NULL, NULL);
}

int monitor_begin(struct monitor *monitor)
{
    struct rings *rings = &monitor->rings;

    if ((rings->sink && rings_skip(rings) < 0) ||
        session_flush(&monitor->session, &monitor->read_at) < 0 ||
        ledger_update(&monitor->ledger) < 0)
        return -1;
    ledger_set_baseline(&monitor->ledger);
    monitor->chores_due = g_get_monotonic_time() + RENEWAL_US;
    return rings->sink ? rings_set_baseline(rings, monitor->read_at) : 0;
}

struct monitor *monitor_open(const char *events, slice_sink *sink, void *context)
{
    struct monitor *monitor = monitor_prepare(events, sink, context);

    if (monitor && monitor_begin(monitor) < 0)
        g_clear_pointer(&monitor, monitor_close);
    return monitor;
}

void monitor_close(struct monitor *monitor)
{
    if (!monitor)
        return;
    rings_close(&monitor->rings);
    ledger_close(&monitor->ledger);
    session_leave(&monitor->session);
    g_free(monitor);
}

const struct event_set *monitor_events(const struct monitor *monitor)
{
    return &monitor->session.events;
}

GHashTable *monitor_domains(const struct monitor *monitor)
{
    return monitor->ledger.domains;
}

struct session *monitor_session(struct monitor *monitor)
{
    return &monitor->session;
}

const struct domain *monitor_meet(struct monitor *monitor, uint32_t serial, uint16_t id)
{
    struct xen_xcmiss_record record = {.serial = serial, .domid = id};

    return ledger_meet(&monitor->ledger, &record) < 0
               ? NULL
               : domains_find(monitor->ledger.domains, serial);
}

struct host *monitor_host(struct monitor *monitor)
{
    return hypervisor_describe(monitor->session.hypervisor, true);
}

struct host *monitor_host_brief(struct monitor *monitor)
{
    return hypervisor_describe(monitor->session.hypervisor, false);
}

bool monitor_lapsed(const struct monitor *monitor)
{
    return monitor->session.lapsed;
}

static int do_what_is_due(struct monitor *monitor, gint64 now)
{
    struct rings *rings = &monitor->rings;

    if (now >= monitor->chores_due) {
        monitor->chores_due = now + RENEWAL_US;
        if (session_renew(&monitor->session) < 0 || ledger_update_deaths(&monitor->ledger) < 0 ||
            (rings->sink && rings_update(rings) < 0))
            return -1;
    }
    return rings->sink && now >= rings->due ? rings_drain(rings, false) : 0;
}

int monitor_wait(struct monitor *monitor, gint64 deadline, int fd)
{
    struct pollfd fds[] = {{.fd = fd, .events = POLLIN},
                           {.fd = monitor->ledger.names_fd, .events = POLLIN}};
    gint64 now = g_get_monotonic_time();

    do {
        if (do_what_is_due(monitor, now) < 0)
            return -1;

        gint64 until = MIN(deadline, monitor->chores_due);

        if (monitor->rings.sink)
            until = MIN(until, monitor->rings.due);
        now = g_get_monotonic_time();

        gint64 pause = MAX(until, now) - now;
        struct timespec timeout = {pause / G_USEC_PER_SEC, pause % G_USEC_PER_SEC * 1000};
        int ready = ppoll(fds, G_N_ELEMENTS(fds), &timeout, NULL);

        if (ready < 0 && errno != EINTR)
            return fail("cannot wait: %s", strerror(errno));
        if (ready > 0 && fds[1].revents && ledger_update_names(&monitor->ledger) < 0)
            return -1;
        if (ready > 0 && fds[0].revents)
            return 1;
        now = g_get_monotonic_time();
    } while (now < deadline);
    return 0;
}

int monitor_cut(struct monitor *monitor)
{
    return session_flush(&monitor->session, NULL);
}

int monitor_read(struct monitor *monitor, struct usage *usage, bool last)
{
    uint64_t before = monitor->read_at;

    if (session_flush(&monitor->session, &monitor->read_at) < 0 ||
        ledger_update(&monitor->ledger) < 0)
        return -1;
    ledger_settle(&monitor->ledger, usage);
    usage->elapsed_ns = MAX(monitor->read_at, before) - before;
    monitor->chores_due = g_get_monotonic_time() + RENEWAL_US;
    if (!monitor->rings.sink)
        return 0;

    /* A switch may have reached the totals and not yet its ring. A flush waits for it. */
    if ((last && monitor_cut(monitor) < 0) || rings_update(&monitor->rings) < 0)
        return -1;
    return rings_drain(&monitor->rings, last);
}
