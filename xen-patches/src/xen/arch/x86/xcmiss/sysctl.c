/* SPDX-License-Identifier: GPL-2.0-only */
/* XEN_SYSCTL_xcmiss_op: checks each request, and hands it on. */

#include <xen/errno.h>
#include <xen/mm.h>

#include "private.h"

/* Bounds the time for which one request holds the sysctl lock. */
#define MAX_ENTRIES 256U

static int get_info(struct xen_xcmiss_op *op)
{
    const struct xcmiss_session *session = &xcmiss_session;
    const struct xcmiss_pmu *pmu = &xcmiss_pmu;
    s_time_t lease_left = max_t(s_time_t, session->expiry - NOW(), 0);
    struct xen_xcmiss_info info = {
        .status = pmu->status,
        .flags = (xcmiss_always ? XEN_XCMISS_INFO_ALWAYS : 0) |
                 (pmu->hybrid ? XEN_XCMISS_INFO_HYBRID : 0) |
                 (pmu->watchdog ? XEN_XCMISS_INFO_WATCHDOG : 0) |
                 (session->running ? XEN_XCMISS_INFO_COUNTING : 0) |
                 (session->holds ? XEN_XCMISS_INFO_HELD : 0) |
                 (IS_ENABLED(CONFIG_XCMISS_GUEST) ? XEN_XCMISS_INFO_GRANTS
                                                  : 0) |
                 (IS_ENABLED(CONFIG_XCMISS_SAMPLING) ? XEN_XCMISS_INFO_SAMPLING
                                                     : 0),
        .vendor = pmu->vendor,
        .family = pmu->family,
        .model = pmu->model,
        .stepping = pmu->stepping,
        .pmu_version = pmu->version,
        .counter_bits = pmu->bits,
        .missing_events = pmu->missing_events,
        .nr_cpus = nr_cpu_ids,
        .counters = pmu->counters,
        .firmware = pmu->firmware,
        .watchdog = pmu->watchdog,
        .select_mask = pmu->select_mask,
        .session = session->id,
        .lease_left_ms = lease_left / MILLISECS(1),
        .nr_events = session->nr_events,
        .record_size = xcmiss_record_size(session->nr_events),
        .ring_size = xcmiss_ring_size,
        .deaths = xcmiss_nr_deaths(),
    };

    memcpy(info.brand, boot_cpu_data.x86_model_id, sizeof(info.brand));
    memcpy(info.events, session->events, sizeof(info.events));

    return xcmiss_put(op, &info);
}

static int get_cpus(struct xen_xcmiss_op *op, unsigned int max)
{
    for ( ; op->cursor < nr_cpu_ids; op->cursor++ )
    {
        const struct xcmiss_cpu *c = xcmiss_cpu(op->cursor);
        struct xen_xcmiss_cpu entry;

        if ( !ACCESS_ONCE(c->seen) )
            continue;

        if ( op->nr == max )
            return 0;

        smp_rmb();
        entry = c->where;
        entry.online = cpu_online(op->cursor);
        entry.next_seq = read_atomic(&c->seq);
        if ( c->ring_pages )
            entry.ring_mfn = virt_to_mfn(c->ring_pages);

        if ( xcmiss_put(op, &entry) )
            return -EFAULT;
    }

    op->cursor = XEN_XCMISS_DONE;

    return 0;
}

static int join(struct xen_xcmiss_op *op, unsigned int nr)
{
    struct xen_xcmiss_event events[XEN_XCMISS_MAX_EVENTS];
    unsigned int i;
    int rc;

    if ( nr > ARRAY_SIZE(events) )
        return -EINVAL;

    if ( copy_from_guest(events, xcmiss_buffer(op), nr) )
        return -EFAULT;

    for ( i = 0; i < nr; i++ )
        if ( !xcmiss_pmu_event_valid(&events[i]) )
            return -EINVAL;

    rc = xcmiss_session_join(events, nr, op->flags & XEN_XCMISS_JOIN_TRACE);
    if ( rc )
        return rc;

    if ( copy_to_guest(xcmiss_buffer(op), events, nr) )
    {
        xcmiss_session_leave();
        return -EFAULT;
    }

    op->session = xcmiss_session.id;
    op->nr = nr;

    return 0;
}

static int check_last_session(uint32_t id)
{
    if ( !id || id != xcmiss_session.id )
        return -ESTALE;

    return xcmiss_session.error ? -EIO : 0;
}

static int dispatch(struct xen_xcmiss_op *op)
{
    unsigned int max = min(op->nr, MAX_ENTRIES);
    int rc;

    op->nr = 0;

    switch ( op->cmd )
    {
    case XEN_XCMISS_get_info:
        return max ? get_info(op) : -EINVAL;

    case XEN_XCMISS_get_cpus:
        return max ? get_cpus(op, max) : -EINVAL;

    case XEN_XCMISS_join:
        return max ? join(op, max) : -EINVAL;

    case XEN_XCMISS_renew:
    case XEN_XCMISS_flush:
        rc = xcmiss_session_check(op->session);
        if ( rc )
            return rc;

        xcmiss_session_renew();

        if ( op->cmd == XEN_XCMISS_flush && !(rc = xcmiss_session_flush()) )
            op->time = xcmiss_session.flushed;

        return rc;

    case XEN_XCMISS_leave:
        rc = xcmiss_session_check(op->session);
        if ( !rc )
            xcmiss_session_leave();

        return rc;

    case XEN_XCMISS_get_totals:
        return check_last_session(op->session) ?:
               max ? xcmiss_get_totals(op, max) : -EINVAL;

    case XEN_XCMISS_get_deaths:
        return check_last_session(op->session) ?:
               max ? xcmiss_get_deaths(op, max) : -EINVAL;

    case XEN_XCMISS_start_sampling:
    case XEN_XCMISS_stop_sampling:
    case XEN_XCMISS_get_samples:
        return max ? xcmiss_sampler_op(op, max) : -EINVAL;
    }

    return -EOPNOTSUPP;
}

int xcmiss_sysctl(struct xen_xcmiss_op *op)
{
    struct xen_xcmiss_op result = *op;
    int rc;

    /* Somebody else's private op may have the same number. */
    if ( op->magic != XEN_XCMISS_MAGIC )
        return -ENOSYS;

    if ( op->version != XEN_XCMISS_ABI_VERSION )
    {
        op->version = XEN_XCMISS_ABI_VERSION;
        return -EPROTO;
    }

    if ( op->flags & ~(op->cmd == XEN_XCMISS_join ? XEN_XCMISS_JOIN_TRACE : 0) )
        return -EINVAL;

    /* A grant can outlive the PMU's good health. */
    if ( xcmiss_pmu.status != XEN_XCMISS_STATUS_OK &&
         op->cmd != XEN_XCMISS_get_info && op->cmd != XEN_XCMISS_revoke )
        return -ENODEV;

    if ( op->cmd == XEN_XCMISS_grant || op->cmd == XEN_XCMISS_revoke )
        return xcmiss_guest_op(op);

    spin_lock(&xcmiss_lock);
    rc = dispatch(&result);
    spin_unlock(&xcmiss_lock);

    if ( !rc )
        *op = result;

    return rc;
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
