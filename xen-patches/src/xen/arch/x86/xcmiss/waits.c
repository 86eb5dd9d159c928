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
 * Adds the time for which a parked vCPU has wanted to run.  It is offline then,
 * or still runnable if credit2 parked it in the run queue, and stays so.  The
 * runstate is read without its lock, which credit2 holds and credit does not.
 */
static void xcmiss_add_parked_time(const struct vcpu *v, struct xcmiss_cap *cap)
{
    int state = ACCESS_ONCE(v->runstate.state);
    s_time_t since, held;

    if ( !cap->since )
        return;

    if ( state != RUNSTATE_offline && state != RUNSTATE_runnable )
        return;

    smp_rmb();
    since = max_t(s_time_t, cap->since, v->runstate.state_entry_time);
    held = max_t(s_time_t, NOW() - since, 0);

    cap->held_ns += held;
    if ( state == RUNSTATE_runnable )
        cap->runnable_ns += held;
}

void xcmiss_note_capped(const struct sched_unit *unit, bool capped)
{
    struct vcpu *v;

    for_each_sched_unit_vcpu ( unit, v )
    {
        struct xcmiss_vcpu *totals = &v->xcmiss;
        struct xcmiss_cap *cap = &totals->cap;
        uint64_t runnable_ns = cap->runnable_ns;

        xcmiss_write_begin(&cap->version);

        /* One still on its CPU has lost no time, and the hook is due. */
        if ( !ACCESS_ONCE(v->is_running) )
            xcmiss_add_parked_time(v, cap);

        cap->since = capped ? NOW() : 0;

        /* Keep this out of its next wait. */
        if ( cap->runnable_ns != runnable_ns )
        {
            totals->waited += cap->runnable_ns - runnable_ns;
            totals->start.waited += cap->runnable_ns - runnable_ns;
        }

        xcmiss_write_end(&cap->version);
    }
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
    xcmiss_add_parked_time(v, &cap);
    runnable = runstate.time[RUNSTATE_runnable];

    out->capped_ns = cap.held_ns;
    out->wait_ns = runnable - min(runnable, cap.runnable_ns);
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
