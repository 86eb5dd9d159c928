/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * RDPMC in guests that dom0 trusts with it.
 *
 * A grant changes little by itself.  A vCPU's first RDPMC traps, and from then
 * on it reads natively, while each switch to it loads the counters with its
 * totals.  After a revocation RDPMC traps again, and reads zero.
 *
 * A domain's grant changes under xcmiss_lock and with its vCPUs paused, so a
 * vCPU may look at its own domain's without the lock.
 */

#include <xen/lib.h>
#include <xen/nospec.h>

#include <asm/hvm/hvm.h>
#include <asm/hvm/nestedhvm.h>
#include <asm/msr.h>
#include <asm/pv/domain.h>

#include "../pv/emulate.h"
#include "private.h"

/* The names that guests know the slots of this session by. */
static struct xen_xcmiss_label labels[XEN_XCMISS_MAX_EVENTS];
static uint32_t labelled_session;

/* Grants are numbered.  Those up to last_spoiled may have seen wrong counts. */
static uint32_t last_grant, last_spoiled;

void xcmiss_guest_spoil_grants(void)
{
    last_spoiled = last_grant;
}

static bool in_force(const struct domain *d)
{
    return d->xcmiss.grant && !xcmiss_session_check(d->xcmiss.grant_session);
}

void xcmiss_guest_load(struct xcmiss_cpu *c, const struct vcpu *v)
{
    unsigned int i;

    for ( i = 0; i < xcmiss_hook.nr_events; i++ )
    {
        c->last[i] = v->xcmiss.counts[i];
        if ( xcmiss_pmu_write(xcmiss_session.events[i].counter, c->last[i]) )
            write_atomic(&xcmiss_session.error, -EIO);
    }
}

/* v is current, or paused. */
static void set_native(struct vcpu *v, bool native)
{
    v->xcmiss_reads = native;

#ifdef CONFIG_HVM
    if ( is_hvm_vcpu(v) )
    {
        hvm_set_rdpmc_exiting(v, !native);
        hvm_update_guest_cr(v, 4);
    }
#endif

#ifdef CONFIG_PV
    if ( is_pv_vcpu(v) )
    {
        v->arch.pv.ctrlreg[4] = pv_fixup_guest_cr4(v, v->arch.pv.ctrlreg[4]);
        if ( v == current )
            write_cr4(pv_make_cr4(v));
    }
#endif
}

bool xcmiss_guest_rdpmc(void)
{
    struct vcpu *curr = current;
    struct xcmiss_cpu *c;
    s_time_t now = NOW();
    unsigned long flags;

    if ( !in_force(curr->domain) )
        return false;

    local_irq_save(flags);

    /* The flush makes the totals those of this session, and of this moment. */
    c = xcmiss_cpu(smp_processor_id());
    xcmiss_cpu_flush(&now);
    if ( c->stamp != STAMP_STOPPED )
        xcmiss_guest_load(c, curr);

    local_irq_restore(flags);

    set_native(curr, true);

    return true;
}

#ifdef CONFIG_PV
bool xcmiss_guest_pv_fault(struct cpu_user_regs *regs)
{
    const struct vcpu *curr = current;
    uint8_t insn[2];

    /* A vCPU that reads natively faults only on a counter that is not there. */
    if ( !curr->domain->xcmiss.ever_granted || curr->xcmiss_reads ||
         regs->error_code ||
         copy_from_guest_pv(insn, _p(regs->rip), sizeof(insn)) ||
         insn[0] != 0x0f || insn[1] != 0x33 )
        return false;

    if ( !xcmiss_guest_rdpmc() )
    {
        msr_split(regs, 0);
        pv_emul_instruction_done(regs, regs->rip + sizeof(insn));
    }

    return true;
}
#endif

void xcmiss_guest_cpuid(const struct domain *d, unsigned int subleaf,
                        struct cpuid_leaf *res)
{
    unsigned int slot, nr = xcmiss_hook.nr_events;
    uint32_t words[8];

    BUILD_BUG_ON(sizeof(words) != sizeof(labels[0]));

    if ( !d->xcmiss.ever_granted || subleaf > 2 * nr )
        return;

    if ( !in_force(d) )
    {
        res->b = xcmiss_session.error ? last_grant : last_spoiled;
        return;
    }

    if ( !subleaf )
    {
        *res = (struct cpuid_leaf){
            XEN_XCMISS_MAGIC, d->xcmiss.grant, nr, xcmiss_pmu.bits,
        };
        return;
    }

    slot = array_index_nospec((subleaf - 1) / 2, ARRAY_SIZE(labels));
    memcpy(words, &labels[slot], sizeof(words));
    words[0] = xcmiss_hook.rdpmc[slot];
    memcpy(res, (subleaf & 1) ? words : words + 4, sizeof(*res));
}

void xcmiss_guest_drop_grant(struct domain *d)
{
    ASSERT(spin_is_locked(&xcmiss_lock));

    if ( d->xcmiss.grant && xcmiss_session.running &&
         d->xcmiss.grant_session == xcmiss_session.id )
    {
        xcmiss_session.holds--;
        xcmiss_session_review();
    }

    d->xcmiss.grant = 0;
}

static int set_labels(const struct xen_xcmiss_op *op)
{
    struct xen_xcmiss_label given[XEN_XCMISS_MAX_EVENTS];
    unsigned int i;

    if ( op->nr > xcmiss_session.nr_events )
        return -EINVAL;

    if ( copy_from_guest(given, xcmiss_buffer(op), op->nr) )
        return -EFAULT;

    for ( i = 0; i < op->nr; i++ )
        if ( given[i].slot >= xcmiss_session.nr_events )
            return -EINVAL;

    if ( labelled_session != xcmiss_session.id )
        memset(labels, 0, sizeof(labels));
    labelled_session = xcmiss_session.id;

    for ( i = 0; i < op->nr; i++ )
        if ( !labels[given[i].slot].name[0] )
            labels[given[i].slot] = given[i];

    return 0;
}

static int grant(const struct xen_xcmiss_op *op, struct domain *d)
{
    int rc;

    if ( d->xcmiss.dead )
        return -ESRCH;

    /* In a nested guest's guest, the intercept is not ours alone to drop. */
    if ( !xcmiss_pmu.full_width || nestedhvm_enabled(d) )
        return -EOPNOTSUPP;

    rc = xcmiss_session_check(op->session) ?: set_labels(op);
    if ( rc || in_force(d) )
        return rc;

    if ( !++last_grant )
        last_grant++;

    d->xcmiss.grant = last_grant;
    d->xcmiss.grant_session = op->session;
    d->xcmiss.ever_granted = true;
    xcmiss_session.holds++;

    return 0;
}

int xcmiss_guest_op(const struct xen_xcmiss_op *op)
{
    struct domain *d = op->cursor < DOMID_FIRST_RESERVED
                       ? rcu_lock_domain_by_id(op->cursor) : NULL;
    struct vcpu *v;
    int rc;

    if ( !d )
        return -ESRCH;

    rc = domain_pause_except_self(d);
    if ( rc )
        goto out;

    spin_lock(&xcmiss_lock);

    if ( op->cmd == XEN_XCMISS_grant )
        rc = grant(op, d);
    else if ( d->xcmiss.grant )
        xcmiss_guest_drop_grant(d);
    else
        rc = -ENOENT;

    spin_unlock(&xcmiss_lock);

    /* Either way, each vCPU's next RDPMC is to trap. */
    if ( !rc )
        for_each_vcpu ( d, v )
            set_native(v, false);

    domain_unpause_except_self(d);

 out:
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
