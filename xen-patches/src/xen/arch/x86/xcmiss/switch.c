/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Counting on one CPU: the hook in context_switch(), and starting, flushing and
 * stopping.  All of it runs with interrupts off.  The hook takes no lock,
 * writes no cache line that another CPU writes meanwhile, and touches no MSR
 * unless the next vCPU reads the counters itself.
 *
 * A vCPU's time runnable stands still while it runs.  So the wait before a
 * slice is counted along with the slice, and in the same update of the totals.
 */

#include <xen/lib.h>

#include "private.h"

/* The histogram has 2^4 buckets an octave, and none narrower than 2^5 ns. */
#define OCTAVE_ORDER    4
#define FINEST_ORDER    5
#define LONGEST_WAIT    ((1UL << 38) - 1)

/* The hook is compiled once for each of these cases. */
enum xcmiss_path {
    PATH_PLAIN,                 /* Four slots, and nothing out of the way. */
    PATH_WIDE,                  /* More slots, or xcmiss=always. */
    PATH_ANY,                   /* Stamps may differ, too. */
};

struct xcmiss_hook __read_mostly xcmiss_hook;

static always_inline unsigned int xcmiss_ring_offset(const struct xcmiss_cpu *c)
{
    return (c->seq * sizeof(struct xen_xcmiss_record)) & xcmiss_hook.ring_mask;
}

/* dom0 may be able to write to the ring, so nothing is read from it. */
static always_inline struct xen_xcmiss_record *xcmiss_next_record(
    struct xcmiss_cpu *c)
{
    if ( unlikely(!c->ring) )
        return &c->scratch;

    return c->ring + xcmiss_ring_offset(c);
}

static always_inline void xcmiss_publish(struct xcmiss_cpu *c,
                                         struct xen_xcmiss_record *record)
{
    smp_wmb();
    ACCESS_ONCE(record->seq) = c->seq;
    add_sized(&c->seq, 1);
}

static always_inline uint64_t xcmiss_charge_slot(
    struct xcmiss_cpu *c, struct xcmiss_vcpu *totals, unsigned int slot)
{
    uint64_t delta = (xcmiss_rdpmc(xcmiss_hook.rdpmc[slot]) - c->last[slot]) &
                     xcmiss_hook.counter_mask;

    /* One instruction each, where += would load, add and store. */
    add_sized(&c->last[slot], delta);
    add_sized(&totals->counts[slot], delta);

    return delta;
}

static always_inline void xcmiss_charge_extension(struct xcmiss_cpu *c,
                                                  struct xcmiss_vcpu *totals)
{
    struct xen_xcmiss_extension *extension = &c->scratch_extension;
    unsigned int slot, nr_slots = ACCESS_ONCE(xcmiss_hook.nr_slots);

    if ( nr_slots <= XEN_XCMISS_RECORD_SLOTS )
        return;

    if ( c->extension )
        extension = c->extension + xcmiss_ring_offset(c);

#pragma GCC unroll 8
    for ( slot = XEN_XCMISS_RECORD_SLOTS; slot < XEN_XCMISS_MAX_SLOTS; slot++ )
    {
        extension->deltas[slot - XEN_XCMISS_RECORD_SLOTS] =
            xcmiss_charge_slot(c, totals, slot);

        if ( slot + 1 == nr_slots )
            break;
    }
}

static always_inline unsigned long xcmiss_wait_bucket(unsigned long wait)
{
    unsigned long shift = wait | (1U << (OCTAVE_ORDER + FINEST_ORDER));

    /* Xen's flsl() differs between releases, and allows for 0. */
    asm ( "bsr %0, %0; sub %1, %0" : "+r" (shift) : "i" (OCTAVE_ORDER) );
    wait >>= shift;

    return wait + (shift << OCTAVE_ORDER) - (FINEST_ORDER << OCTAVE_ORDER);
}

/* Counts the wait before v's slice. */
static always_inline void xcmiss_count_wait(struct vcpu *v, unsigned long kind,
                                            struct xen_xcmiss_record *record)
{
    struct xcmiss_vcpu *totals = &v->xcmiss;
    unsigned long wait = v->runstate.time[RUNSTATE_runnable] - totals->waited;
    unsigned long bucket, rows;

    add_sized(&totals->waited, wait);
    totals->wait_sum[kind] += wait;

    if ( unlikely(wait > totals->wait_max[kind]) )
        totals->wait_max[kind] = wait;

    if ( unlikely(wait != (uint32_t)wait) )
    {
        wait = min(wait, LONGEST_WAIT);
        record->wait_ns_high = wait >> 32;
    }

    record->wait_ns_low = wait;

    bucket = xcmiss_wait_bucket(wait);
    totals->histogram->counts[bucket][kind]++;

    /* Not atomic.  At worst, a row that a reader has just taken comes again. */
    rows = 1UL << (bucket / XEN_XCMISS_ROW_BUCKETS);
    totals->changed_rows |= rows;
}

static always_inline unsigned int xcmiss_distance(
    const struct xen_xcmiss_cpu *a, const struct xen_xcmiss_cpu *b)
{
    if ( a->node != b->node )
        return XEN_XCMISS_OTHER_NODE;

    if ( a->llc_id != b->llc_id )
        return XEN_XCMISS_OTHER_LLC;

    if ( a->core != b->core )
        return XEN_XCMISS_SAME_LLC;

    return XEN_XCMISS_SAME_CORE;
}

/* Clears totals from another session.  True if the vCPU's wait is known. */
static noinline bool xcmiss_first_charge(struct vcpu *v)
{
    struct xcmiss_vcpu *totals = &v->xcmiss;

    totals->cpu_ns = 0;
    totals->switches = 0;
    memset(totals->counts, 0, sizeof(totals->counts));
    memset(totals->migrations, 0, sizeof(totals->migrations));
    memset(totals->wait_sum, 0, sizeof(totals->wait_sum));
    memset(totals->wait_max, 0, sizeof(totals->wait_max));

    if ( read_atomic(&totals->start.session) != xcmiss_session.id )
    {
        totals->waited = v->runstate.time[RUNSTATE_runnable];
        return false;
    }

    smp_rmb();
    totals->waited = totals->start.waited;
    totals->wait_kind = totals->start.wait_kind;

    return true;
}

/* Deals with stamps that differ.  True if there is a wait to be counted. */
static always_inline bool xcmiss_restamp(const struct xcmiss_cpu *c,
                                         struct vcpu *v,
                                         struct xen_xcmiss_record *record)
{
    struct xcmiss_vcpu *totals = &v->xcmiss;
    uint32_t old = totals->stamp;
    const struct xcmiss_cpu *from;

    if ( old == c->stamp )
        return true;

    totals->stamp = c->stamp;

    if ( unlikely(!STAMP_IS_OF(old, xcmiss_session.id)) )
        return xcmiss_first_charge(v);

    if ( old == (c->stamp | STAMP_CUT) )
        return false;

    from = xcmiss_cpu(STAMP_CPU(old));
    totals->migrations[xcmiss_distance(&from->where, &c->where)]++;
    record->from_cpu = STAMP_CPU(old);

    return true;
}

/* Charges the CPU's time and events up to now to v.  The last two are fixed. */
static always_inline void xcmiss_charge(struct xcmiss_cpu *c, struct vcpu *v,
                                        s_time_t now, unsigned int flags,
                                        bool switched, enum xcmiss_path path)
{
    struct xcmiss_vcpu *totals = &v->xcmiss;
    struct xen_xcmiss_record *record = xcmiss_next_record(c);
    bool waited = true;

    ASSERT(!local_irq_is_enabled());

    record->time = now;
    __builtin_memcpy(&record->serial, &totals->id, sizeof(totals->id));
    record->wait_ns_high = 0;
    record->tag = totals->tag;

    xcmiss_write_begin(&totals->version);

    if ( path == PATH_ANY )
        waited = xcmiss_restamp(c, v, record);

    now -= c->time;
    add_sized(&c->time, now);
    add_sized(&totals->cpu_ns, now);

    if ( likely(waited && totals->histogram) )
    {
        unsigned long kind = totals->wait_kind;

        flags += kind * XEN_XCMISS_RECORD_WOKE;
        xcmiss_count_wait(v, kind, record);
    }
    else
        record->wait_ns_low = 0;

    record->flags = flags;

    if ( switched )
    {
        add_sized(&totals->switches, 1);
        totals->wait_kind =
            (flags & XEN_XCMISS_RECORD_END) == XEN_XCMISS_END_BLOCKED;
        totals->tag = 0;
    }
    else
        totals->stamp |= STAMP_CUT;

    /* A slot that is not in use repeats another's counter. */
    record->deltas[0] = xcmiss_charge_slot(c, totals, 0);
    record->deltas[1] = xcmiss_charge_slot(c, totals, 1);
    record->deltas[2] = xcmiss_charge_slot(c, totals, 2);
    record->deltas[3] = xcmiss_charge_slot(c, totals, 3);

    if ( path != PATH_PLAIN )
    {
        xcmiss_charge_extension(c, totals);
        totals->updated = c->time;
    }

    xcmiss_write_end(&totals->version);
    record->version = totals->version;

    xcmiss_publish(c, record);

    if ( path != PATH_PLAIN && xcmiss_session.always_slots &&
         unlikely(totals->cpu_ns - totals->newer.cpu_ns >= XCMISS_RECENT_NS) )
        xcmiss_keep_recent(totals);
}

static always_inline unsigned int xcmiss_slice_end(const struct vcpu *prev,
                                                   s_time_t decided)
{
    unsigned int state = ACCESS_ONCE(prev->runstate.state);

    BUILD_BUG_ON(XEN_XCMISS_END_BLOCKED != RUNSTATE_blocked);
    BUILD_BUG_ON(XEN_XCMISS_END_PAUSED != RUNSTATE_offline);
    BUILD_BUG_ON(XEN_XCMISS_END_PREEMPTED != 0 || XEN_XCMISS_END_YIELDED != 1);

    if ( state != RUNSTATE_runnable )
        return state;

    /* If it became runnable after the decision, it has been woken already. */
    smp_rmb();
    if ( unlikely(prev->runstate.state_entry_time > decided) )
        return XEN_XCMISS_END_BLOCKED;

    return prev->xcmiss_yielded;
}

/* Why a unit was picked, in its place among a record's flags. */
static always_inline unsigned int xcmiss_pick(const struct sched_unit *unit)
{
    unsigned int pick;

    /* BOOST is 0, UNDER -1 and OVER -2, but a patch may add priorities. */
    if ( unit->xcmiss_priority )
        pick = min(XEN_XCMISS_PICK_BOOST - *unit->xcmiss_priority + 0U,
                   XEN_XCMISS_PICK_OVER + 0U);
    else
        pick = unit->xcmiss_pick;

    pick += unit->migrated * XEN_XCMISS_PICK_STOLEN;

    return pick * (XEN_XCMISS_RECORD_PICK & -XEN_XCMISS_RECORD_PICK);
}

/*
 * Whether the time at which next began to run, which saves reading the clock,
 * can end the CPU's record.  It cannot if it comes from the clock of a CPU that
 * woke next, or if a flush came between the decision and the switch.
 */
static always_inline bool xcmiss_decision_time_ok(const struct xcmiss_cpu *c,
                                                  const struct vcpu *next)
{
    s_time_t decided = next->runstate.state_entry_time;

    return decided == next->sched_unit->state_entry_time && decided > c->time;
}

static s_time_t xcmiss_now(const struct xcmiss_cpu *c)
{
    return max(NOW(), c->time + 1);
}

static always_inline void xcmiss_switch_at(struct xcmiss_cpu *c,
                                           struct vcpu *prev, struct vcpu *next,
                                           s_time_t now, enum xcmiss_path path)
{
    unsigned int flags = c->pick;

    flags += xcmiss_slice_end(prev, next->runstate.state_entry_time);
    c->pick = xcmiss_pick(next->sched_unit);
    xcmiss_note_yield(next, false);

    xcmiss_charge(c, prev, now, flags, true, path);
}

static noinline void xcmiss_switch_general(struct vcpu *prev, struct vcpu *next,
                                           struct xcmiss_cpu *c)
{
    s_time_t now = next->runstate.state_entry_time;

    if ( c->stamp == STAMP_STOPPED )
        return;

    if ( unlikely(!xcmiss_decision_time_ok(c, next)) )
        now = xcmiss_now(c);

    xcmiss_switch_at(c, prev, next, now, PATH_ANY);

    if ( xcmiss_reads_counters(next) )
        xcmiss_guest_load(c, next);
}

static noinline void xcmiss_switch_wide(struct vcpu *prev, struct vcpu *next,
                                        struct xcmiss_cpu *c)
{
    xcmiss_switch_at(c, prev, next, next->runstate.state_entry_time, PATH_WIDE);
}

void xcmiss_switch(struct vcpu *prev, struct vcpu *next, unsigned int cpu)
{
    struct xcmiss_cpu *c = xcmiss_cpu(cpu);

    BUILD_BUG_ON(offsetof(struct xcmiss_cpu, last[4]) > 64);
    BUILD_BUG_ON(offsetof(struct xcmiss_vcpu, counts[4]) > 128);
    BUILD_BUG_ON(sizeof(struct xen_xcmiss_record) != 64);
    BUILD_BUG_ON(sizeof(struct xen_xcmiss_extension) != 64);
    BUILD_BUG_ON(sizeof(xcmiss_hook) > 64);
    BUILD_BUG_ON(NR_CPUS > STAMP_CUT);

    if ( unlikely(xcmiss_reads_counters(next)) ||
         unlikely(prev->xcmiss.stamp != c->stamp) ||
         unlikely(!xcmiss_decision_time_ok(c, next)) )
        xcmiss_switch_general(prev, next, c);
    else if ( unlikely(xcmiss_hook.general) )
        xcmiss_switch_wide(prev, next, c);
    else
        xcmiss_switch_at(c, prev, next, next->runstate.state_entry_time,
                         PATH_PLAIN);
}

void xcmiss_note_credit2_pick(struct sched_unit *unit, bool tickled, bool reset,
                              bool less_credit)
{
    xcmiss_waits_picked(unit);

    if ( less_credit )
        xcmiss_note_pick(unit, XEN_XCMISS_PICK_YIELD);
    else if ( tickled )
        xcmiss_note_pick(unit, XEN_XCMISS_PICK_TICKLED);
    else if ( reset )
        xcmiss_note_pick(unit, XEN_XCMISS_PICK_RESET);
    else
        xcmiss_note_pick(unit, XEN_XCMISS_PICK_CREDIT);
}

void xcmiss_tag(const struct sched_unit *unit, uint16_t value)
{
    struct vcpu *v;

    if ( !xcmiss_active() )
        return;

    for_each_sched_unit_vcpu ( unit, v )
        v->xcmiss.tag = value;
}

static uint64_t xcmiss_select(const struct xcmiss_cpu *c, unsigned int slot)
{
    return xcmiss_session.events[slot].select[c->where.core_type];
}

static void xcmiss_stop_slots(struct xcmiss_cpu *c, unsigned int slots)
{
    unsigned int slot;

    for_each_slot ( slot, slots )
        xcmiss_pmu_release(xcmiss_session.events[slot].counter,
                           xcmiss_select(c, slot));

    c->slots &= ~slots;
}

static int xcmiss_start_slots(struct xcmiss_cpu *c, unsigned int slots)
{
    unsigned int slot;

    for_each_slot ( slot, slots )
    {
        unsigned int counter = xcmiss_session.events[slot].counter;
        int rc;

        if ( !xcmiss_pmu_is_free(counter) )
            return -ENOSPC;

        rc = xcmiss_pmu_start(counter, xcmiss_select(c, slot));
        if ( rc )
            return rc;

        c->slots |= SLOT_BIT(slot);
    }

    for_each_slot ( slot, slots )
        c->last[slot] = xcmiss_rdpmc(xcmiss_hook.rdpmc[slot]);

    return 0;
}

static void xcmiss_stop_ring(struct xcmiss_cpu *c)
{
    if ( !c->ring )
        return;

    c->ring_seq = c->seq;
    smp_wmb();
    c->ring = NULL;
    c->extension = NULL;
}

static void xcmiss_start_ring(struct xcmiss_cpu *c)
{
    struct xen_xcmiss_record *record;

    if ( c->ring )
        return;

    c->seq = c->ring_seq;
    smp_wmb();
    c->ring = c->parts[RING_RECORDS].pages;

    record = xcmiss_next_record(c);
    *record = (struct xen_xcmiss_record){
        .seq = c->seq - 1,      /* Not yet. */
        .time = c->time,
        .vcpu = smp_processor_id(),
        .from_cpu = XEN_XCMISS_NO_CPU,
        .flags = XEN_XCMISS_END_START,
    };
    xcmiss_publish(c, record);
}

void xcmiss_cpu_flush(void)
{
    struct xcmiss_cpu *c = xcmiss_cpu(smp_processor_id());
    unsigned int slot;

    if ( c->stamp == STAMP_STOPPED )
        return;

    xcmiss_charge(c, current, xcmiss_now(c), c->pick | XEN_XCMISS_END_RUNNING,
                  false, PATH_ANY);
    c->flushed = c->time;

    /* Firmware can take a counter at any time.  No count beats a wrong one. */
    for_each_slot ( slot, c->slots )
        if ( !xcmiss_pmu_runs(xcmiss_session.events[slot].counter,
                              xcmiss_select(c, slot)) )
            write_atomic(&xcmiss_session.error, -EIO);

    if ( xcmiss_pmu_frozen() )
        write_atomic(&xcmiss_session.error, -EIO);
}

int xcmiss_cpu_update(void)
{
    const struct xcmiss_session *session = &xcmiss_session;
    unsigned int cpu = smp_processor_id();
    struct xcmiss_cpu *c = xcmiss_cpu(cpu);
    int rc;

    ASSERT(!local_irq_is_enabled());

    xcmiss_cpu_flush();

    if ( !session->slots )
    {
        xcmiss_halt();
        return 0;
    }

    xcmiss_stop_slots(c, c->slots & ~session->slots);
    rc = xcmiss_start_slots(c, session->slots & ~c->slots);
    if ( rc )
        return rc;

    if ( c->stamp == STAMP_STOPPED )
    {
        c->stamp = STAMP(session->id, cpu);
        c->time = xcmiss_now(c);
        c->pick = XEN_XCMISS_PICK_UNKNOWN;
        xcmiss_note_yield(current, false);
    }

    c->extension = NULL;
    if ( session->ring_parts > RING_EXTENSION )
        c->extension = c->parts[RING_EXTENSION].pages;

    if ( session->ring_parts )
        xcmiss_start_ring(c);
    else
        xcmiss_stop_ring(c);

    return 0;
}

void xcmiss_halt(void)
{
    struct xcmiss_cpu *c;

    if ( !xcmiss_active() )
        return;

    xcmiss_sampler_cpu_stop();

    c = xcmiss_cpu(smp_processor_id());
    c->stamp = STAMP_STOPPED;
    xcmiss_stop_ring(c);
    xcmiss_stop_slots(c, c->slots);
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
