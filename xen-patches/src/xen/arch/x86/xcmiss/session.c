/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sessions: who wants which events counted, and for how long.
 *
 * Readers share one lease, which any of them renews.  They are also counted,
 * but only so that the last to leave can stop the session without delay.
 */

#include <xen/cpu.h>
#include <xen/errno.h>
#include <xen/event.h>
#include <xen/init.h>
#include <xen/timer.h>
#ifdef CONFIG_XENOPROF
#include <xen/xenoprof.h>
#endif

#include "private.h"

#define TICK            SECONDS(1)

/* Well below the time that the narrowest counter needs to wrap. */
#define MAX_UNFLUSHED   SECONDS(10)

DEFINE_SPINLOCK(xcmiss_lock);
struct xcmiss_session xcmiss_session;

static struct xcmiss_session *const session = &xcmiss_session;
static struct timer ticker;

/* The caller holds the CPU maps.  All CPUs get the same time. */
static void on_every_cpu(void (*fn)(void *now))
{
    s_time_t now = NOW();

    ASSERT(spin_is_locked(&xcmiss_lock));
    on_selected_cpus(&cpu_online_map, fn, &now, 1);
    session->flushed = now;
}

static void stop_session(void)
{
    xcmiss_sampler_end();
    on_every_cpu(xcmiss_cpu_stop);
    if ( session->error )
        xcmiss_guest_spoil_grants();

    xcmiss_hook.active = false;
    session->running = session->tracing = session->from_boot = false;
    session->readers = session->holds = 0;
    session->expiry = 0;
    stop_timer(&ticker);
}

static int start_session(const struct xen_xcmiss_event *events,
                         unsigned int nr, bool trace)
{
    unsigned int i;
    int rc;

    do {
        session->id++;
    } while ( STAMP_IS_OF(0, session->id) ||
              STAMP_IS_OF(STAMP_STOPPED, session->id) );

    session->running = true;
    session->tracing = trace;
    session->from_boot = system_state < SYS_STATE_active;
    session->error = 0;
    session->nr_events = nr;

    memset(session->events, 0, sizeof(session->events));
    for ( i = 0; i < nr; i++ )
    {
        session->events[i] = events[i];
        xcmiss_hook.rdpmc[i] = counter_rdpmc_index(events[i].counter);
    }

    xcmiss_hook.nr_events = nr;
    xcmiss_hook.general = nr != 4 || session->from_boot;
    xcmiss_hook.counter_mask = (1ULL << xcmiss_pmu.bits) - 1;
    xcmiss_hook.active = true;

    on_every_cpu(xcmiss_cpu_start);

    rc = session->error;
    if ( rc )
        stop_session();
    else
        set_timer(&ticker, NOW() + TICK);

    return rc;
}

static bool is_over(void)
{
    return session->running &&
           (session->error || (!session->holds && NOW() >= session->expiry));
}

void xcmiss_session_review(void)
{
    /* While CPUs are being plugged, this is left to the next tick. */
    if ( is_over() && get_cpu_maps() )
    {
        if ( session->error )
            printk(XENLOG_WARNING "xcmiss: a CPU cannot count (%d), stopping\n",
                   session->error);
        stop_session();
        put_cpu_maps();
    }
}

int xcmiss_session_check(uint32_t id)
{
    if ( id != session->id )
        return -ESTALE;

    if ( session->error )
        return -EIO;

    return session->running ? 0 : -ESTALE;
}

int xcmiss_session_flush(void)
{
    if ( !get_cpu_maps() )
        return -EAGAIN;

    on_every_cpu(xcmiss_cpu_flush);
    put_cpu_maps();

    return session->error ? -EIO : 0;
}

void xcmiss_session_renew(void)
{
    session->expiry = NOW() + MILLISECS(XEN_XCMISS_LEASE_MS);
}

void xcmiss_session_leave(void)
{
    if ( session->readers && !--session->readers )
        session->expiry = 0;

    xcmiss_session_review();
}

/* Gives each event the slot in which the session counts it. */
static int find_slots(struct xen_xcmiss_event *events, unsigned int nr)
{
    unsigned int i, slot;

    for ( i = 0; i < nr; i++ )
    {
        for ( slot = 0; slot < session->nr_events; slot++ )
            if ( !memcmp(events[i].select, session->events[slot].select,
                         sizeof(events[i].select)) )
                break;

        if ( slot == session->nr_events )
            return -EBUSY;

        events[i].slot = slot;
    }

    return 0;
}

static int allot_slots(struct xen_xcmiss_event *events, unsigned int nr)
{
    uint64_t free = xcmiss_pmu_free_counters();
    unsigned int i;

#ifdef CONFIG_XENOPROF
    if ( xenoprof_has_counters() )
        return -EBUSY;
#endif

    for ( i = 0; i < nr; i++ )
    {
        if ( !(free & COUNTER_BIT(events[i].counter)) )
            return -ENOSPC;

        free &= ~COUNTER_BIT(events[i].counter);
        events[i].slot = i;
    }

    return 0;
}

static int prepare_rings(unsigned int nr_events)
{
    unsigned int cpu;

    for_each_online_cpu ( cpu )
    {
        int rc;

        if ( xcmiss_cpu(cpu)->ring_stride == xcmiss_record_size(nr_events) )
            continue;

        rc = xcmiss_ring_prepare(cpu, nr_events);
        if ( rc )
            return rc;

        if ( hypercall_preempt_check() )
            return -ERESTART;
    }

    return 0;
}

int xcmiss_session_join(struct xen_xcmiss_event *events, unsigned int nr,
                        bool trace)
{
    int rc;

    if ( !get_cpu_maps() )
        return -EAGAIN;

    if ( is_over() )
        stop_session();

    if ( !session->running )
        rc = allot_slots(events, nr) ?: (trace ? prepare_rings(nr) : 0) ?:
             start_session(events, nr, trace);
    else if ( !(rc = find_slots(events, nr)) && trace && !session->tracing &&
              !(rc = prepare_rings(session->nr_events)) )
    {
        s_time_t now = NOW();

        session->tracing = true;
        on_selected_cpus(&cpu_online_map, xcmiss_cpu_start, &now, 1);
    }

    put_cpu_maps();

    if ( !rc )
    {
        session->readers++;
        xcmiss_session_renew();
    }

    return rc;
}

static void cf_check tick(void *unused)
{
    /* A timer that waited for the lock would hold up every other timer. */
    if ( !spin_trylock(&xcmiss_lock) )
    {
        set_timer(&ticker, NOW() + MILLISECS(1));
        return;
    }

    xcmiss_sampler_review();
    xcmiss_session_review();

    if ( session->running )
    {
        if ( NOW() - session->flushed >= MAX_UNFLUSHED )
            xcmiss_session_flush();

        set_timer(&ticker, NOW() + TICK);
    }

    spin_unlock(&xcmiss_lock);
}

void __init xcmiss_session_init(void)
{
    init_timer(&ticker, tick, NULL, 0);
}

/*
 * Local variables:
 * mode: C
 * c-file-style: "BSD"
 * c-basic-offset: 4
 * tab-width: 4
 * indent-tabs-mode: nil
 * End:
 */
