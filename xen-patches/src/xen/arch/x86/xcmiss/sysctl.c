/* SPDX-License-Identifier: GPL-2.0-only */
/* XEN_SYSCTL_xcmiss_op: hands each command on, and describes the host. */

#include <xen/errno.h>
#include <xen/hypercall.h>
#include <xen/mm.h>

#include "private.h"

static uint32_t xcmiss_info_flags(void)
{
    uint32_t flags = 0;

    if ( xcmiss_always )
        flags |= XEN_XCMISS_INFO_ALWAYS;
    if ( xcmiss_pmu.hybrid )
        flags |= XEN_XCMISS_INFO_HYBRID;
    if ( xcmiss_pmu.watchdog )
        flags |= XEN_XCMISS_INFO_WATCHDOG;
    if ( xcmiss_session.running )
        flags |= XEN_XCMISS_INFO_COUNTING;
    if ( IS_ENABLED(CONFIG_XCMISS_GUEST) )
        flags |= XEN_XCMISS_INFO_ACCESS;
    if ( IS_ENABLED(CONFIG_XCMISS_SAMPLING) )
        flags |= XEN_XCMISS_INFO_SAMPLING;
    if ( xcmiss_access_held() )
        flags |= XEN_XCMISS_INFO_HELD;

    return flags;
}

static int xcmiss_get_info(const struct xen_xcmiss_get_info *op)
{
    const struct xcmiss_session *session = &xcmiss_session;
    const struct xcmiss_pmu *pmu = &xcmiss_pmu;
    struct xen_xcmiss_info info;
    unsigned int slot;

    /* Report no counter as taken that is only waiting for the next tick. */
    xcmiss_session_review();

    info = (struct xen_xcmiss_info){
        .status = pmu->status,
        .flags = xcmiss_info_flags(),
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
        .sampling = xcmiss_sampler_counter(),
        .select_mask = pmu->select_mask,
        .ring_size = xcmiss_ring_size,
        .always_slots = session->always_slots,
    };

    memcpy(info.brand, boot_cpu_data.x86_model_id, sizeof(info.brand));

    for_each_slot ( slot, session->slots )
        info.events[info.nr_events++] = session->events[slot];

    return copy_to_guest(op->info, &info, 1) ? -EFAULT : 0;
}

static uint64_t xcmiss_ring_mfn(const struct xcmiss_ring_part *ring)
{
    if ( !ACCESS_ONCE(ring->shared) )
        return 0;

    smp_rmb();

    return virt_to_mfn(ring->pages);
}

static void xcmiss_describe_cpu(unsigned int cpu, struct xen_xcmiss_cpu *entry)
{
    const struct xcmiss_cpu *c = xcmiss_cpu(cpu);

    *entry = c->where;
    entry->online = cpu_online(cpu);
    entry->ring_mfn = xcmiss_ring_mfn(&c->parts[RING_RECORDS]);
    entry->extension_mfn = xcmiss_ring_mfn(&c->parts[RING_EXTENSION]);

    /* The count goes on while no ring takes the records. */
    if ( ACCESS_ONCE(c->ring) )
    {
        smp_rmb();
        entry->next_seq = read_atomic(&c->seq);
    }
    else
    {
        smp_rmb();
        entry->next_seq = read_atomic(&c->ring_seq);
    }
}

static int xcmiss_get_cpus(struct xen_xcmiss_get_cpus *op)
{
    unsigned int cpu, max = min(op->max_cpus, XCMISS_MAX_ENTRIES);

    if ( !max )
        return -EINVAL;

    op->nr_cpus = 0;
    op->next = XEN_XCMISS_DONE;

    for ( cpu = op->first; cpu < nr_cpu_ids; cpu++ )
    {
        struct xen_xcmiss_cpu entry;

        if ( !ACCESS_ONCE(xcmiss_cpu(cpu)->seen) )
            continue;

        if ( op->nr_cpus == max )
        {
            op->next = cpu;
            break;
        }

        smp_rmb();
        xcmiss_describe_cpu(cpu, &entry);
        if ( copy_to_guest_offset(op->cpus, op->nr_cpus, &entry, 1) )
            return -EFAULT;

        op->nr_cpus++;
    }

    return 0;
}

static int xcmiss_renew(const struct xen_xcmiss_renew *op)
{
    struct xcmiss_reader *reader;

    return xcmiss_reader_find(op->reader, &reader);
}

static int xcmiss_flush(struct xen_xcmiss_flush *op)
{
    struct xcmiss_reader *reader;
    int rc;

    if ( op->pad )
        return -EINVAL;

    rc = xcmiss_reader_find(op->reader, &reader);
    if ( rc )
        return rc;

    rc = xcmiss_session_flush();
    op->time = xcmiss_session.flushed;

    return rc;
}

static int xcmiss_dispatch_locked(struct xen_xcmiss_op *op)
{
    ASSERT_XCMISS_LOCKED();

    switch ( op->cmd )
    {
    case XEN_XCMISS_get_info:
        return xcmiss_get_info(&op->u.get_info);

    case XEN_XCMISS_get_cpus:
        return xcmiss_get_cpus(&op->u.get_cpus);

    case XEN_XCMISS_join:
        return xcmiss_join(&op->u.join);

    case XEN_XCMISS_renew:
        return xcmiss_renew(&op->u.renew);

    case XEN_XCMISS_leave:
        return xcmiss_leave(&op->u.leave);

    case XEN_XCMISS_get_readers:
        return xcmiss_get_readers(&op->u.get_readers);

    case XEN_XCMISS_flush:
        return xcmiss_flush(&op->u.flush);

    case XEN_XCMISS_get_totals:
        return xcmiss_get_totals(&op->u.get_totals);

    case XEN_XCMISS_get_deaths:
        return xcmiss_get_deaths(&op->u.get_deaths);

    case XEN_XCMISS_get_serial:
        return xcmiss_get_serial(&op->u.get_serial);

    case XEN_XCMISS_get_access:
        return xcmiss_get_access(&op->u.get_access);

    case XEN_XCMISS_start_sampling:
        return xcmiss_start_sampling(&op->u.start_sampling);

    case XEN_XCMISS_stop_sampling:
        return xcmiss_stop_sampling(&op->u.stop_sampling);

    case XEN_XCMISS_get_samples:
        return xcmiss_get_samples(&op->u.get_samples);
    }

    return -EOPNOTSUPP;
}

static int xcmiss_dispatch(struct xen_xcmiss_op *op)
{
    int rc;

    /* Somebody else's private op may have the same number. */
    if ( op->magic != XEN_XCMISS_MAGIC )
        return -ENOSYS;

    if ( op->version != XEN_XCMISS_ABI_VERSION )
    {
        op->version = XEN_XCMISS_ABI_VERSION;
        return -EPROTO;
    }

    if ( op->pad )
        return -EINVAL;

    /* Counter access can outlive the PMU's good health. */
    if ( op->cmd == XEN_XCMISS_revoke_access )
        return xcmiss_revoke_access(&op->u.revoke_access);

    if ( xcmiss_pmu.status != XEN_XCMISS_STATUS_OK &&
         op->cmd != XEN_XCMISS_get_info )
        return -ENODEV;

    if ( op->cmd == XEN_XCMISS_allow_access )
        return xcmiss_allow_access(&op->u.allow_access);

    spin_lock(&xcmiss_lock);
    rc = xcmiss_dispatch_locked(op);
    spin_unlock(&xcmiss_lock);

    return rc;
}

long xcmiss_sysctl(struct xen_sysctl *sysctl,
                   XEN_GUEST_HANDLE_PARAM(void) u_sysctl)
{
    struct xen_xcmiss_op op;
    int rc;

    BUILD_BUG_ON(sizeof(op) > sizeof(sysctl->u));
    memcpy(&op, &sysctl->u, sizeof(op));

    rc = xcmiss_dispatch(&op);
    if ( rc == -ERESTART )
        return hypercall_create_continuation(__HYPERVISOR_sysctl, "h",
                                             u_sysctl);

    guest_handle_add_offset(u_sysctl, offsetof(struct xen_sysctl, u));
    if ( copy_to_guest(u_sysctl, &op, 1) )
        return -EFAULT;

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
