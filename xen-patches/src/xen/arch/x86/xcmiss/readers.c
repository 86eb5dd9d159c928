/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Readers: the tools in dom0 that use slots.
 *
 * Xen cannot tell a stopped process from a dead one, and dom0 can.  So dom0
 * ends the readers of the dead, and the lease is only a backstop.
 */

#include "private.h"

static struct xcmiss_reader xcmiss_readers[XEN_XCMISS_MAX_READERS];

/* Ids only grow.  Those up to the second may have ended with an error. */
static uint32_t xcmiss_last_reader, xcmiss_last_failed_reader;

#define for_each_reader(r)                                              \
    for ( (r) = xcmiss_readers;                                         \
          (r) < xcmiss_readers + ARRAY_SIZE(xcmiss_readers); (r)++ )    \
        if ( (r)->id )

static void xcmiss_reader_renew(struct xcmiss_reader *reader)
{
    reader->expiry = NOW() + MILLISECS(XEN_XCMISS_LEASE_MS);
}

/* With id 0, finds a free entry. */
static struct xcmiss_reader *xcmiss_reader_entry(uint32_t id)
{
    unsigned int i;

    ASSERT_XCMISS_LOCKED();

    for ( i = 0; i < ARRAY_SIZE(xcmiss_readers); i++ )
        if ( xcmiss_readers[i].id == id )
            return &xcmiss_readers[i];

    return NULL;
}

int xcmiss_reader_find(uint32_t id, struct xcmiss_reader **reader)
{
    if ( !id )
        return -ESTALE;

    *reader = xcmiss_reader_entry(id);
    if ( !*reader )
        return id <= xcmiss_last_failed_reader ? -EIO : -ESTALE;

    xcmiss_reader_renew(*reader);

    return xcmiss_session.error ? -EIO : 0;
}

static void xcmiss_reader_end(struct xcmiss_reader *reader)
{
    xcmiss_sampler_disown(reader->id);
    xcmiss_deaths_unfollow(reader);
    xcmiss_session_put(reader->slots);
    reader->id = 0;
}

int xcmiss_join(struct xen_xcmiss_join *op)
{
    struct xen_xcmiss_event events[XEN_XCMISS_MAX_SLOTS];
    struct xcmiss_reader *reader = xcmiss_reader_entry(0);
    unsigned int i;
    int rc;

    if ( !op->nr_events || op->nr_events > ARRAY_SIZE(events) ||
         (op->flags & ~XEN_XCMISS_JOIN_TRACE) || op->owner.pad || op->pad )
        return -EINVAL;

    if ( copy_from_guest(events, op->events, op->nr_events) )
        return -EFAULT;

    for ( i = 0; i < op->nr_events; i++ )
        if ( !xcmiss_pmu_event_valid(&events[i]) )
            return -EINVAL;

    if ( !reader )
        return -EMFILE;

    rc = xcmiss_session_add(events, op->nr_events,
                            op->flags & XEN_XCMISS_JOIN_TRACE, &reader->slots,
                            &reader->ring_parts);
    if ( rc )
        return rc;

    if ( !++xcmiss_last_reader )
        xcmiss_last_reader++;

    reader->id = xcmiss_last_reader;
    reader->index = reader - xcmiss_readers;
    reader->owner = op->owner;
    xcmiss_reader_renew(reader);
    xcmiss_deaths_follow(reader);

    if ( copy_to_guest(op->events, events, op->nr_events) )
    {
        xcmiss_reader_end(reader);
        xcmiss_session_review();
        return -EFAULT;
    }

    op->reader = reader->id;

    return 0;
}

int xcmiss_leave(const struct xen_xcmiss_leave *op)
{
    struct xcmiss_reader *reader;
    int rc = xcmiss_reader_find(op->reader, &reader);

    if ( !rc )
        xcmiss_reader_end(reader);

    xcmiss_session_review();

    return rc;
}

int xcmiss_get_readers(struct xen_xcmiss_get_readers *op)
{
    const struct xcmiss_reader *reader;

    ASSERT_XCMISS_LOCKED();

    op->nr_readers = 0;

    for_each_reader ( reader )
    {
        s_time_t left = max_t(s_time_t, reader->expiry - NOW(), 0);
        struct xen_xcmiss_reader entry = {
            .id = reader->id,
            .slots = reader->slots,
            .lease_left_ms = left / MILLISECS(1),
            .owner = reader->owner,
        };

        if ( reader->ring_parts )
            entry.flags |= XEN_XCMISS_READER_TRACING;
        if ( reader->id == xcmiss_sampler_reader() )
            entry.flags |= XEN_XCMISS_READER_SAMPLING;

        if ( op->nr_readers == op->max_readers )
            return -ENOBUFS;

        if ( copy_to_guest_offset(op->readers, op->nr_readers, &entry, 1) )
            return -EFAULT;

        op->nr_readers++;
    }

    return 0;
}

unsigned int xcmiss_readers_ring_parts(void)
{
    const struct xcmiss_reader *reader;
    unsigned int parts = 0;

    ASSERT_XCMISS_LOCKED();

    for_each_reader ( reader )
        parts = max(parts, reader->ring_parts);

    return parts;
}

void xcmiss_readers_expire(void)
{
    struct xcmiss_reader *reader;
    s_time_t now = NOW();

    ASSERT_XCMISS_LOCKED();

    for_each_reader ( reader )
        if ( now >= reader->expiry )
            xcmiss_reader_end(reader);
}

void xcmiss_readers_fail(void)
{
    struct xcmiss_reader *reader;

    ASSERT_XCMISS_LOCKED();

    xcmiss_last_failed_reader = xcmiss_last_reader;

    for_each_reader ( reader )
    {
        /* Its slots have stopped already. */
        reader->slots = 0;
        xcmiss_reader_end(reader);
    }
}

void xcmiss_readers_resume(void)
{
    struct xcmiss_reader *reader;

    for_each_reader ( reader )
        xcmiss_reader_renew(reader);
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
