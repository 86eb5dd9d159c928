/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sampling: an NMI every so many events, which notes what the CPU was doing.
 *
 * Each CPU has a queue that its NMI handler fills and the sysctl empties.  The
 * rest of a CPU's state is its own, and is changed in an order that an NMI can
 * interrupt at any point.  The settings are covered like the session's.
 *
 * A CPU pays for its samples from a budget that only its own timer refills, so
 * however short the period, it gets on with other work.
 */

#include <xen/cpu.h>
#include <xen/event.h>
#include <xen/timer.h>

#include <asm/apic.h>
#include <asm/hvm/hvm.h>
#include <asm/msr.h>

#include "private.h"

#define TICK        MILLISECS(XEN_XCMISS_SAMPLE_TICK_MS)

/* Without full-width writes, a counter takes a signed 32-bit value. */
#define MAX_PERIOD  0x7fffffffU

/* How long an overflow's NMI is expected after a stop, and after a sample. */
#define NMI_LATENCY SECONDS(1)
#define NMI_OVERLAP MICROSECS(100)

struct sampler_cpu {
    enum { STOPPED, COUNTING, THROTTLED, RESTING } state;
    unsigned int budget;
    bool overdue;               /* The last tick found an overflow pending. */
    s_time_t throttled_at;
    s_time_t expect_nmi_until;
    struct timer timer;
    struct xen_xcmiss_sampling_losses losses;

    unsigned int head, tail;
    struct xen_xcmiss_sample queue[XEN_XCMISS_SAMPLE_QUEUE];
};

/* Allocated on first use, and never freed: an NMI may be late. */
static struct sampler_cpu *__read_mostly samplers[NR_CPUS];

static struct {
    uint32_t id;
    bool running;
    bool finished;              /* It was stopped by its owner. */
    int error;                  /* Set by a CPU that cannot sample. */
    s_time_t expiry;
    unsigned int period;
    struct xen_xcmiss_event event;
} sampling;

static void renew(void)
{
    sampling.expiry = NOW() + MILLISECS(XEN_XCMISS_LEASE_MS);
}

/* The counter runs from minus the period up: past zero, it has overflowed. */
static bool overflowed(uint64_t *excess)
{
    *excess = xcmiss_rdpmc(sampling.event.counter) & xcmiss_hook.counter_mask;

    return !(*excess >> (xcmiss_pmu.bits - 1));
}

static void clear_overflow(void)
{
    if ( xcmiss_pmu.clear_status_msr )
        wrmsr_safe(xcmiss_pmu.clear_status_msr,
                   COUNTER_BIT(sampling.event.counter));
}

/* Events since the overflow count towards the next, so none goes missing. */
static void reload(uint64_t excess)
{
    clear_overflow();

    /* Intel masks the interrupt on delivering it. */
    apic_write(APIC_LVTPC, APIC_DM_NMI);

    xcmiss_pmu_write(sampling.event.counter,
                     (excess < sampling.period ? excess : 0) - sampling.period);
}

static uint64_t my_select(void)
{
    unsigned int type = xcmiss_cpu(smp_processor_id())->where.core_type;

    return sampling.event.select[type] | SELECT_INT;
}

static void start_counter(struct sampler_cpu *s)
{
    unsigned int counter = sampling.event.counter;
    int rc = -ENOSPC;

    s->overdue = false;
    s->budget = XEN_XCMISS_SAMPLE_BUDGET;

    if ( xcmiss_pmu_is_free(counter) )
    {
        reload(0);
        barrier();
        s->state = COUNTING;
        barrier();
        rc = xcmiss_pmu_start(counter, my_select());
    }

    if ( rc )
    {
        s->state = STOPPED;
        write_atomic(&sampling.error, rc);
    }
}

static void stop_counter(void)
{
    xcmiss_pmu_release(sampling.event.counter, my_select());
    apic_write(APIC_LVTPC, APIC_DM_NMI | APIC_LVT_MASKED);
    clear_overflow();
}

static void locate(const struct cpu_user_regs *regs,
                   struct xen_xcmiss_sample *sample)
{
    struct vcpu *curr = current;
    bool from_guest = regs == guest_cpu_user_regs();
    unsigned long ip = regs->rip;

    sample->mode = XEN_XCMISS_MODE_XEN;

#ifdef CONFIG_HVM
    if ( is_hvm_vcpu(curr) && (from_guest || hvm_nmi_guest_ip(regs, &ip)) )
        sample->mode = hvm_get_cpl(curr) == 3 ? XEN_XCMISS_MODE_GUEST_USER
                                              : XEN_XCMISS_MODE_GUEST_KERNEL;
#endif

    if ( from_guest && !is_hvm_vcpu(curr) )
        sample->mode = guest_kernel_mode(curr, regs)
                       ? XEN_XCMISS_MODE_GUEST_KERNEL
                       : XEN_XCMISS_MODE_GUEST_USER;

    sample->ip = ip;
    sample->serial = curr->xcmiss.id.serial;
    sample->domid = curr->xcmiss.id.domid;
    sample->vcpu = curr->xcmiss.id.vcpu;
    sample->cpu = smp_processor_id();
}

static void take_sample(struct sampler_cpu *s, const struct cpu_user_regs *regs,
                        s_time_t now)
{
    struct xen_xcmiss_sample *sample =
        &s->queue[s->head % XEN_XCMISS_SAMPLE_QUEUE];

    if ( s->head - ACCESS_ONCE(s->tail) == XEN_XCMISS_SAMPLE_QUEUE )
    {
        s->losses.lost++;
        return;
    }

    sample->time = now;
    locate(regs, sample);
    smp_wmb();
    ACCESS_ONCE(s->head) = s->head + 1;
}

bool xcmiss_nmi(const struct cpu_user_regs *regs)
{
    struct sampler_cpu *s = ACCESS_ONCE(samplers[smp_processor_id()]);
    uint64_t excess;
    s_time_t now;

    if ( !s )
        return false;

    now = NOW();

    if ( s->state != COUNTING || !overflowed(&excess) )
    {
        /* Each overflow raises one NMI, so no more than one can be owed. */
        bool owed = now < s->expect_nmi_until;

        s->expect_nmi_until = 0;

        return owed;
    }

    take_sample(s, regs, now);
    s->overdue = false;

    /* This may be somebody else's NMI, with the overflow's still to come. */
    s->expect_nmi_until = now + NMI_OVERLAP;

    if ( s->budget > 1 )
    {
        s->budget--;
        overflowed(&excess);
        reload(excess);
    }
    else
    {
        s->state = THROTTLED;
        s->throttled_at = now;
        s->expect_nmi_until = now + NMI_LATENCY;
        s->losses.throttles++;
        stop_counter();
    }

    return true;
}

static void note_throttle_over(struct sampler_cpu *s)
{
    s->losses.throttled_ns += max_t(s_time_t, NOW() - s->throttled_at, 0);
}

/* Live patching, for one, swallows NMIs, and nobody reloads the counter. */
static void recover_lost_nmi(struct sampler_cpu *s)
{
    uint64_t excess;

    if ( !overflowed(&excess) )
        s->overdue = false;
    else if ( !s->overdue )
        s->overdue = true;
    else
    {
        s->losses.lost += 1 + excess / sampling.period;
        s->expect_nmi_until = NOW() + NMI_LATENCY;
        s->overdue = false;
        reload(0);
    }
}

static void cf_check tick(void *data)
{
    struct sampler_cpu *s = data;

    local_irq_disable();

    /* The timer of a CPU that went offline fires elsewhere. */
    if ( s == samplers[smp_processor_id()] && s->state != STOPPED )
    {
        set_timer(&s->timer, NOW() + TICK);

        switch ( ACCESS_ONCE(s->state) )
        {
        case THROTTLED:
            s->state = RESTING;
            break;

        case RESTING:
            note_throttle_over(s);
            start_counter(s);
            break;

        default:
            ACCESS_ONCE(s->budget) = XEN_XCMISS_SAMPLE_BUDGET;

            /* In this order, because an NMI may throttle in between. */
            if ( xcmiss_pmu_runs(sampling.event.counter, my_select()) )
                recover_lost_nmi(s);
            else if ( ACCESS_ONCE(s->state) == COUNTING )
            {
                write_atomic(&sampling.error, -EIO);
                xcmiss_sampler_cpu_stop();
            }
            break;
        }
    }

    local_irq_enable();
}

void xcmiss_sampler_cpu_start(void)
{
    unsigned int cpu = smp_processor_id();
    struct sampler_cpu *s = samplers[cpu];

    if ( !sampling.running || !s )
        return;

    /* The reader slept too. */
    if ( system_state == SYS_STATE_resume )
        renew();

    migrate_timer(&s->timer, cpu);
    set_timer(&s->timer, NOW() + TICK);
    start_counter(s);
}

/* Leaves the timer to lapse, since a crash can take no lock. */
void xcmiss_sampler_cpu_stop(void)
{
    struct sampler_cpu *s = samplers[smp_processor_id()];

    if ( !s || s->state == STOPPED )
        return;

    s->expect_nmi_until = NOW() + NMI_LATENCY;

    if ( xchg(&s->state, STOPPED) == COUNTING )
        stop_counter();
    else
        note_throttle_over(s);
}

static void cf_check start_cpu(void *unused)
{
    xcmiss_sampler_cpu_start();
}

static void cf_check stop_cpu(void *unused)
{
    xcmiss_sampler_cpu_stop();
}

static int allocate(unsigned int cpu)
{
    struct sampler_cpu *s;

    if ( samplers[cpu] )
        return 0;

    s = xzalloc(struct sampler_cpu);
    if ( !s )
        return -ENOMEM;

    init_timer(&s->timer, tick, s, 0);
    smp_wmb();
    samplers[cpu] = s;

    return 0;
}

void xcmiss_sampler_cpu_prepare(unsigned int cpu)
{
    if ( sampling.running && allocate(cpu) )
        write_atomic(&sampling.error, -ENOMEM);
}

void xcmiss_sampler_end(void)
{
    if ( !sampling.running )
        return;

    sampling.running = false;
    on_selected_cpus(&cpu_online_map, stop_cpu, NULL, 1);
}

static bool is_over(void)
{
    return sampling.running && (sampling.error || NOW() >= sampling.expiry);
}

void xcmiss_sampler_review(void)
{
    if ( is_over() && get_cpu_maps() )
    {
        xcmiss_sampler_end();
        put_cpu_maps();
    }
}

static int check_counter(unsigned int counter)
{
    unsigned int i;

    if ( counter_is_fixed(counter) ||
         !(xcmiss_pmu_free_counters() & COUNTER_BIT(counter)) )
        return -ENOSPC;

    for ( i = 0; i < xcmiss_session.nr_events; i++ )
        if ( xcmiss_session.events[i].counter == counter )
            return -ENOSPC;

    return 0;
}

/* The caller holds the CPU maps. */
static int start_sampling(struct xen_xcmiss_op *op)
{
    struct xen_xcmiss_event event;
    unsigned int cpu;
    int rc;

    if ( copy_from_guest(&event, xcmiss_buffer(op), 1) )
        return -EFAULT;

    if ( !op->cursor || op->cursor > MAX_PERIOD ||
         !xcmiss_pmu_event_valid(&event) )
        return -EINVAL;

    /* It would take each sample for a tick, and panic within seconds. */
    if ( xcmiss_pmu.watchdog )
        return -ENXIO;

    if ( is_over() )
        xcmiss_sampler_end();

    rc = xcmiss_session_check(op->session) ?: sampling.running ? -EBUSY :
         check_counter(event.counter);
    if ( rc )
        return rc;

    for_each_online_cpu ( cpu )
        if ( !samplers[cpu] &&
             (rc = allocate(cpu) ?: hypercall_preempt_check() ? -ERESTART : 0) )
            return rc;

    for ( cpu = 0; cpu < nr_cpu_ids; cpu++ )
        if ( samplers[cpu] )
        {
            samplers[cpu]->tail = samplers[cpu]->head;
            samplers[cpu]->losses = (struct xen_xcmiss_sampling_losses){};
        }

    op->session = ++sampling.id;
    sampling.event = event;
    sampling.period = op->cursor;
    sampling.error = 0;
    renew();
    sampling.finished = false;
    sampling.running = true;

    on_selected_cpus(&cpu_online_map, start_cpu, NULL, 1);

    if ( sampling.error )
        xcmiss_sampler_end();

    return sampling.error;
}

/* The caller holds the CPU maps. */
static int stop_sampling(struct xen_xcmiss_op *op)
{
    struct xen_xcmiss_sampling_losses sum = {};
    unsigned int cpu;

    xcmiss_sampler_end();
    sampling.finished = true;

    for ( cpu = 0; cpu < nr_cpu_ids; cpu++ )
        if ( samplers[cpu] )
        {
            sum.lost += samplers[cpu]->losses.lost;
            sum.throttles += samplers[cpu]->losses.throttles;
            sum.throttled_ns += samplers[cpu]->losses.throttled_ns;
        }

    return xcmiss_put(op, &sum);
}

static int get_samples(struct xen_xcmiss_op *op, unsigned int max)
{
    renew();

    for ( ; op->cursor < nr_cpu_ids; op->cursor++ )
    {
        struct sampler_cpu *s = ACCESS_ONCE(samplers[op->cursor]);

        while ( s && s->tail != ACCESS_ONCE(s->head) )
        {
            if ( op->nr == max )
                return 0;

            smp_rmb();
            if ( xcmiss_put(op, &s->queue[s->tail % XEN_XCMISS_SAMPLE_QUEUE]) )
                return -EFAULT;

            /* x86 does not let this store pass the loads before it. */
            barrier();
            ACCESS_ONCE(s->tail) = s->tail + 1;
        }
    }

    op->cursor = XEN_XCMISS_DONE;

    return 0;
}

int xcmiss_sampler_op(struct xen_xcmiss_op *op, unsigned int max)
{
    int rc;

    if ( op->cmd != XEN_XCMISS_start_sampling )
    {
        if ( op->session == sampling.id && sampling.error )
            return -EIO;

        if ( op->session != sampling.id ||
             !(sampling.running || sampling.finished) )
            return -ESTALE;
    }

    if ( op->cmd == XEN_XCMISS_get_samples )
        return get_samples(op, max);

    if ( !get_cpu_maps() )
        return -EAGAIN;

    rc = op->cmd == XEN_XCMISS_start_sampling ? start_sampling(op)
                                              : stop_sampling(op);
    put_cpu_maps();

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
