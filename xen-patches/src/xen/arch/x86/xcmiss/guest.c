/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * RDPMC in guests that dom0 trusts with it.
 *
 * Counter access changes little by itself.  A vCPU's first RDPMC traps, and
 * from then on it reads natively, while each switch to it loads the counters
 * with its totals.  After a revocation RDPMC traps again, and reads zero.
 *
 * A domain's access changes under xcmiss_lock and with its vCPUs paused, so a
 * vCPU may look at its own domain's without the lock.
 */

#include <xen/lib.h>
#include <xen/nospec.h>
#include <xen/xmalloc.h>

#include <asm/hvm/hvm.h>
#include <asm/hvm/nestedhvm.h>
#include <asm/msr.h>
#include <asm/pv/domain.h>

#include "../pv/emulate.h"
#include "private.h"

struct xcmiss_access {
    uint32_t number;
    uint32_t session;
    unsigned int slots;
    unsigned int nr_labels;
    struct xen_xcmiss_label labels[XEN_XCMISS_MAX_EVENTS];
};

/* Numbers only grow.  Those up to the second may have seen wrong counts. */
static uint32_t xcmiss_last_access, xcmiss_last_spoiled_access;

/* Domains whose access uses slots of the running session. */
static unsigned int xcmiss_nr_access;

bool xcmiss_access_held(void)
{
    return xcmiss_nr_access;
}

void xcmiss_access_spoil(void)
{
    ASSERT_XCMISS_LOCKED();

    xcmiss_last_spoiled_access = xcmiss_last_access;
    xcmiss_nr_access = 0;
}

static bool xcmiss_access_has_slots(const struct domain *d)
{
    const struct xcmiss_access *access = d->xcmiss.access;

    return access && xcmiss_session.running &&
           access->session == xcmiss_session.id;
}

static bool xcmiss_access_in_force(const struct domain *d)
{
    return xcmiss_access_has_slots(d) && !xcmiss_session.error;
}

void xcmiss_guest_load(struct xcmiss_cpu *c, const struct vcpu *v)
{
    unsigned int slot;

    for_each_slot ( slot, c->slots )
    {
        unsigned int counter = xcmiss_session.events[slot].counter;

        c->last[slot] = v->xcmiss.counts[slot];
        if ( xcmiss_pmu_write(counter, c->last[slot]) )
            write_atomic(&xcmiss_session.error, -EIO);
    }
}

/* v is current, or paused. */
static void xcmiss_set_native(struct vcpu *v, bool native)
{
    v->xcmiss_reads = native;
    v->xcmiss_cr4 = native ? X86_CR4_PCE : 0;

#ifdef CONFIG_HVM
    if ( is_hvm_vcpu(v) )
    {
        xcmiss_hvm_intercept_rdpmc(v, !native);
        hvm_update_guest_cr(v, 4);
    }
#endif

#ifdef CONFIG_PV
    if ( is_pv_vcpu(v) && v == current )
        write_cr4(pv_make_cr4(v));
#endif
}

bool xcmiss_guest_rdpmc(void)
{
    struct vcpu *curr = current;
    struct xcmiss_cpu *c;
    unsigned long flags;

    if ( !xcmiss_access_in_force(curr->domain) )
        return false;

    local_irq_save(flags);

    /* The flush makes the totals those of this session, and of this moment. */
    c = xcmiss_cpu(smp_processor_id());
    xcmiss_cpu_flush();
    if ( c->stamp != STAMP_STOPPED )
        xcmiss_guest_load(c, curr);

    local_irq_restore(flags);

    xcmiss_set_native(curr, true);

    return true;
}

#ifdef CONFIG_PV
bool xcmiss_guest_pv_fault(struct cpu_user_regs *regs)
{
    const struct vcpu *curr = current;
    uint8_t insn[2];

    /* A vCPU that reads natively faults only on a counter that is not there. */
    if ( !xcmiss_had_access(curr->domain) || curr->xcmiss_reads ||
         regs->error_code )
        return false;

    if ( copy_from_guest_pv(insn, _p(regs->rip), sizeof(insn)) )
        return false;

    if ( insn[0] != 0x0f || insn[1] != 0x33 )
        return false;

    if ( !xcmiss_guest_rdpmc() )
    {
        msr_split(regs, 0);
        pv_emul_instruction_done(regs, regs->rip + sizeof(insn));
    }

    return true;
}
#endif

static const struct xen_xcmiss_label *xcmiss_label(
    const struct xcmiss_access *access, unsigned int event)
{
    if ( event >= access->nr_labels )
        return NULL;

    return &array_access_nospec(access->labels, event);
}

static void xcmiss_cpuid_name(const struct xen_xcmiss_label *label,
                              bool second_half, struct cpuid_leaf *res)
{
    struct {
        uint32_t rdpmc;
        char name[sizeof(label->name)];
    } both;

    BUILD_BUG_ON(sizeof(both) != 2 * sizeof(*res));

    if ( !label )
        return;

    both.rdpmc = xcmiss_hook.rdpmc[label->slots[0]];
    memcpy(both.name, label->name, sizeof(both.name));
    memcpy(res, (const void *)&both + second_half * sizeof(*res), sizeof(*res));
}

static void xcmiss_cpuid_terms(const struct xen_xcmiss_label *label,
                               struct cpuid_leaf *res)
{
    if ( !label )
        return;

    res->a = label->nr_slots - 1;
    if ( label->nr_slots > 1 )
        res->b = xcmiss_hook.rdpmc[label->slots[1]];
    if ( label->nr_slots > 2 )
        res->c = xcmiss_hook.rdpmc[label->slots[2]];
}

bool xcmiss_guest_cpuid(const struct domain *d, unsigned int leaf,
                        unsigned int subleaf, struct cpuid_leaf *res)
{
    unsigned int base = is_viridian_domain(d) ? 0x40000100 : 0x40000000;
    const struct xcmiss_access *access = d->xcmiss.access;

    /* Only the domain's own vCPUs keep its access from being freed. */
    if ( leaf != base + XEN_XCMISS_CPUID_LEAF || d != current->domain )
        return false;

    if ( !xcmiss_access_in_force(d) )
    {
        res->b = xcmiss_last_spoiled_access;
        if ( xcmiss_session.error )
            res->b = xcmiss_last_access;
    }
    else if ( !subleaf )
    {
        res->a = XEN_XCMISS_MAGIC;
        res->b = access->number;
        res->c = access->nr_labels;
        res->d = xcmiss_pmu.bits;
    }
    else if ( subleaf < XEN_XCMISS_CPUID_TERMS )
        xcmiss_cpuid_name(xcmiss_label(access, (subleaf - 1) / 2),
                          !(subleaf & 1), res);
    else
        xcmiss_cpuid_terms(
            xcmiss_label(access, subleaf - XEN_XCMISS_CPUID_TERMS), res);

    return true;
}

void xcmiss_access_drop(struct domain *d)
{
    ASSERT_XCMISS_LOCKED();

    if ( xcmiss_access_has_slots(d) )
    {
        xcmiss_nr_access--;
        xcmiss_session_put(d->xcmiss.access->slots);
        xcmiss_session_review();
    }

    XFREE(d->xcmiss.access);
}

/* Adds a label, unless its name is there.  Its slots must be among @slots. */
static int xcmiss_add_label(struct xcmiss_access *access,
                            const struct xen_xcmiss_label *label,
                            unsigned int slots)
{
    unsigned int i, used = 0;

    if ( !label->name[0] || !label->nr_slots ||
         label->nr_slots > ARRAY_SIZE(label->slots) )
        return -EINVAL;

    for ( i = 0; i < label->nr_slots; i++ )
    {
        if ( label->slots[i] >= XEN_XCMISS_MAX_SLOTS )
            return -EINVAL;

        used |= SLOT_BIT(label->slots[i]);
    }

    if ( used & ~slots )
        return -EINVAL;

    for ( i = 0; i < access->nr_labels; i++ )
        if ( !memcmp(access->labels[i].name, label->name, sizeof(label->name)) )
            return 0;

    if ( access->nr_labels == ARRAY_SIZE(access->labels) )
        return -E2BIG;

    access->labels[access->nr_labels++] = *label;
    access->slots |= used;

    return 0;
}

static int xcmiss_add_labels(struct xcmiss_access *access,
                             const struct xen_xcmiss_allow_access *op)
{
    struct xcmiss_reader *reader;
    unsigned int i;
    int rc = xcmiss_reader_find(op->reader, &reader);

    for ( i = 0; !rc && i < op->nr_labels; i++ )
    {
        struct xen_xcmiss_label label;

        if ( copy_from_guest_offset(&label, op->labels, i, 1) )
            return -EFAULT;

        rc = xcmiss_add_label(access, &label, reader->slots);
    }

    return rc;
}

static int xcmiss_allow(struct domain *d,
                        const struct xen_xcmiss_allow_access *op)
{
    struct xcmiss_access *access;
    int rc;

    if ( d->xcmiss.dead )
        return -ESRCH;

    /* In a nested guest's guest, the intercept is not ours alone to drop. */
    if ( !xcmiss_pmu.full_width || nestedhvm_enabled(d) )
        return -EOPNOTSUPP;

    access = xzalloc(struct xcmiss_access);
    if ( !access )
        return -ENOMEM;

    /* Programs that are measuring go on undisturbed. */
    if ( xcmiss_access_in_force(d) )
        *access = *d->xcmiss.access;

    rc = xcmiss_add_labels(access, op);
    if ( rc )
    {
        xfree(access);
        return rc;
    }

    while ( !access->number )
        access->number = ++xcmiss_last_access;
    access->session = xcmiss_session.id;

    xcmiss_session_get(access->slots);
    xcmiss_nr_access++;

    xcmiss_access_drop(d);
    d->xcmiss.access = access;
    d->xcmiss.had_access = true;

    return 0;
}

/* Revokes the domain's access if @allow is NULL. */
static int xcmiss_change_access(uint32_t domid,
                                const struct xen_xcmiss_allow_access *allow)
{
    struct domain *d;
    struct vcpu *v;
    int rc;

    if ( domid >= DOMID_FIRST_RESERVED )
        return -ESRCH;

    d = rcu_lock_domain_by_id(domid);
    if ( !d )
        return -ESRCH;

    rc = domain_pause_except_self(d);
    if ( rc )
        goto out;

    spin_lock(&xcmiss_lock);

    if ( allow )
        rc = xcmiss_allow(d, allow);
    else if ( d->xcmiss.access )
        xcmiss_access_drop(d);
    else
        rc = -ENOENT;

    spin_unlock(&xcmiss_lock);

    /* Either way, each vCPU's next RDPMC is to trap. */
    if ( !rc )
        for_each_vcpu ( d, v )
            xcmiss_set_native(v, false);

    domain_unpause_except_self(d);

 out:
    rcu_unlock_domain(d);

    return rc;
}

int xcmiss_allow_access(const struct xen_xcmiss_allow_access *op)
{
    if ( !op->nr_labels || op->nr_labels > XEN_XCMISS_MAX_EVENTS || op->pad )
        return -EINVAL;

    return xcmiss_change_access(op->domid, op);
}

int xcmiss_revoke_access(const struct xen_xcmiss_revoke_access *op)
{
    return xcmiss_change_access(op->domid, NULL);
}

int xcmiss_get_access(struct xen_xcmiss_get_access *op)
{
    unsigned int max = min(op->max_domains, XCMISS_MAX_ENTRIES);
    const struct domain *d;
    int rc = 0;

    ASSERT_XCMISS_LOCKED();

    if ( !max )
        return -EINVAL;

    op->nr_domains = 0;
    op->next = XEN_XCMISS_DONE;

    rcu_read_lock(&domlist_read_lock);

    for_each_domain ( d )
    {
        struct xen_xcmiss_access entry = { .domid = d->domain_id };

        if ( d->domain_id < op->first || !d->xcmiss.access )
            continue;

        if ( op->nr_domains == max )
        {
            op->next = d->domain_id;
            break;
        }

        if ( xcmiss_access_has_slots(d) )
            entry.slots = d->xcmiss.access->slots;

        if ( copy_to_guest_offset(op->domains, op->nr_domains, &entry, 1) )
        {
            rc = -EFAULT;
            break;
        }

        op->nr_domains++;
    }

    rcu_read_unlock(&domlist_read_lock);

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
