/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sampling: an NMI every so many events, which notes what the CPU was doing.
 *
 * Each CPU has a queue that its NMI handler fills and the sysctl empties.  The
 * rest of a CPU's state is its own, and is changed in an order that an NMI can
 * interrupt at any point.  The settings are covered like the session's.
 *
 * An event may be a sum of counters.  Each overflows by itself, after the same
 * period, so together they sample the sum.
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

/* How long an overflow's NMI is expected after a stop, and after a sample. */
#define NMI_LATENCY SECONDS(1)
#define NMI_OVERLAP MICROSECS(100)

/* How long a platform error may hide behind samples. */
#define ERROR_POLL  SECONDS(1)

/* How long xcmiss_pause_sampling() holds. */
#define PAUSE       SECONDS(1)

struct sampler_cpu {
    enum { STOPPED, COUNTING, THROTTLED } state;
    unsigned int budget;
    /* The last tick found an overflow pending. */
    bool overdue[XEN_XCMISS_MAX_TERMS];
    bool sampled;               /* The NMI under way has been a sample. */
    s_time_t ticked;
    s_time_t throttled_at, throttled_until;
    s_time_t error_poll_due;
    s_time_t expect_nmi_until;
    struct timer timer;
    struct xen_xcmiss_sampling_losses losses;

    unsigned int head, tail;
    struct xen_xcmiss_sample queue[XEN_XCMISS_SAMPLE_QUEUE];
};

/* Allocated on first use, and never freed: an NMI may be late. */
static struct sampler_cpu *__read_mostly samplers[NR_CPUS];

static struct {
    uint32_t reader;            /* The last to sample, while it lasts. */
    bool running;
    int error;                  /* Set by a CPU that cannot sample. */
    unsigned int period;
    unsigned int nr_terms;
    struct xen_xcmiss_event terms[XEN_XCMISS_MAX_TERMS];
    uint64_t counters;          /* Bitmap of the terms'. */
} sampling;

#define for_each_term(term) \
    for ( (term) = 0; (term) < sampling.nr_terms; (term)++ )

/* A counter runs from minus the period up: past zero, it has overflowed. */
static bool sampler_overflowed(unsigned int term, uint64_t *excess)
{
    *excess = xcmiss_rdpmc(sampling.terms[term].counter) &
              xcmiss_hook.counter_mask;

    return !(*excess >> (xcmiss_pmu.bits - 1));
}

static void sampler_clear_overflow(uint64_t counters)
{
    if ( xcmiss_pmu.clear_status_msr )
        wrmsr_safe(xcmiss_pmu.clear_status_msr, counters | xcmiss_pmu.frozen);
}

/* Events since the overflow count towards the next, so none goes missing. */
static void sampler_reload(unsigned int term, uint64_t excess)
{
    unsigned int counter = sampling.terms[term].counter;
    uint64_t left = sampling.period;

    if ( excess < left )
        left = max_t(uint64_t, left - excess, XEN_XCMISS_MIN_PERIOD);

    xcmiss_pmu_write(counter, -left);
    sampler_clear_overflow(COUNTER_BIT(counter));
}

/* Intel masks the interrupt on delivering it. */
static void sampler_unmask(void)
{
    apic_write(APIC_LVTPC, APIC_DM_NMI);
}

static uint64_t sampler_select(unsigned int term)
{
    unsigned int type = xcmiss_cpu(smp_processor_id())->where.core_type;

    return sampling.terms[term].select[type] | SELECT_INT;
}

/* Starts every counter or none, each still far from its overflow. */
static int sampler_claim_counters(void)
{
    unsigned int term;

    for_each_term ( term )
    {
        unsigned int counter = sampling.terms[term].counter;
        int rc = -ENOSPC;

        if ( xcmiss_pmu_is_free(counter) )
        {
            xcmiss_pmu_write(counter, -(uint64_t)XEN_XCMISS_MAX_PERIOD);
            rc = xcmiss_pmu_start(counter, sampler_select(term));
        }

        if ( rc )
        {
            while ( term-- )
                xcmiss_pmu_stop(sampling.terms[term].counter);

            return rc;
        }
    }

    return 0;
}

static void sampler_start_counters(struct sampler_cpu *s)
{
    unsigned int term;
    int rc;

    s->ticked = NOW();
    memset(s->overdue, 0, sizeof(s->overdue));
    s->budget = XEN_XCMISS_SAMPLE_BUDGET;

    rc = sampler_claim_counters();
    if ( rc )
    {
        s->state = STOPPED;
        write_atomic(&sampling.error, rc);
        return;
    }

    sampler_unmask();
    barrier();
    s->state = COUNTING;
    barrier();

    /* An NMI may throttle in between.  The rest then loads stopped counters. */
    for_each_term ( term )
        sampler_reload(term, 0);
}

static void sampler_stop_counters(void)
{
    unsigned int term;

    for_each_term ( term )
        xcmiss_pmu_release(sampling.terms[term].counter, sampler_select(term));

    apic_write(APIC_LVTPC, APIC_DM_NMI | APIC_LVT_MASKED);
    sampler_clear_overflow(sampling.counters);
}

static void sampler_locate(const struct cpu_user_regs *regs,
                           struct xen_xcmiss_sample *sample)
{
    struct vcpu *curr = current;
    bool from_guest = regs == guest_cpu_user_regs();
    unsigned long ip = regs->rip;

    sample->mode = XEN_XCMISS_MODE_XEN;

#ifdef CONFIG_HVM
    if ( is_hvm_vcpu(curr) && !from_guest )
        from_guest = xcmiss_hvm_nmi_guest_ip(regs, &ip);

    if ( is_hvm_vcpu(curr) && from_guest )
        sample->mode = hvm_get_cpl(curr) == 3 ? XEN_XCMISS_MODE_GUEST_USER
                                              : XEN_XCMISS_MODE_GUEST_KERNEL;
#endif

    if ( from_guest && !is_hvm_vcpu(curr) )
        sample->mode = guest_kernel_mode(curr, regs)
                       ? XEN_XCMISS_MODE_GUEST_KERNEL
                       : XEN_XCMISS_MODE_GUEST_USER;

    sample->ip = ip;
    sample->serial = curr->xcmiss.id.serial;
    sample->domid = curr->domain->domain_id;
    sample->vcpu = curr->xcmiss.id.vcpu;
    sample->cpu = smp_processor_id();
}

static void sampler_take_sample(struct sampler_cpu *s,
                                const struct cpu_user_regs *regs, s_time_t now)
{
    struct xen_xcmiss_sample *sample =
        &s->queue[s->head % XEN_XCMISS_SAMPLE_QUEUE];

    if ( s->head - ACCESS_ONCE(s->tail) == XEN_XCMISS_SAMPLE_QUEUE )
    {
        s->losses.lost++;
        return;
    }

    sample->time = now;
    sampler_locate(regs, sample);
    smp_wmb();
    ACCESS_ONCE(s->head) = s->head + 1;
}

/* An NMI that interrupts the clock's calibration may read it a second out. */
static s_time_t sampler_nmi_time(const struct sampler_cpu *s)
{
    s_time_t now = NOW();

    if ( now < s->ticked || now > s->ticked + MILLISECS(500) )
        return s->ticked;

    return now;
}

/* The CPU's state must be THROTTLED already. */
static void sampler_throttle(struct sampler_cpu *s, s_time_t now, s_time_t rest)
{
    s->throttled_at = now;
    s->throttled_until = now + rest;
    s->expect_nmi_until = now + NMI_LATENCY;
    s->losses.throttles++;
    sampler_stop_counters();
}

/* Returns a bitmap of terms. */
static unsigned int sampler_overflowed_terms(void)
{
    unsigned int term, terms = 0;
    uint64_t excess;

    for_each_term ( term )
        if ( sampler_overflowed(term, &excess) )
            terms |= 1U << term;

    return terms;
}

bool xcmiss_nmi(const struct cpu_user_regs *regs)
{
    struct sampler_cpu *s = ACCESS_ONCE(samplers[smp_processor_id()]);
    unsigned int term, terms;
    uint64_t excess;
    s_time_t now;

    if ( !s || s->state != COUNTING )
        return false;

    terms = sampler_overflowed_terms();
    if ( !terms )
    {
        sampler_unmask();
        return false;
    }

    now = sampler_nmi_time(s);

    for_each_term ( term )
    {
        if ( !(terms & (1U << term)) )
            continue;

        sampler_take_sample(s, regs, now);
        s->overdue[term] = false;

        if ( s->budget )
            s->budget--;

        /* The last sample's counter is not reloaded, to raise no more NMIs. */
        if ( s->budget )
        {
            sampler_overflowed(term, &excess);
            sampler_reload(term, excess);
        }
    }

    /* This may be somebody else's NMI, with an overflow's still to come. */
    s->expect_nmi_until = now + NMI_OVERLAP;

    if ( s->budget )
        sampler_unmask();
    else
    {
        s->state = THROTTLED;
        sampler_throttle(s, now, TICK);
    }

    /*
     * Reading the platform's error port can trap to firmware, which is too slow
     * for each sample.  But an error's NMI may have merged with one of them.
     */
    s->sampled = now >= s->error_poll_due;
    if ( s->sampled )
        s->error_poll_due = now + ERROR_POLL;

    return !s->sampled;
}

bool xcmiss_nmi_expected(void)
{
    struct sampler_cpu *s = ACCESS_ONCE(samplers[smp_processor_id()]);
    bool expected;

    if ( !s )
        return false;

    if ( s->sampled )
    {
        s->sampled = false;
        return true;
    }

    /* A CPU holds back only one NMI, so no more than one can be owed. */
    expected = NOW() < s->expect_nmi_until;
    s->expect_nmi_until = 0;

    return expected;
}

static void sampler_count_throttle(struct sampler_cpu *s)
{
    s->losses.throttled_ns += max_t(s_time_t, NOW() - s->throttled_at, 0);
}

/* Live patching, for one, swallows NMIs, and nobody reloads the counter. */
static void sampler_recover_lost_nmi(struct sampler_cpu *s, unsigned int term)
{
    uint64_t excess;

    if ( !sampler_overflowed(term, &excess) )
        s->overdue[term] = false;
    else if ( !s->overdue[term] )
        s->overdue[term] = true;
    else
    {
        s->losses.lost += 1 + excess / sampling.period;
        s->expect_nmi_until = NOW() + NMI_LATENCY;
        s->overdue[term] = false;
        sampler_reload(term, 0);
        sampler_unmask();
    }
}

static void sampler_refill(struct sampler_cpu *s)
{
    unsigned int term;

    ACCESS_ONCE(s->budget) = XEN_XCMISS_SAMPLE_BUDGET;

    for_each_term ( term )
    {
        unsigned int counter = sampling.terms[term].counter;

        /* In this order, because an NMI may throttle in between. */
        if ( xcmiss_pmu_runs(counter, sampler_select(term)) )
            sampler_recover_lost_nmi(s, term);
        else if ( ACCESS_ONCE(s->state) == COUNTING )
        {
            write_atomic(&sampling.error, -EIO);
            xcmiss_sampler_cpu_stop();
        }
    }
}

static void cf_check sampler_tick(void *data)
{
    struct sampler_cpu *s = data;

    local_irq_disable();

    /* The timer of a CPU that went offline fires elsewhere. */
    if ( s == samplers[smp_processor_id()] && s->state != STOPPED )
    {
        ACCESS_ONCE(s->ticked) = NOW();
        set_timer(&s->timer, s->ticked + TICK);

        if ( ACCESS_ONCE(s->state) == COUNTING )
            sampler_refill(s);
        else if ( s->ticked >= s->throttled_until )
        {
            sampler_count_throttle(s);
            sampler_start_counters(s);
        }
    }

    local_irq_enable();
}

void xcmiss_sampler_cpu_start(void)
{
    unsigned int cpu = smp_processor_id();
    struct sampler_cpu *s = samplers[cpu];

    ASSERT(!local_irq_is_enabled());

    if ( !sampling.running || !s )
        return;

    migrate_timer(&s->timer, cpu);
    set_timer(&s->timer, NOW() + TICK);
    sampler_start_counters(s);
}

/* Leaves the timer to lapse, since a crash can take no lock. */
void xcmiss_sampler_cpu_stop(void)
{
    struct sampler_cpu *s = samplers[smp_processor_id()];

    if ( !s || s->state == STOPPED )
        return;

    s->expect_nmi_until = NOW() + NMI_LATENCY;

    if ( xchg(&s->state, STOPPED) == COUNTING )
        sampler_stop_counters();
    else
        sampler_count_throttle(s);
}

static void cf_check sampler_start_cpu(void *unused)
{
    xcmiss_sampler_cpu_start();
}

static void cf_check sampler_stop_cpu(void *unused)
{
    xcmiss_sampler_cpu_stop();
}

static void cf_check sampler_pause_cpu(void *unused)
{
    struct sampler_cpu *s = samplers[smp_processor_id()];

    if ( !s || s->state == STOPPED )
        return;

    s->expect_nmi_until = NOW() + NMI_LATENCY;

    if ( xchg(&s->state, THROTTLED) == COUNTING )
        sampler_throttle(s, NOW(), PAUSE);
    else
        s->throttled_until = NOW() + PAUSE;
}

void xcmiss_pause_sampling(void)
{
    if ( ACCESS_ONCE(sampling.running) )
        on_selected_cpus(&cpu_online_map, sampler_pause_cpu, NULL, 1);
}

static int sampler_allocate(unsigned int cpu)
{
    struct sampler_cpu *s;

    if ( samplers[cpu] )
        return 0;

    if ( !xcmiss_can_spare(sizeof(*s)) )
        return -ENOMEM;

    s = xzalloc(struct sampler_cpu);
    if ( !s )
        return -ENOMEM;

    init_timer(&s->timer, sampler_tick, s, 0);
    smp_wmb();
    samplers[cpu] = s;

    return 0;
}

void xcmiss_sampler_cpu_prepare(unsigned int cpu)
{
    if ( sampling.running && sampler_allocate(cpu) )
        write_atomic(&sampling.error, -ENOMEM);
}

void xcmiss_sampler_end(void)
{
    ASSERT_XCMISS_LOCKED();

    if ( !sampling.running )
        return;

    sampling.running = false;
    on_selected_cpus(&cpu_online_map, sampler_stop_cpu, NULL, 1);
}

uint64_t xcmiss_sampler_counter(void)
{
    return sampling.running ? sampling.counters : 0;
}

uint32_t xcmiss_sampler_reader(void)
{
    return sampling.running ? sampling.reader : 0;
}

bool xcmiss_sampler_is_over(void)
{
    return sampling.running && (sampling.error || !sampling.reader);
}

void xcmiss_sampler_disown(uint32_t reader)
{
    ASSERT_XCMISS_LOCKED();

    if ( sampling.reader == reader )
        sampling.reader = 0;
}

static int sampler_allocate_all(void)
{
    unsigned int cpu;

    for_each_online_cpu ( cpu )
    {
        int rc;

        if ( samplers[cpu] )
            continue;

        rc = sampler_allocate(cpu);
        if ( rc )
            return rc;

        if ( hypercall_preempt_check() )
            return -ERESTART;
    }

    return 0;
}

/* The caller holds the CPU maps. */
static int sampler_begin(const struct xen_xcmiss_start_sampling *op)
{
    uint64_t counters = 0;
    unsigned int cpu, i;
    int rc;

    if ( xcmiss_sampler_is_over() )
        xcmiss_sampler_end();

    if ( sampling.running )
        return -EBUSY;

    for ( i = 0; i < op->nr_terms; i++ )
    {
        unsigned int counter = op->terms[i].counter;
        uint64_t free = xcmiss_session_free_counters() & ~counters;

        if ( counter_is_fixed(counter) || !(free & COUNTER_BIT(counter)) )
            return -ENOSPC;

        counters |= COUNTER_BIT(counter);
    }

    rc = sampler_allocate_all();
    if ( rc )
        return rc;

    for ( cpu = 0; cpu < nr_cpu_ids; cpu++ )
        if ( samplers[cpu] )
        {
            samplers[cpu]->tail = samplers[cpu]->head;
            samplers[cpu]->losses = (struct xen_xcmiss_sampling_losses){};
        }

    sampling.reader = op->reader;
    sampling.nr_terms = op->nr_terms;
    memcpy(sampling.terms, op->terms, sizeof(sampling.terms));
    sampling.counters = counters;
    sampling.period = op->period;
    sampling.error = 0;
    sampling.running = true;

    on_selected_cpus(&cpu_online_map, sampler_start_cpu, NULL, 1);

    if ( sampling.error )
        xcmiss_sampler_end();

    return sampling.error;
}

int xcmiss_start_sampling(const struct xen_xcmiss_start_sampling *op)
{
    struct xcmiss_reader *reader;
    unsigned int i;
    int rc;

    if ( op->period < XEN_XCMISS_MIN_PERIOD ||
         op->period > XEN_XCMISS_MAX_PERIOD )
        return -EINVAL;

    if ( !op->nr_terms || op->nr_terms > XEN_XCMISS_MAX_TERMS || op->pad )
        return -EINVAL;

    for ( i = 0; i < op->nr_terms; i++ )
        if ( !xcmiss_pmu_event_valid(&op->terms[i]) )
            return -EINVAL;

    /* It would take each sample for a tick, and panic within seconds. */
    if ( xcmiss_pmu.watchdog )
        return -ENXIO;

    rc = xcmiss_reader_find(op->reader, &reader);
    if ( rc )
        return rc;

    if ( !get_cpu_maps() )
        return -EAGAIN;

    rc = sampler_begin(op);
    put_cpu_maps();

    return rc;
}

static int sampler_check_reader(uint32_t id)
{
    struct xcmiss_reader *reader;
    int rc = xcmiss_reader_find(id, &reader);

    if ( rc )
        return rc;

    if ( id != sampling.reader )
        return -ESTALE;

    return sampling.error ? -EIO : 0;
}

int xcmiss_stop_sampling(struct xen_xcmiss_stop_sampling *op)
{
    struct xen_xcmiss_sampling_losses sum = {};
    unsigned int cpu;
    int rc;

    if ( op->pad )
        return -EINVAL;

    rc = sampler_check_reader(op->reader);
    if ( rc )
        return rc;

    if ( !get_cpu_maps() )
        return -EAGAIN;

    xcmiss_sampler_end();
    put_cpu_maps();

    for ( cpu = 0; cpu < nr_cpu_ids; cpu++ )
        if ( samplers[cpu] )
        {
            sum.lost += samplers[cpu]->losses.lost;
            sum.throttles += samplers[cpu]->losses.throttles;
            sum.throttled_ns += samplers[cpu]->losses.throttled_ns;
        }

    op->losses = sum;

    return 0;
}

int xcmiss_get_samples(struct xen_xcmiss_get_samples *op)
{
    unsigned int cpu, max = min(op->max_samples, XCMISS_MAX_ENTRIES);
    int rc;

    if ( !max || op->pad )
        return -EINVAL;

    rc = sampler_check_reader(op->reader);
    if ( rc )
        return rc;

    op->nr_samples = 0;

    for ( cpu = op->first; cpu < nr_cpu_ids; cpu++ )
    {
        struct sampler_cpu *s = ACCESS_ONCE(samplers[cpu]);

        op->next = cpu;

        while ( s && s->tail != ACCESS_ONCE(s->head) )
        {
            const struct xen_xcmiss_sample *sample =
                &s->queue[s->tail % XEN_XCMISS_SAMPLE_QUEUE];

            if ( op->nr_samples == max )
                return 0;

            smp_rmb();
            if ( copy_to_guest_offset(op->samples, op->nr_samples, sample, 1) )
                return -EFAULT;

            op->nr_samples++;

            /* x86 does not let this store pass the loads before it. */
            barrier();
            ACCESS_ONCE(s->tail) = s->tail + 1;
        }
    }

    op->next = XEN_XCMISS_DONE;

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
