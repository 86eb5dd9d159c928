/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The session: which slot counts what, and for how many users.
 *
 * A slot keeps its counter for as long as it has a user, and its totals are
 * never reset within a session.  So users come and go without disturbing each
 * other.  A CPU that has yet to hear of a change reads, at worst, a counter for
 * a slot that nobody looks at.
 */

#include <xen/cpu.h>
#include <xen/errno.h>
#include <xen/init.h>
#include <xen/timer.h>

#include "private.h"

#define TICK            SECONDS(1)

/* Well below the time that the narrowest counter needs to wrap. */
#define MAX_UNFLUSHED   SECONDS(10)

DEFINE_SPINLOCK(xcmiss_lock);
struct xcmiss_session xcmiss_session;

static struct xcmiss_session *const session = &xcmiss_session;
static struct timer xcmiss_ticker;

static void cf_check xcmiss_update_ipi(void *unused)
{
    int rc = xcmiss_cpu_update();

    if ( rc )
        write_atomic(&session->start_error, rc);
}

static void cf_check xcmiss_flush_ipi(void *unused)
{
    xcmiss_cpu_flush();
}

static void xcmiss_set_hook(void)
{
    unsigned int slot, any = 0;

    for_each_slot ( slot, session->slots )
        any = slot;

    for ( slot = 0; slot < XEN_XCMISS_MAX_SLOTS; slot++ )
    {
        const struct xen_xcmiss_event *event = &session->events[any];

        if ( session->slots & SLOT_BIT(slot) )
            event = &session->events[slot];

        write_atomic(&xcmiss_hook.rdpmc[slot],
                     counter_rdpmc_index(event->counter));
    }

    xcmiss_hook.nr_slots = any + 1;
    xcmiss_hook.general = any >= XEN_XCMISS_RECORD_SLOTS ||
                          session->always_slots;
}

/* Has every CPU do this from now on.  The caller holds the CPU maps. */
static int xcmiss_update_cpus(unsigned int slots, unsigned int ring_parts)
{
    ASSERT_XCMISS_LOCKED();

    session->slots = slots;
    session->ring_parts = ring_parts;
    session->start_error = 0;

    if ( slots )
        xcmiss_set_hook();

    on_selected_cpus(&cpu_online_map, xcmiss_update_ipi, NULL, 1);
    session->flushed = NOW();

    return session->start_error;
}

static void xcmiss_session_begin(void)
{
    do {
        session->id++;
    } while ( STAMP_IS_OF(0, session->id) ||
              STAMP_IS_OF(STAMP_STOPPED, session->id) );

    session->running = true;
    session->error = 0;

    xcmiss_hook.counter_mask = (1ULL << xcmiss_pmu.bits) - 1;
    xcmiss_hook.active = true;

    set_timer(&xcmiss_ticker, NOW() + TICK);
}

static void xcmiss_session_end(void)
{
    xcmiss_sampler_end();
    xcmiss_update_cpus(0, 0);

    if ( session->error )
    {
        printk(XENLOG_WARNING "xcmiss: a CPU cannot count (%d), stopping\n",
               session->error);
        xcmiss_readers_fail();
        xcmiss_access_spoil();
    }

    xcmiss_hook.active = false;
    session->running = false;
    session->always_slots = 0;
    memset(session->users, 0, sizeof(session->users));
    stop_timer(&xcmiss_ticker);
}

static unsigned int xcmiss_used_slots(void)
{
    unsigned int slot, slots = 0;

    for_each_slot ( slot, session->slots )
        if ( session->users[slot] )
            slots |= SLOT_BIT(slot);

    return slots;
}

static bool xcmiss_session_has_surplus(void)
{
    return session->slots != xcmiss_used_slots() ||
           session->ring_parts != xcmiss_readers_ring_parts();
}

/* The caller holds the CPU maps. */
static void xcmiss_session_prune(void)
{
    if ( !session->running )
        return;

    if ( xcmiss_sampler_is_over() )
        xcmiss_sampler_end();

    if ( session->error || !xcmiss_used_slots() )
        xcmiss_session_end();
    else if ( xcmiss_session_has_surplus() )
        xcmiss_update_cpus(xcmiss_used_slots(), xcmiss_readers_ring_parts());
}

void xcmiss_session_review(void)
{
    ASSERT_XCMISS_LOCKED();

    if ( !session->error && !xcmiss_session_has_surplus() &&
         !xcmiss_sampler_is_over() )
        return;

    /* While CPUs are being plugged, this is left to the next tick. */
    if ( !get_cpu_maps() )
        return;

    xcmiss_session_prune();
    put_cpu_maps();
}

int xcmiss_session_flush(void)
{
    unsigned int cpu;

    ASSERT_XCMISS_LOCKED();

    if ( !get_cpu_maps() )
        return -EAGAIN;

    on_selected_cpus(&cpu_online_map, xcmiss_flush_ipi, NULL, 1);

    session->flushed = NOW();
    for_each_online_cpu ( cpu )
        session->flushed = min(session->flushed, xcmiss_cpu(cpu)->flushed);

    put_cpu_maps();

    return session->error ? -EIO : 0;
}

void xcmiss_session_get(unsigned int slots)
{
    unsigned int slot;

    ASSERT_XCMISS_LOCKED();
    ASSERT(!(slots & ~session->slots));

    for_each_slot ( slot, slots )
        session->users[slot]++;
}

void xcmiss_session_put(unsigned int slots)
{
    unsigned int slot;

    ASSERT_XCMISS_LOCKED();

    for_each_slot ( slot, slots )
    {
        ASSERT(session->users[slot]);
        session->users[slot]--;
    }
}

uint64_t xcmiss_session_free_counters(void)
{
    uint64_t free = xcmiss_pmu_free_counters() & ~xcmiss_sampler_counter();
    unsigned int slot;

    ASSERT_XCMISS_LOCKED();

    for_each_slot ( slot, session->slots )
        free &= ~COUNTER_BIT(session->events[slot].counter);

    return free;
}

/* Gives an event one of @slots, or else adds one on a counter from @free. */
static int xcmiss_find_slot(struct xen_xcmiss_event *event, unsigned int *slots,
                            uint64_t *free)
{
    unsigned int slot;

    for_each_slot ( slot, *slots )
        if ( !memcmp(event->select, session->events[slot].select,
                     sizeof(event->select)) )
        {
            *event = session->events[slot];
            return 0;
        }

    if ( !(*free & COUNTER_BIT(event->counter)) )
        return -ENOSPC;

    for_each_slot ( slot, ~*slots )
    {
        event->slot = slot;
        session->events[slot] = *event;
        *slots |= SLOT_BIT(slot);
        *free &= ~COUNTER_BIT(event->counter);
        return 0;
    }

    return -ENOSPC;
}

/* The caller holds the CPU maps. */
static int xcmiss_session_extend(unsigned int slots, unsigned int ring_parts)
{
    bool first = !session->running;
    int rc;

#ifdef CONFIG_XENOPROF
    if ( xenoprof_has_counters() )
        return -EBUSY;
#endif

    ring_parts = max(ring_parts, session->ring_parts);
    if ( slots == session->slots && ring_parts == session->ring_parts )
        return 0;

    rc = xcmiss_rings_prepare(ring_parts);
    if ( rc )
        return rc;

    if ( first )
        xcmiss_session_begin();

    rc = xcmiss_update_cpus(slots, ring_parts);
    if ( rc )
        xcmiss_session_prune();
    else if ( first )
        xcmiss_waits_start();

    return rc;
}

int xcmiss_session_add(struct xen_xcmiss_event *events, unsigned int nr,
                       bool trace, unsigned int *slots,
                       unsigned int *ring_parts)
{
    unsigned int i, all_slots;
    uint64_t free;
    int rc;

    ASSERT_XCMISS_LOCKED();

    if ( !get_cpu_maps() )
        return -EAGAIN;

    xcmiss_session_prune();

    all_slots = session->slots;
    free = xcmiss_session_free_counters();
    *slots = 0;

    for ( i = 0; i < nr; i++ )
    {
        rc = xcmiss_find_slot(&events[i], &all_slots, &free);
        if ( rc )
            goto out;

        *slots |= SLOT_BIT(events[i].slot);
    }

    *ring_parts = 0;
    if ( trace )
        *ring_parts = (*slots >> XEN_XCMISS_RECORD_SLOTS) ? NR_RING_PARTS : 1;

    rc = xcmiss_session_extend(all_slots, *ring_parts);
    if ( !rc )
        xcmiss_session_get(*slots);

 out:
    put_cpu_maps();

    return rc;
}

static void cf_check xcmiss_tick(void *unused)
{
    /* A timer that waited for the lock would hold up every other timer. */
    if ( !spin_trylock(&xcmiss_lock) )
    {
        set_timer(&xcmiss_ticker, NOW() + MILLISECS(1));
        return;
    }

    xcmiss_readers_expire();
    xcmiss_session_review();

    if ( session->running )
    {
        if ( NOW() - session->flushed >= MAX_UNFLUSHED )
            xcmiss_session_flush();

        set_timer(&xcmiss_ticker, NOW() + TICK);
    }

    spin_unlock(&xcmiss_lock);
}

void __init xcmiss_session_init(void)
{
    init_timer(&xcmiss_ticker, xcmiss_tick, NULL, 0);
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
