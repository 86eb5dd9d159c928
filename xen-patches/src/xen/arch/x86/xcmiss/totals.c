/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reading vCPUs' totals, and keeping those of dead domains.
 *
 * The log of deaths is a ring that no read consumes, so any number of readers
 * can follow it.  xcmiss_lock covers it, and each domain's move into it.
 */

#include <xen/errno.h>
#include <xen/event.h>
#include <xen/init.h>

#include "private.h"

#define LOG_ENTRIES 4096

#define CURSOR(domid, vcpu) (((uint64_t)(domid) << 32) | (vcpu))

static struct xen_xcmiss_totals *__read_mostly deaths;
static uint64_t nr_deaths;

int __init xcmiss_totals_init(void)
{
    deaths = xzalloc_array(struct xen_xcmiss_totals, LOG_ENTRIES);

    return deaths ? 0 : -ENOMEM;
}

uint64_t xcmiss_nr_deaths(void)
{
    return nr_deaths;
}

void xcmiss_domain_init(struct domain *d)
{
    static uint32_t last_serial;

    d->xcmiss.serial = arch_fetch_and_add(&last_serial, 1) + 1;
}

void xcmiss_vcpu_init(struct vcpu *v)
{
    v->xcmiss.id = (struct xcmiss_id){
        .serial = v->domain->xcmiss.serial,
        .domid = v->domain->domain_id,
        .vcpu = v->vcpu_id,
    };
}

static void read_totals(struct vcpu *v, struct xen_xcmiss_totals *out)
{
    const struct xcmiss_vcpu *totals = &v->xcmiss;
    struct vcpu_runstate_info runstate;
    uint32_t version;

    until_totals_read ( totals, version )
    {
        *out = (struct xen_xcmiss_totals){};

        if ( STAMP_IS_OF(totals->stamp, xcmiss_session.id) )
        {
            out->cpu_ns = totals->cpu_ns;
            out->switches = totals->switches;
            out->migrations = totals->migrations;
            memcpy(out->counts, totals->counts, sizeof(out->counts));
        }
    }

    out->serial = totals->id.serial;
    out->domid = totals->id.domid;
    out->vcpu = totals->id.vcpu;
    out->version = version;

    if ( !is_idle_vcpu(v) )
    {
        out->flags = v->domain->xcmiss.grant ? XEN_XCMISS_TOTALS_GRANTED : 0;
        memcpy(out->uuid, v->domain->handle, sizeof(out->uuid));
        vcpu_runstate_get(v, &runstate);
        out->wait_ns = runstate.time[RUNSTATE_runnable];
    }
}

void xcmiss_domain_kill(struct domain *d)
{
    struct xen_xcmiss_totals entry;
    struct vcpu *v;

    spin_lock(&xcmiss_lock);

    d->xcmiss.dead = true;
    xcmiss_guest_drop_grant(d);

    for ( v = xcmiss_session.id ? domain_vcpu(d, 0) : NULL; v;
          v = v->next_in_list )
    {
        read_totals(v, &entry);

        /* A PV domain may have thousands of vCPUs that never ran. */
        if ( !v->vcpu_id || entry.version || entry.wait_ns )
            deaths[nr_deaths++ % LOG_ENTRIES] = entry;
    }

    spin_unlock(&xcmiss_lock);
}

/* Returns -ERESTART if it stopped early, with the cursor on the next vCPU. */
static int put_domain_totals(struct xen_xcmiss_op *op, unsigned int max,
                             const struct domain *d)
{
    unsigned int i = (op->cursor >> 32) == d->domain_id ? op->cursor : 0;

    for ( ; i < d->max_vcpus; i++ )
    {
        struct vcpu *v = domain_vcpu(d, i);
        struct xen_xcmiss_totals entry;

        if ( !v )
            continue;

        if ( op->nr == max ||
             (op->nr && !(op->nr % 64) && hypercall_preempt_check()) )
        {
            op->cursor = CURSOR(d->domain_id, i);
            return -ERESTART;
        }

        read_totals(v, &entry);
        if ( xcmiss_put(op, &entry) )
            return -EFAULT;
    }

    return 0;
}

int xcmiss_get_totals(struct xen_xcmiss_op *op, unsigned int max)
{
    uint64_t first = op->cursor >> 32;
    const struct domain *d;
    int rc = 0;

    rcu_read_lock(&domlist_read_lock);

    for_each_domain ( d )
        if ( d->domain_id >= first && !d->xcmiss.dead &&
             (rc = put_domain_totals(op, max, d)) != 0 )
            break;

    rcu_read_unlock(&domlist_read_lock);

    if ( !rc && DOMID_IDLE >= first )
        rc = put_domain_totals(op, max, idle_vcpu[0]->domain);

    if ( !rc )
        op->cursor = XEN_XCMISS_DONE;

    return rc == -ERESTART ? 0 : rc;
}

int xcmiss_get_deaths(struct xen_xcmiss_op *op, unsigned int max)
{
    if ( op->cursor > nr_deaths )
        return -EINVAL;

    if ( nr_deaths - op->cursor > LOG_ENTRIES )
        return -EOVERFLOW;

    for ( ; op->cursor < nr_deaths && op->nr < max; op->cursor++ )
        if ( xcmiss_put(op, &deaths[op->cursor % LOG_ENTRIES]) )
            return -EFAULT;

    return 0;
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
