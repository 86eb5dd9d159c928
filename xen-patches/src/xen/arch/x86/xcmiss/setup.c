/* SPDX-License-Identifier: GPL-2.0-only */
/* The boot option, the probe at boot, and CPUs that come, go and sleep. */

#include <xen/cpu.h>
#include <xen/errno.h>
#include <xen/init.h>
#include <xen/notifier.h>
#include <xen/param.h>

#include <asm/hvm/hvm.h>
#include <asm/vpmu.h>

#include "private.h"

static bool __initdata opt_off;
bool __read_mostly xcmiss_always;

static int __init cf_check parse_xcmiss(const char *s)
{
    bool always = !strcmp(s, "always");
    int on = (always || !strcmp(s, "on-demand")) ? 1 : parse_bool(s, NULL);

    if ( on < 0 )
        return -EINVAL;

    opt_off = !on;
    xcmiss_always = always;

    return 0;
}
custom_param("xcmiss", parse_xcmiss);

static void cf_check probe_cpu(void *unused)
{
    struct xcmiss_cpu *c = xcmiss_cpu(smp_processor_id());

    xcmiss_pmu_probe();
    xcmiss_pmu_locate(&c->where);
    smp_wmb();
    c->seen = true;
}

/* A CPU that was offline or asleep may have lost any of its PMU's state. */
static void start_cpu(void)
{
    s_time_t now = NOW();

    if ( !xcmiss_session.running || xcmiss_session.error )
        return;

    xcmiss_cpu_start(&now);
    xcmiss_sampler_cpu_start();
}

static void stop_cpu(void)
{
    s_time_t now = NOW();
    unsigned long flags;

    local_irq_save(flags);
    xcmiss_cpu_stop(&now);
    local_irq_restore(flags);
}

static int cf_check cpu_callback(struct notifier_block *nfb,
                                 unsigned long action, void *hcpu)
{
    unsigned int cpu = (unsigned long)hcpu;

    switch ( action )
    {
    case CPU_UP_PREPARE:
        /* The CPU matters more than the session. */
        if ( xcmiss_session.tracing &&
             xcmiss_ring_prepare(cpu, xcmiss_session.nr_events) )
            write_atomic(&xcmiss_session.error, -ENOMEM);
        xcmiss_sampler_cpu_prepare(cpu);
        break;

    case CPU_STARTING:
        probe_cpu(NULL);
        start_cpu();
        break;

    case CPU_DYING:
        stop_cpu();
        break;
    }

    return NOTIFY_DONE;
}

static struct notifier_block cpu_nfb = {
    .notifier_call = cpu_callback,
};

void xcmiss_suspend(void)
{
    if ( xcmiss_active() )
        stop_cpu();
}

void xcmiss_resume(void)
{
    if ( !xcmiss_active() )
        return;

    start_cpu();

    /* The readers slept too. */
    if ( xcmiss_session.readers )
        xcmiss_session_renew();
}

/* The best counter in @free for an event, as a bitmap; 0 if there is none. */
static uint64_t __init counter_for(uint64_t code, uint64_t free)
{
    unsigned int counter = 64;

    while ( counter-- )
        if ( (free & COUNTER_BIT(counter)) &&
             (!counter_is_fixed(counter) ||
              xcmiss_intel_fixed_event(counter) == code) )
            return COUNTER_BIT(counter);

    return 0;
}

static int __init count_from_boot(void)
{
    struct xen_xcmiss_event events[NR_DEFAULT_EVENTS] = {};
    uint64_t free = xcmiss_pmu_free_counters();
    unsigned int i;
    int rc;

    for ( i = 0; i < NR_DEFAULT_EVENTS; i++ )
    {
        uint64_t code = xcmiss_pmu.defaults[i], bit = counter_for(code, free);

        if ( !code )
            return -EOPNOTSUPP;
        if ( !bit )
            return -ENOSPC;

        free &= ~bit;
        events[i].counter = __builtin_ctzll(bit);
        events[i].select[XEN_XCMISS_CORE_MAIN] = code | SELECT_RINGS;
        if ( xcmiss_pmu.hybrid )
            events[i].select[XEN_XCMISS_CORE_ATOM] = code | SELECT_RINGS;
    }

    spin_lock(&xcmiss_lock);

    rc = xcmiss_session_join(events, NR_DEFAULT_EVENTS, false);
    if ( !rc )
    {
        xcmiss_session.holds++;
        xcmiss_session_leave();
    }

    spin_unlock(&xcmiss_lock);

    return rc;
}

static int __init cf_check xcmiss_init(void)
{
    static const char *const __initconstrel reasons[] = {
        [XEN_XCMISS_STATUS_OFF]          = "turned off",
        [XEN_XCMISS_STATUS_NO_PMU]       = "no usable PMU",
        [XEN_XCMISS_STATUS_MSR_FAULT]    = "the PMU's registers fault",
        [XEN_XCMISS_STATUS_NOT_COUNTING] = "the PMU does not count",
        [XEN_XCMISS_STATUS_VPMU]         = "vpmu has the counters",
        [XEN_XCMISS_STATUS_NO_COUNTERS]  = "every counter is in use",
    };
    unsigned int cpu;
    int rc;

    xcmiss_hook.cpus = xzalloc_array(struct xcmiss_cpu, nr_cpu_ids);

    if ( opt_off || !xcmiss_hook.cpus || xcmiss_totals_init() )
        xcmiss_pmu.status = XEN_XCMISS_STATUS_OFF;
    else if ( vpmu_configured() )
        xcmiss_pmu.status = XEN_XCMISS_STATUS_VPMU;

    for ( cpu = 0; xcmiss_hook.cpus && cpu < nr_cpu_ids; cpu++ )
    {
        xcmiss_cpu(cpu)->stamp = STAMP_STOPPED;
        xcmiss_cpu(cpu)->seq = 1;

        if ( cpu_online(cpu) )
            on_selected_cpus(cpumask_of(cpu), probe_cpu, NULL, 1);
    }

    if ( xcmiss_pmu.status != XEN_XCMISS_STATUS_OK )
    {
        printk(XENLOG_INFO "xcmiss: not available: %s\n",
               reasons[xcmiss_pmu.status]);
        return 0;
    }

#ifdef CONFIG_HVM
    hvm_hide_pmcs = true;
#endif

    xcmiss_ring_init();
    xcmiss_session_init();
    register_cpu_notifier(&cpu_nfb);

    printk(XENLOG_INFO "xcmiss: %u-bit counters %#"PRIx64", free %#"PRIx64"\n",
           xcmiss_pmu.bits, xcmiss_pmu.counters, xcmiss_pmu_free_counters());

    if ( xcmiss_always && (rc = count_from_boot()) != 0 )
        printk(XENLOG_WARNING
               "xcmiss: cannot count the default events (%d): on demand only\n",
               rc);

    return 0;
}
__initcall(xcmiss_init);

/*
 * Local variables:
 * mode: C
 * c-file-style: "BSD"
 * c-basic-offset: 4
 * tab-width: 4
 * indent-tabs-mode: nil
 * End:
 */
