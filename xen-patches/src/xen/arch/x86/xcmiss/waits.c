/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the hook's counting of waits needs around it: a starting point, time
 * under a cap, and reading.
 *
 * A reader gets only the rows of a histogram that have changed since it last
 * looked, so that a host of mostly idle domains is cheap to watch.
 */

#include "private.h"

/*
 * The CPUs count already.  A vCPU that is charged before this reaches it goes
 * without one wait, at a time when no reader has its baseline yet.
 */
void xcmiss_waits_start(void)
{
    struct domain *d;
    struct vcpu *v;

    ASSERT_XCMISS_LOCKED();

    rcu_read_lock(&domlist_read_lock);

    for_each_domain ( d )
        for_each_vcpu ( d, v )
        {
            struct xcmiss_start *start = &v->xcmiss.start;

            start->waited = ACCESS_ONCE(v->runstate.time[RUNSTATE_runnable]);
            start->wait_kind = v->runstate.state == RUNSTATE_blocked;
            smp_wmb();
            write_atomic(&start->session, xcmiss_session.id);
        }

    rcu_read_unlock(&domlist_read_lock);
}

/*
 * Brings a copy of the cap's sums up to now.  A parked vCPU that wants to run
 * is offline.  Credit2 bypasses the runstate, though: one that it parks in the
 * run queue stays runnable, and one that it puts back there stays offline.
 * For the latter, since holds minus the time at which the cap let go.
 *
 * The runstate is read without its lock, which not every caller may take.
 */
static void xcmiss_cap_catch_up(const struct vcpu *v, struct xcmiss_cap *cap)
{
    int state = ACCESS_ONCE(v->runstate.state);
    s_time_t entered, held;

    if ( state != RUNSTATE_offline && state != RUNSTATE_runnable )
        return;

    smp_rmb();
    entered = v->runstate.state_entry_time;

    if ( cap->since > 0 )
    {
        held = max_t(s_time_t, NOW() - max(entered, cap->since), 0);
        cap->held_ns += held;
        if ( state == RUNSTATE_runnable )
            cap->runnable_ns += held;
    }
    else if ( state == RUNSTATE_offline && entered <= -cap->since &&
              vcpu_runnable(v) )
        cap->runnable_ns -= max_t(s_time_t, NOW() + cap->since, 0);
}

static void xcmiss_cap_set_since(struct vcpu *v, s_time_t since)
{
    struct xcmiss_vcpu *totals = &v->xcmiss;
    struct xcmiss_cap *cap = &totals->cap;
    uint64_t before = cap->runnable_ns;

    xcmiss_write_begin(&cap->version);

    /* One still on its CPU has lost no time, and the hook is due. */
    if ( !ACCESS_ONCE(v->is_running) )
        xcmiss_cap_catch_up(v, cap);

    cap->since = since;

    /* Correct its next wait. */
    if ( cap->runnable_ns != before )
    {
        totals->waited += cap->runnable_ns - before;
        totals->start.waited += cap->runnable_ns - before;
    }

    xcmiss_write_end(&cap->version);
}

void xcmiss_note_capped(const struct sched_unit *unit, bool capped)
{
    s_time_t now = NOW();
    struct vcpu *v;

    for_each_sched_unit_vcpu ( unit, v )
        xcmiss_cap_set_since(v, capped ? now : -now);
}

void xcmiss_waits_picked(const struct sched_unit *unit)
{
    struct vcpu *v;

    for_each_sched_unit_vcpu ( unit, v )
        if ( unlikely(v->runstate.state == RUNSTATE_offline) )
            xcmiss_cap_set_since(v, 0);
}

void xcmiss_waits_read_times(struct vcpu *v, struct xen_xcmiss_totals *out)
{
    const struct xcmiss_vcpu *totals = &v->xcmiss;
    struct vcpu_runstate_info runstate;
    struct xcmiss_cap cap;
    uint64_t runnable, waited;
    uint32_t version;

    do {
        version = xcmiss_read_begin(&totals->cap.version);
        cap = totals->cap;

        if ( STAMP_IS_OF(totals->stamp, xcmiss_session.id) )
        {
            waited = totals->waited;
            out->waiting_kind = totals->wait_kind;
        }
        else
        {
            waited = totals->start.waited;
            out->waiting_kind = totals->start.wait_kind;
        }

        vcpu_runstate_get(v, &runstate);
    } while ( xcmiss_read_retry(&totals->cap.version, version) );

    waited -= cap.runnable_ns;
    xcmiss_cap_catch_up(v, &cap);
    runnable = runstate.time[RUNSTATE_runnable];

    out->capped_ns = cap.held_ns;
    out->wait_ns = max_t(int64_t, runnable - cap.runnable_ns, 0);
    out->waiting_ns = max_t(int64_t, out->wait_ns - waited, 0);
}

static uint64_t xcmiss_rows_in_use(const struct xcmiss_histogram *histogram)
{
    uint64_t rows = 0;
    unsigned int bucket;

    for ( bucket = 0; bucket < XEN_XCMISS_WAIT_BUCKETS; bucket++ )
        if ( histogram->counts[bucket][XEN_XCMISS_WAIT_OTHER] |
             histogram->counts[bucket][XEN_XCMISS_WAIT_WAKEUP] )
            rows |= 1ULL << (bucket / XEN_XCMISS_ROW_BUCKETS);

    return rows;
}

unsigned int xcmiss_waits_read_rows(struct vcpu *v,
                                    const struct xcmiss_reader *reader,
                                    struct xen_xcmiss_wait_row *rows)
{
    struct xcmiss_histogram *histogram = v->xcmiss.histogram;
    uint64_t wanted;
    unsigned int i, nr = 0;

    ASSERT_XCMISS_LOCKED();

    if ( read_atomic(&v->xcmiss.changed_rows) )
    {
        uint64_t changed = xchg(&v->xcmiss.changed_rows, 0);

        for ( i = 0; i < ARRAY_SIZE(histogram->unread_rows); i++ )
            histogram->unread_rows[i] |= changed;
    }

    if ( reader )
        wanted = histogram->unread_rows[reader->index];
    else
        wanted = xcmiss_rows_in_use(histogram);

    for ( ; wanted; wanted &= wanted - 1 )
    {
        struct xen_xcmiss_wait_row *row = &rows[nr++];

        row->first_bucket = __builtin_ctzll(wanted) * XEN_XCMISS_ROW_BUCKETS;
        __builtin_memcpy(row->counts, histogram->counts[row->first_bucket],
                         sizeof(row->counts));
    }

    return nr;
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
