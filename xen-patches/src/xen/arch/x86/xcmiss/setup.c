/* SPDX-License-Identifier: GPL-2.0-only */
/* The boot option, the probe at boot, and CPUs that come, go and sleep. */

#include <xen/cpu.h>
#include <xen/errno.h>
#include <xen/init.h>
#include <xen/notifier.h>
#include <xen/param.h>

#include <asm/vpmu.h>

#include "private.h"

static bool __initdata opt_xcmiss_off;
bool __read_mostly xcmiss_always;

static int __init cf_check parse_xcmiss(const char *s)
{
    int on = 1;

    if ( strcmp(s, "always") && strcmp(s, "on-demand") )
        on = parse_bool(s, NULL);

    if ( on < 0 )
        return -EINVAL;

    opt_xcmiss_off = !on;
    xcmiss_always = !strcmp(s, "always");

    return 0;
}
custom_param("xcmiss", parse_xcmiss);

static void cf_check xcmiss_probe_cpu(void *unused)
{
    struct xcmiss_cpu *c = xcmiss_cpu(smp_processor_id());

    xcmiss_pmu_probe();
    xcmiss_pmu_locate(&c->where);
    smp_wmb();
    c->seen = true;
}

/* A CPU that was offline or asleep may have lost any of its PMU's state. */
static void xcmiss_start_cpu(void)
{
    int rc;

    if ( !xcmiss_session.running || xcmiss_session.error )
        return;

    rc = xcmiss_cpu_update();
    if ( rc )
        write_atomic(&xcmiss_session.error, rc);

    xcmiss_sampler_cpu_start();
}

static void xcmiss_stop_cpu(void)
{
    unsigned long flags;

    local_irq_save(flags);
    xcmiss_cpu_flush();
    xcmiss_halt();
    local_irq_restore(flags);
}

static int cf_check xcmiss_cpu_callback(struct notifier_block *nfb,
                                        unsigned long action, void *hcpu)
{
    unsigned int cpu = (unsigned long)hcpu;

    switch ( action )
    {
    case CPU_UP_PREPARE:
        /* The CPU matters more than the session. */
        if ( xcmiss_ring_prepare_cpu(cpu, xcmiss_session.ring_parts) )
            write_atomic(&xcmiss_session.error, -ENOMEM);
        xcmiss_sampler_cpu_prepare(cpu);
        break;

    case CPU_STARTING:
        xcmiss_probe_cpu(NULL);
        xcmiss_start_cpu();
        break;

    case CPU_DYING:
        xcmiss_stop_cpu();
        break;
    }

    return NOTIFY_DONE;
}

static struct notifier_block xcmiss_cpu_nfb = {
    .notifier_call = xcmiss_cpu_callback,
};

void xcmiss_suspend(void)
{
    if ( xcmiss_active() )
        xcmiss_stop_cpu();
}

void xcmiss_resume(void)
{
    if ( !xcmiss_active() )
        return;

    xcmiss_start_cpu();

    /* The readers slept too. */
    xcmiss_readers_resume();
}

/* The best free counter for an event, or -ENOSPC. */
static int __init xcmiss_counter_for(uint64_t code)
{
    uint64_t free = xcmiss_session_free_counters();
    unsigned int counter = 64;

    while ( counter-- )
    {
        if ( !(free & COUNTER_BIT(counter)) )
            continue;

        if ( !counter_is_fixed(counter) ||
             xcmiss_intel_fixed_event(counter) == code )
            return counter;
    }

    return -ENOSPC;
}

/* Counts one term of a default event, and adds its slot to the event's. */
static int __init xcmiss_count_term(uint64_t code, unsigned int *event_slots)
{
    struct xen_xcmiss_event event = {
        .select[XEN_XCMISS_CORE_MAIN] = code | SELECT_RINGS,
        /* With none free, an earlier term may still have the same event. */
        .counter = max(xcmiss_counter_for(code), 0),
    };
    unsigned int slots, ring_parts;
    int rc;

    if ( xcmiss_pmu.hybrid )
        event.select[XEN_XCMISS_CORE_ATOM] = code | SELECT_RINGS;

    rc = xcmiss_session_add(&event, 1, false, &slots, &ring_parts);
    if ( !rc )
        *event_slots |= slots;

    return rc;
}

static int __init xcmiss_count_defaults(void)
{
    unsigned int term, i;

    for ( term = 0; term < XEN_XCMISS_MAX_TERMS; term++ )
        for ( i = 0; i < NR_DEFAULT_EVENTS; i++ )
        {
            uint64_t code = xcmiss_pmu.defaults[i][term];
            int rc;

            if ( !code && !term )
                return -EOPNOTSUPP;
            if ( !code )
                continue;

            rc = xcmiss_count_term(code, &xcmiss_session.default_slots[i]);

            /* With the watchdog on, AMD has a counter too few for this one. */
            if ( rc == -ENOSPC && term == XEN_XCMISS_MAX_TERMS - 1 )
                printk(XENLOG_WARNING "xcmiss: schedulers' LLC references lack "
                       "prefetches that hit, for want of a counter\n");
            else if ( rc )
                return rc;
        }

    return 0;
}

static void __init xcmiss_count_from_boot(void)
{
    unsigned int i;
    int rc;

    spin_lock(&xcmiss_lock);

    rc = xcmiss_count_defaults();
    if ( rc )
    {
        printk(XENLOG_WARNING
               "xcmiss: cannot count the default events (%d): on demand only\n",
               rc);

        for ( i = 0; i < NR_DEFAULT_EVENTS; i++ )
            xcmiss_session_put(xcmiss_session.default_slots[i]);
        xcmiss_session_review();
    }
    else
    {
        xcmiss_session.always_slots = xcmiss_session.slots;
        xcmiss_hook.general = true;
    }

    spin_unlock(&xcmiss_lock);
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

    xcmiss_hook.cpus = xzalloc_array(struct xcmiss_cpu, nr_cpu_ids);

    if ( opt_xcmiss_off || !xcmiss_hook.cpus )
        xcmiss_pmu.status = XEN_XCMISS_STATUS_OFF;
    else if ( vpmu_mode != XENPMU_MODE_OFF ) /* dom0 cannot have changed it. */
        xcmiss_pmu.status = XEN_XCMISS_STATUS_VPMU;

    for ( cpu = 0; xcmiss_hook.cpus && cpu < nr_cpu_ids; cpu++ )
    {
        xcmiss_cpu(cpu)->stamp = STAMP_STOPPED;
        xcmiss_cpu(cpu)->ring_seq = 1;

        if ( cpu_online(cpu) )
            on_selected_cpus(cpumask_of(cpu), xcmiss_probe_cpu, NULL, 1);
    }

    if ( xcmiss_pmu.status != XEN_XCMISS_STATUS_OK )
    {
        printk(XENLOG_INFO "xcmiss: not available: %s\n",
               reasons[xcmiss_pmu.status]);
        return 0;
    }

#ifdef CONFIG_HVM
    xcmiss_hide_counters = true;
#endif

    xcmiss_session_init();
    register_cpu_notifier(&xcmiss_cpu_nfb);

    printk(XENLOG_INFO "xcmiss: %u-bit counters %#"PRIx64", free %#"PRIx64"\n",
           xcmiss_pmu.bits, xcmiss_pmu.counters, xcmiss_pmu_free_counters());

    if ( xcmiss_always )
        xcmiss_count_from_boot();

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
