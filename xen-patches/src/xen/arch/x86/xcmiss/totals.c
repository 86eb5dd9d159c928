/* SPDX-License-Identifier: GPL-2.0-only */
/* A vCPU's totals: setting them up, and reading them. */

#include <xen/errno.h>
#include <xen/event.h>

#include "private.h"

/* Where a listing of vCPUs goes on. */
#define POSITION(domid, vcpu)   (((uint32_t)(domid) << 16) | (vcpu))
#define POSITION_DOMID(pos)     ((pos) >> 16)
#define POSITION_VCPU(pos)      ((pos) & 0xffff)

int xcmiss_vcpu_init(struct vcpu *v)
{
    static uint32_t last_serial;
    struct domain *d = v->domain;

    BUILD_BUG_ON(sizeof(struct xcmiss_histogram) > PAGE_SIZE);

    if ( !is_idle_vcpu(v) && !d->xcmiss.serial )
        d->xcmiss.serial = arch_fetch_and_add(&last_serial, 1) + 1;

    v->xcmiss.id = (struct xcmiss_id){
        .serial = d->xcmiss.serial,
        .vcpu = v->vcpu_id,
        .no_cpu = XEN_XCMISS_NO_CPU,
    };
    v->xcmiss.start.session = ACCESS_ONCE(xcmiss_session.id);

    if ( is_idle_vcpu(v) || xcmiss_pmu.status != XEN_XCMISS_STATUS_OK )
        return 0;

    v->xcmiss.histogram = alloc_xenheap_page();
    if ( !v->xcmiss.histogram )
        return -ENOMEM;

    clear_page(v->xcmiss.histogram);

    return 0;
}

void xcmiss_vcpu_destroy(struct vcpu *v)
{
    free_xenheap_page(v->xcmiss.histogram);
}

void xcmiss_read_totals(struct vcpu *v, struct xen_xcmiss_totals *out,
                        const struct xcmiss_reader *reader,
                        const struct xen_xcmiss_wait_row **rows)
{
    static struct xen_xcmiss_wait_row buffer[XEN_XCMISS_WAIT_ROWS];
    const struct xcmiss_vcpu *totals = &v->xcmiss;
    uint32_t version;

    ASSERT_XCMISS_LOCKED();

    do {
        version = xcmiss_read_begin(&totals->version);
        *out = (struct xen_xcmiss_totals){};

        if ( STAMP_IS_OF(totals->stamp, xcmiss_session.id) )
        {
            out->cpu_ns = totals->cpu_ns;
            out->switches = totals->switches;
            memcpy(out->counts, totals->counts, sizeof(out->counts));
            memcpy(out->migrations, totals->migrations,
                   sizeof(out->migrations));
            memcpy(out->wait_sum_ns, totals->wait_sum,
                   sizeof(out->wait_sum_ns));
            memcpy(out->wait_max_ns, totals->wait_max,
                   sizeof(out->wait_max_ns));
        }

        if ( totals->histogram )
            out->nr_rows = xcmiss_waits_read_rows(v, reader, buffer);
    } while ( xcmiss_read_retry(&totals->version, version) );

    out->serial = totals->id.serial;
    out->domid = v->domain->domain_id;
    out->vcpu = totals->id.vcpu;
    out->version = version;
    *rows = buffer;

    if ( is_idle_vcpu(v) )
        return;

    memcpy(out->uuid, v->domain->handle, sizeof(out->uuid));
    xcmiss_waits_read_times(v, out);
}

bool xcmiss_vcpus_valid(const struct xen_xcmiss_vcpus *vcpus)
{
    return vcpus->max_totals && vcpus->max_rows >= XEN_XCMISS_WAIT_ROWS;
}

bool xcmiss_vcpus_full(const struct xen_xcmiss_vcpus *vcpus)
{
    if ( vcpus->nr_totals == min(vcpus->max_totals, XCMISS_MAX_ENTRIES) )
        return true;

    if ( vcpus->max_rows - vcpus->nr_rows < XEN_XCMISS_WAIT_ROWS )
        return true;

    return vcpus->nr_totals && !(vcpus->nr_totals % 64) &&
           hypercall_preempt_check();
}

int xcmiss_vcpus_put(struct xen_xcmiss_vcpus *vcpus,
                     const struct xen_xcmiss_totals *totals,
                     const struct xen_xcmiss_wait_row *rows)
{
    if ( copy_to_guest_offset(vcpus->totals, vcpus->nr_totals, totals, 1) )
        return -EFAULT;

    if ( totals->nr_rows &&
         copy_to_guest_offset(vcpus->rows, vcpus->nr_rows, rows,
                              totals->nr_rows) )
        return -EFAULT;

    vcpus->nr_totals++;
    vcpus->nr_rows += totals->nr_rows;

    return 0;
}

/* Sets op->next if it stops early. */
static int xcmiss_put_domain(struct xen_xcmiss_get_totals *op,
                             const struct xcmiss_reader *reader,
                             const struct domain *d)
{
    bool all_rows = op->flags & XEN_XCMISS_TOTALS_ALL_ROWS;
    unsigned int i = 0;

    if ( d->domain_id < POSITION_DOMID(op->first) || d->xcmiss.dead )
        return 0;

    if ( d->domain_id == POSITION_DOMID(op->first) )
        i = POSITION_VCPU(op->first);

    for ( ; i < d->max_vcpus; i++ )
    {
        struct vcpu *v = domain_vcpu(d, i);
        const struct xen_xcmiss_wait_row *rows;
        struct xen_xcmiss_totals totals;
        int rc;

        if ( !v )
            continue;

        if ( xcmiss_vcpus_full(&op->vcpus) )
        {
            op->next = POSITION(d->domain_id, i);
            return 0;
        }

        xcmiss_read_totals(v, &totals, all_rows ? NULL : reader, &rows);

        rc = xcmiss_vcpus_put(&op->vcpus, &totals, rows);
        if ( rc )
            return rc;

        if ( totals.nr_rows )
            v->xcmiss.histogram->unread_rows[reader->index] = 0;
    }

    return 0;
}

int xcmiss_get_totals(struct xen_xcmiss_get_totals *op)
{
    struct xcmiss_reader *reader;
    const struct domain *d;
    int rc;

    if ( !xcmiss_vcpus_valid(&op->vcpus) ||
         (op->flags & ~XEN_XCMISS_TOTALS_ALL_ROWS) )
        return -EINVAL;

    rc = xcmiss_reader_find(op->reader, &reader);
    if ( rc )
        return rc;

    op->vcpus.nr_totals = 0;
    op->vcpus.nr_rows = 0;
    op->next = XEN_XCMISS_DONE;

    rcu_read_lock(&domlist_read_lock);

    for_each_domain ( d )
    {
        rc = xcmiss_put_domain(op, reader, d);
        if ( rc || op->next != XEN_XCMISS_DONE )
            break;
    }

    rcu_read_unlock(&domlist_read_lock);

    if ( !rc && op->next == XEN_XCMISS_DONE )
        rc = xcmiss_put_domain(op, reader, idle_vcpu[0]->domain);

    op->time = NOW();

    return rc;
}

int xcmiss_get_serial(struct xen_xcmiss_get_serial *op)
{
    struct domain *d;
    int rc = 0;

    ASSERT_XCMISS_LOCKED();

    if ( op->domid >= DOMID_FIRST_RESERVED )
        return -ESRCH;

    d = rcu_lock_domain_by_id(op->domid);
    if ( !d )
        return -ESRCH;

    op->serial = d->xcmiss.serial;
    if ( d->xcmiss.dead )
        rc = -ESRCH;

    rcu_unlock_domain(d);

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
