/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/monitor.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "base/fail.h"
#include "session/entitlements.h"
#include "session/rings.h"

enum {
    UPKEEP_US = G_USEC_PER_SEC,
    SHARES_US = G_USEC_PER_SEC / 2,
    /* Well before a 32-bit bucket of a histogram can wrap. */
    UPDATE_US = 600 * G_USEC_PER_SEC,
    /* For xenstore, before and after counting. Meanwhile there is none. */
    PATIENCE_US = 2 * G_USEC_PER_SEC,
    /* A read that takes longer than these add up to was interrupted. */
    READ_NS = 1000000,
    READ_NS_PER_DOMAIN = 20000,
    READ_TRIES = 3,
};

struct monitor {
    struct session session;
    struct totals totals;
    struct rings rings; /* Unused without a sink. */
    uint64_t read_at;   /* Xen's time. */
    gint64 upkeep_due, update_due;

    struct entitlements entitlements;
    struct usage carried; /* What monitor_wait has read since the caller last did. */
    gint64 shares_due;
};

static int start(struct monitor *monitor, slice_sink *sink, void *context)
{
    struct hypervisor *hypervisor = monitor->session.hypervisor;

    hypervisor_set_patience(hypervisor, PATIENCE_US);
    if (totals_open(&monitor->totals, &monitor->session) < 0)
        return -1;

    /* Learn the names of pools and domains now, so that this work is not measured. */
    g_autoptr(Host) host G_GNUC_UNUSED = hypervisor_describe(hypervisor, false);

    if (!hypervisor_await_names(hypervisor))
        notice("xenstore does not answer, so new domains are named by their ids until it does");
    if (totals_update_names(&monitor->totals) < 0)
        return -1;
    return sink ? rings_open(&monitor->rings, &monitor->totals, sink, context) : 0;
}

static struct monitor *prepare(const char *events, uint64_t spared, slice_sink *sink, void *context)
{
    struct monitor *monitor = g_new0(struct monitor, 1);
    int result = session_join_sparing(&monitor->session, events, sink, spared);

    usage_init(&monitor->carried);
    monitor->shares_due = G_MAXINT64;

    if (result == 0)
        result = start(monitor, sink, context);
    if (result < 0)
        g_clear_pointer(&monitor, monitor_close);
    return monitor;
}

struct monitor *monitor_prepare(const char *events, slice_sink *sink, void *context)
{
    return prepare(events, 0, sink, context);
}

struct monitor *monitor_prepare_sparing(const char *events, uint64_t spared)
{
    return prepare(events, spared, NULL, NULL);
}

static int flush(struct monitor *monitor, uint64_t *time)
{
    struct session *session = &monitor->session;

    return session_check(session, hypervisor_flush(session->hypervisor, session->reader, time));
}

/*
 * Totals go on growing between the flush and their read. If dom0 lost its CPU just then, they would
 * not belong to the flush's time, so both are done again.
 */
static int flush_and_read(struct monitor *monitor)
{
    struct totals *totals = &monitor->totals;
    uint64_t limit = READ_NS + (uint64_t)READ_NS_PER_DOMAIN * g_hash_table_size(totals->domains);

    for (unsigned tries = 0; tries < READ_TRIES; tries++) {
        if (flush(monitor, &monitor->read_at) < 0)
            return -1;
        if (totals_update(totals) < 0)
            return -1;
        if (totals->updated_at <= monitor->read_at + limit)
            break;
    }
    monitor->upkeep_due = g_get_monotonic_time() + UPKEEP_US;
    monitor->update_due = g_get_monotonic_time() + UPDATE_US;
    if (monitor->totals.keeps_dead)
        monitor->shares_due = g_get_monotonic_time() + SHARES_US;
    return 0;
}

int monitor_begin(struct monitor *monitor)
{
    struct rings *rings = &monitor->rings;

    hypervisor_set_patience(monitor->session.hypervisor, 0);
    if (rings->sink && rings_skip(rings) < 0)
        return -1;
    if (flush_and_read(monitor) < 0)
        return -1;
    totals_set_baseline(&monitor->totals);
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
    totals_close(&monitor->totals);
    session_leave(&monitor->session);
    host_unref(monitor->entitlements.host);
    usage_free(&monitor->carried);
    g_free(monitor);
}

const struct event_set *monitor_events(const struct monitor *monitor)
{
    return &monitor->session.events;
}

GHashTable *monitor_domains(const struct monitor *monitor)
{
    return monitor->totals.domains;
}

int monitor_track_shares(struct monitor *monitor)
{
    monitor->totals.keeps_dead = !monitor->rings.sink;
    return entitlements_describe(&monitor->entitlements, monitor->session.hypervisor);
}

struct session *monitor_session(struct monitor *monitor)
{
    return &monitor->session;
}

const struct domain *monitor_domain(struct monitor *monitor, uint32_t serial, uint16_t id)
{
    if (totals_add_domain(&monitor->totals, serial, id) < 0)
        return NULL;
    return domains_find(monitor->totals.domains, serial);
}

struct host *monitor_host(struct monitor *monitor)
{
    return hypervisor_describe(monitor->session.hypervisor, true);
}

struct host *monitor_host_brief(struct monitor *monitor)
{
    return hypervisor_describe(monitor->session.hypervisor, false);
}

struct host *monitor_host_of_read(struct monitor *monitor)
{
    return monitor->entitlements.fresh ? host_ref(monitor->entitlements.host)
                                       : monitor_host_brief(monitor);
}

bool monitor_lapsed(const struct monitor *monitor)
{
    return monitor->session.lapsed;
}

static int keep_up(struct monitor *monitor, gint64 now)
{
    monitor->upkeep_due = now + UPKEEP_US;
    if (monitor->rings.sink && rings_update(&monitor->rings) < 0)
        return -1;
    if (now < monitor->update_due)
        return totals_update_deaths(&monitor->totals);
    monitor->update_due = now + UPDATE_US;
    return totals_update(&monitor->totals);
}

static int read_totals(struct monitor *monitor, struct usage *usage, bool last)
{
    struct totals *totals = &monitor->totals;
    uint64_t before = monitor->read_at;

    /* The caller has had its look at them. */
    if (totals->keeps_dead && !monitor->carried.elapsed_ns)
        totals_drop_dead(totals);
    if (flush_and_read(monitor) < 0)
        return -1;
    totals_take_usage(totals, MAX(monitor->read_at, before) - before, last, usage);
    return 0;
}

static int entitle(struct monitor *monitor, struct usage *usage)
{
    if (!monitor->entitlements.host)
        return 0;
    return entitlements_add(&monitor->entitlements, monitor->session.hypervisor, usage,
                            monitor->totals.domains);
}

static int carry(struct monitor *monitor)
{
    struct usage usage;

    usage_init(&usage);

    int result = read_totals(monitor, &usage, false);

    if (result == 0)
        result = entitle(monitor, &usage);
    usage_add(&monitor->carried, &usage);
    usage_free(&usage);
    return result;
}

static int do_what_is_due(struct monitor *monitor, gint64 now)
{
    struct rings *rings = &monitor->rings;

    if (now >= monitor->shares_due && carry(monitor) < 0)
        return -1;
    if (now >= monitor->upkeep_due && keep_up(monitor, now) < 0)
        return -1;
    return rings->sink && now >= rings->due ? rings_drain(rings, false) : 0;
}

int monitor_wait(struct monitor *monitor, gint64 deadline, int fd)
{
    struct pollfd fds[] = {{.fd = fd, .events = POLLIN},
                           {.fd = monitor->totals.names_fd, .events = POLLIN}};
    gint64 now = g_get_monotonic_time();

    do {
        if (do_what_is_due(monitor, now) < 0)
            return -1;

        gint64 until = MIN(deadline, MIN(monitor->upkeep_due, monitor->shares_due));

        if (monitor->rings.sink)
            until = MIN(until, monitor->rings.due);
        now = g_get_monotonic_time();

        gint64 pause = MAX(until, now) - now;
        struct timespec timeout = {pause / G_USEC_PER_SEC, pause % G_USEC_PER_SEC * 1000};
        int ready = ppoll(fds, G_N_ELEMENTS(fds), &timeout, NULL);

        if (ready < 0 && errno != EINTR)
            return fail("cannot wait: %s", strerror(errno));
        if (ready > 0 && fds[1].revents && totals_update_names(&monitor->totals) < 0)
            return -1;
        if (ready > 0 && fds[0].revents)
            return 1;
        now = g_get_monotonic_time();
    } while (now < deadline);
    return 0;
}

int monitor_cut(struct monitor *monitor)
{
    uint64_t time;

    if (flush(monitor, &time) < 0)
        return -1;
    /* Each wake-up of dom0 evicts guests' lines, so this one may as well stand for the next. */
    return rings_drain(&monitor->rings, false);
}

static int read_rings(struct monitor *monitor, bool last)
{
    uint64_t time;

    /* A switch may have reached the totals and not yet its ring. A flush waits for it. */
    if (last && flush(monitor, &time) < 0)
        return -1;
    if (rings_update(&monitor->rings) < 0)
        return -1;
    return rings_drain(&monitor->rings, last);
}

int monitor_read(struct monitor *monitor, struct usage *usage, bool last)
{
    if (read_totals(monitor, usage, last) < 0)
        return -1;
    if (monitor->rings.sink && read_rings(monitor, last) < 0)
        return -1;
    if (entitle(monitor, usage) < 0)
        return -1;
    if (monitor->carried.elapsed_ns) {
        usage_add(&monitor->carried, usage);
        usage_reset(usage);
        usage_add(usage, &monitor->carried);
        usage_reset(&monitor->carried);
    }
    if (!last)
        return 0;

    hypervisor_set_patience(monitor->session.hypervisor, PATIENCE_US);
    hypervisor_await_names(monitor->session.hypervisor);
    return totals_update_names(&monitor->totals);
}
