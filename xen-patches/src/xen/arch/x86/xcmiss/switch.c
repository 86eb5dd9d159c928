/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counting on one CPU: the hook in context_switch(), and starting, flushing and
 * stopping.  All of it runs with interrupts off.  The hook takes no lock,
 * writes no cache line that another CPU writes meanwhile, and touches no MSR
 * unless the next vCPU reads the counters itself.
 */

#include <xen/lib.h>

#include "private.h"

struct xcmiss_hook __read_mostly xcmiss_hook;

static always_inline struct xen_xcmiss_record *begin_record(
    struct xcmiss_cpu *c, unsigned int nr)
{
    /* dom0 may be able to write to the ring, so nothing is read from it. */
    struct xen_xcmiss_record *record =
        likely(c->ring)
        ? c->ring + ((c->seq * xcmiss_record_size(nr)) & xcmiss_hook.ring_mask)
        : &c->scratch;

    ACCESS_ONCE(record->seq) = 0;
    smp_wmb();

    return record;
}

static always_inline void end_record(struct xcmiss_cpu *c,
                                     struct xen_xcmiss_record *record)
{
    smp_wmb();
    ACCESS_ONCE(record->seq) = c->seq;
    add_sized(&c->seq, 1);
}

static always_inline void charge_event(
    struct xcmiss_cpu *c, struct xcmiss_vcpu *totals,
    struct xen_xcmiss_record *record, unsigned int i)
{
    uint64_t delta = (xcmiss_rdpmc(xcmiss_hook.rdpmc[i]) - c->last[i]) &
                     xcmiss_hook.counter_mask;

    /* One instruction each, where += would load, add and store. */
    add_sized(&c->last[i], delta);
    add_sized(&totals->counts[i], delta);
    record->deltas[i] = delta;
}

/* Returns the CPU that the vCPU migrated from, if any. */
static unsigned int restamp(struct xcmiss_vcpu *totals, uint32_t stamp)
{
    uint32_t old = totals->stamp;

    if ( old == stamp )
        return XEN_XCMISS_NO_CPU;

    totals->stamp = stamp;

    if ( STAMP_IS_OF(old, xcmiss_session.id) )
    {
        totals->migrations++;
        return STAMP_CPU(old);
    }

    /* Clearing totals here spares a new session the walk over all vCPUs. */
    totals->cpu_ns = totals->switches = totals->migrations = 0;
    memset(totals->counts, 0, sizeof(totals->counts));

    return XEN_XCMISS_NO_CPU;
}

/*
 * Charges the CPU's time and events up to now to v.  @plain is a constant, and
 * promises four events, matching stamps and no use for recent usage.
 */
static always_inline void charge(struct xcmiss_cpu *c, struct vcpu *v,
                                 s_time_t now, unsigned int end, bool switched,
                                 bool plain)
{
    struct xcmiss_vcpu *totals = &v->xcmiss;
    unsigned int i, nr = plain ? 4 : xcmiss_hook.nr_events;
    struct xen_xcmiss_record *record = begin_record(c, nr);

    ASSERT(!local_irq_is_enabled());

    /* A flush can come between the scheduler's decision and the switch. */
    now = max(now, c->time);

    record->time = now;
    record->end = end;
    record->pick = c->pick;
    __builtin_memcpy(&record->serial, &totals->id, sizeof(totals->id));

    add_sized(&totals->version, 1);
    smp_wmb();

    record->from_cpu = plain ? XEN_XCMISS_NO_CPU : restamp(totals, c->stamp);
    totals->switches += switched;
    totals->cpu_ns += now - c->time;
    c->time = now;

    if ( plain )
    {
        charge_event(c, totals, record, 0);
        charge_event(c, totals, record, 1);
        charge_event(c, totals, record, 2);
        charge_event(c, totals, record, 3);
    }
    else
    {
        for ( i = 0; i < nr; i++ )
            charge_event(c, totals, record, i);

        if ( xcmiss_session.from_boot )
            xcmiss_track_recent(totals, now);
    }

    smp_wmb();
    add_sized(&totals->version, 1);
    record->version = totals->version;

    end_record(c, record);
}

static always_inline unsigned int slice_end(const struct vcpu *prev,
                                            s_time_t now)
{
    unsigned int state = ACCESS_ONCE(prev->runstate.state);

    BUILD_BUG_ON(XEN_XCMISS_END_BLOCKED != RUNSTATE_blocked);
    BUILD_BUG_ON(XEN_XCMISS_END_PAUSED != RUNSTATE_offline);
    BUILD_BUG_ON(XEN_XCMISS_END_PREEMPTED != 0 || XEN_XCMISS_END_YIELDED != 1);

    if ( state != RUNSTATE_runnable )
        return state;

    /* If it became runnable after the decision, it has been woken already. */
    smp_rmb();
    if ( unlikely(prev->runstate.state_entry_time > now) )
        return XEN_XCMISS_END_BLOCKED;

    return prev->xcmiss_yielded;
}

static always_inline void switch_slices(struct xcmiss_cpu *c, struct vcpu *prev,
                                        struct vcpu *next, bool plain)
{
    /* The scheduler has just read the clock, and xentop goes by that too. */
    s_time_t now = next->runstate.state_entry_time;

    charge(c, prev, now, slice_end(prev, now), true, plain);

    c->pick = next->sched_unit->xcmiss_pick;
    xcmiss_note_yield(next, false);
}

static noinline void switch_general(struct vcpu *prev, struct vcpu *next,
                                    struct xcmiss_cpu *c)
{
    if ( c->stamp == STAMP_STOPPED )
        return;

    switch_slices(c, prev, next, false);

    if ( xcmiss_reads_counters(next) )
        xcmiss_guest_load(c, next);
}

void xcmiss_switch(struct vcpu *prev, struct vcpu *next, unsigned int cpu)
{
    struct xcmiss_cpu *c = xcmiss_cpu(cpu);

    BUILD_BUG_ON(offsetof(struct xcmiss_cpu, last[4]) > 64);
    BUILD_BUG_ON(offsetof(struct xcmiss_vcpu, counts[4]) > 64);
    BUILD_BUG_ON(offsetof(struct xen_xcmiss_record, deltas[4]) != 64);
    BUILD_BUG_ON(sizeof(xcmiss_hook) > 64);
    BUILD_BUG_ON(NR_CPUS > XEN_XCMISS_NO_CPU);

    if ( unlikely(prev->xcmiss.stamp != c->stamp) ||
         unlikely(xcmiss_hook.general | xcmiss_reads_counters(next)) )
        switch_general(prev, next, c);
    else
        switch_slices(c, prev, next, true);
}

static uint64_t select_on(const struct xcmiss_cpu *c, unsigned int i)
{
    return xcmiss_session.events[i].select[c->where.core_type];
}

static void release_counters(struct xcmiss_cpu *c)
{
    unsigned int i;

    c->stamp = STAMP_STOPPED;
    c->ring = NULL;

    for ( i = 0; i < xcmiss_session.nr_events; i++ )
        xcmiss_pmu_release(xcmiss_session.events[i].counter, select_on(c, i));
}

static int claim_counters(struct xcmiss_cpu *c)
{
    const struct xen_xcmiss_event *events = xcmiss_session.events;
    unsigned int i;

    for ( i = 0; i < xcmiss_session.nr_events; i++ )
    {
        int rc = xcmiss_pmu_is_free(events[i].counter)
                 ? xcmiss_pmu_start(events[i].counter, select_on(c, i))
                 : -ENOSPC;

        if ( rc )
        {
            while ( i-- )
                xcmiss_pmu_stop(events[i].counter);

            return rc;
        }
    }

    for ( i = 0; i < xcmiss_session.nr_events; i++ )
        c->last[i] = xcmiss_rdpmc(xcmiss_hook.rdpmc[i]);

    return 0;
}

/* Also brings a CPU that is counting already up to date with tracing. */
void cf_check xcmiss_cpu_start(void *now)
{
    unsigned int cpu = smp_processor_id();
    struct xcmiss_cpu *c = xcmiss_cpu(cpu);
    struct xen_xcmiss_record *record;

    if ( c->stamp == STAMP_STOPPED )
    {
        int rc = claim_counters(c);

        if ( rc )
        {
            write_atomic(&xcmiss_session.error, rc);
            return;
        }

        c->stamp = STAMP(xcmiss_session.id, cpu);
        c->time = max(*(s_time_t *)now, c->time);
        c->pick = XEN_XCMISS_PICK_UNKNOWN;
        xcmiss_note_yield(current, false);
    }

    if ( !xcmiss_session.tracing )
        return;

    c->ring = c->ring_pages;

    record = begin_record(c, xcmiss_hook.nr_events);
    memset(record, 0, xcmiss_record_size(xcmiss_hook.nr_events) > 64
                      ? sizeof(*record) : 64);
    record->time = c->time;
    record->domid = DOMID_IDLE;
    record->vcpu = cpu;
    record->end = XEN_XCMISS_END_START;
    record->from_cpu = XEN_XCMISS_NO_CPU;
    end_record(c, record);
}

void cf_check xcmiss_cpu_flush(void *now)
{
    struct xcmiss_cpu *c = xcmiss_cpu(smp_processor_id());
    unsigned int i;

    if ( c->stamp == STAMP_STOPPED )
        return;

    charge(c, current, *(s_time_t *)now, XEN_XCMISS_END_RUNNING, false, false);

    /* Firmware can take a counter at any time.  No count beats a wrong one. */
    for ( i = 0; i < xcmiss_session.nr_events; i++ )
        if ( !xcmiss_pmu_runs(xcmiss_session.events[i].counter,
                              select_on(c, i)) )
            write_atomic(&xcmiss_session.error, -EIO);
}

void cf_check xcmiss_cpu_stop(void *now)
{
    xcmiss_cpu_flush(now);
    xcmiss_halt();
}

void xcmiss_halt(void)
{
    struct xcmiss_cpu *c;

    if ( !xcmiss_active() )
        return;

    xcmiss_sampler_cpu_stop();

    c = xcmiss_cpu(smp_processor_id());
    if ( c->stamp != STAMP_STOPPED )
        release_counters(c);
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
