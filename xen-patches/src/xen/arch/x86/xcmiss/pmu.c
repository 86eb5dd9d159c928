/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The part of the PMU driver that Intel and AMD share.
 *
 * xcmiss_pmu changes at boot and while a CPU comes up, so get_cpu_maps() keeps
 * it still.  The exception is the bitmap of firmware's counters, which any CPU
 * may add to atomically.
 */

#include <xen/bitops.h>
#include <xen/errno.h>
#include <xen/lib.h>
#include <xen/mm.h>
#include <xen/numa.h>
#include <xen/smp.h>

#include <asm/apic.h>
#include <asm/asm_defns.h>
#include <asm/msr.h>
#include <asm/processor.h>

#include "pmu.h"

/* Narrower counters could wrap twice between two flushes. */
#define MIN_COUNTER_BITS 40

#define for_each_counter(c, map)                \
    for ( (c) = 0; (c) < 64; (c)++ )            \
        if ( (map) & COUNTER_BIT(c) )

struct xcmiss_pmu __read_mostly xcmiss_pmu;

/* Xen has no safe RDPMC, and its safe RDMSR differs between releases. */
#define read_safely(insn, index, val) ({                                \
    unsigned long low_ = 0, high_ = 0;                                  \
    int rc_ = -EIO;                                                     \
                                                                        \
    asm volatile ( "1: " insn "; xor %[rc], %[rc]\n2:\n"                \
                   _ASM_EXTABLE(1b, 2b)                                 \
                   : "+a" (low_), "+d" (high_), [rc] "+r" (rc_)         \
                   : "c" (index) );                                     \
    *(val) = (high_ << 32) | low_;                                      \
    rc_;                                                                \
})

int xcmiss_rdmsr(unsigned int msr, uint64_t *val)
{
    return read_safely("rdmsr", msr, val);
}

static int xcmiss_read_counter(unsigned int counter, uint64_t *val)
{
    return read_safely("rdpmc", counter_rdpmc_index(counter), val);
}

int xcmiss_pmu_write(unsigned int counter, uint64_t val)
{
    unsigned int msr = xcmiss_pmu.count_msr + counter * xcmiss_pmu.msr_step;

    if ( counter_is_fixed(counter) )
        msr = MSR_CORE_PERF_FIXED_CTR0 + counter - XEN_XCMISS_FIXED_BASE;

    return wrmsr_safe(msr, val & ((1ULL << xcmiss_pmu.bits) - 1));
}

static unsigned int xcmiss_select_msr(unsigned int counter)
{
    return xcmiss_pmu.select_msr + counter * xcmiss_pmu.msr_step;
}

static int xcmiss_get_select(unsigned int counter, uint64_t *select)
{
    if ( counter_is_fixed(counter) )
        return xcmiss_intel_get_fixed(counter, select);

    return xcmiss_rdmsr(xcmiss_select_msr(counter), select);
}

static int xcmiss_set_select(unsigned int counter, uint64_t select)
{
    if ( counter_is_fixed(counter) )
        return xcmiss_intel_set_fixed(counter, select);

    return wrmsr_safe(xcmiss_select_msr(counter), select);
}

static int xcmiss_set_global_enable(unsigned int counter, bool enable)
{
    uint64_t val;
    int rc;

    if ( !xcmiss_pmu.control_msr )
        return 0;

    rc = xcmiss_rdmsr(xcmiss_pmu.control_msr, &val);
    if ( rc )
        return rc;

    val &= ~COUNTER_BIT(counter);
    if ( enable )
        val |= COUNTER_BIT(counter);

    return wrmsr_safe(xcmiss_pmu.control_msr, val);
}

bool xcmiss_pmu_frozen(void)
{
    uint64_t val;

    if ( !xcmiss_pmu.frozen )
        return false;

    if ( xcmiss_rdmsr(MSR_CORE_PERF_GLOBAL_STATUS, &val) )
        return false;

    return val & xcmiss_pmu.frozen;
}

bool xcmiss_pmu_is_free(unsigned int counter)
{
    uint64_t select;

    if ( xcmiss_pmu.status != XEN_XCMISS_STATUS_OK ||
         !(xcmiss_pmu_free_counters() & COUNTER_BIT(counter)) )
        return false;

    if ( xcmiss_get_select(counter, &select) )
        return false;

    if ( select & SELECT_ENABLE )
        set_bit(counter, &xcmiss_pmu.firmware);

    return !(select & SELECT_ENABLE);
}

int xcmiss_pmu_start(unsigned int counter, uint64_t select)
{
    if ( xcmiss_pmu_frozen() )
        wrmsr_safe(xcmiss_pmu.clear_status_msr, xcmiss_pmu.frozen);

    /* Firmware does not always leave the global control as reset does. */
    if ( xcmiss_set_global_enable(counter, true) )
        return -EIO;

    if ( xcmiss_set_select(counter, select | SELECT_ENABLE) )
        return -EIO;

    return 0;
}

void xcmiss_pmu_stop(unsigned int counter)
{
    xcmiss_set_select(counter, 0);

    /* As after a reset: general counters enabled globally, fixed ones not. */
    if ( counter_is_fixed(counter) )
        xcmiss_set_global_enable(counter, false);
}

void xcmiss_pmu_release(unsigned int counter, uint64_t select)
{
    uint64_t val;

    if ( xcmiss_get_select(counter, &val) )
        return;

    /*
     * Firmware that wants one fixed counter may clear the others' part of the
     * same register, and would do so again in the next session.
     */
    if ( val == (select | SELECT_ENABLE) )
        xcmiss_pmu_stop(counter);
    else
        set_bit(counter, &xcmiss_pmu.firmware);
}

bool xcmiss_pmu_runs(unsigned int counter, uint64_t select)
{
    uint64_t val;

    if ( xcmiss_get_select(counter, &val) || val != (select | SELECT_ENABLE) )
        return false;

    if ( !xcmiss_pmu.control_msr )
        return true;

    if ( xcmiss_rdmsr(xcmiss_pmu.control_msr, &val) )
        return false;

    return val & COUNTER_BIT(counter);
}

static bool xcmiss_select_valid(uint64_t select, unsigned int counter)
{
    if ( (select & ~xcmiss_pmu.select_mask) || !(select & SELECT_RINGS) )
        return false;

    if ( !counter_is_fixed(counter) )
        return true;

    return (select & ~(uint64_t)SELECT_RINGS) ==
           xcmiss_intel_fixed_event(counter);
}

bool xcmiss_pmu_event_valid(const struct xen_xcmiss_event *event)
{
    uint64_t atom = event->select[XEN_XCMISS_CORE_ATOM];

    if ( event->counter >= 64 )
        return false;

    if ( !xcmiss_select_valid(event->select[XEN_XCMISS_CORE_MAIN],
                              event->counter) )
        return false;

    if ( !xcmiss_pmu.hybrid )
        return !atom;

    return xcmiss_select_valid(atom, event->counter);
}

/* An emulator or an outer hypervisor may offer counters that do nothing. */
static unsigned int xcmiss_test_counter(unsigned int counter)
{
    const uint64_t pattern = 0x5a5a;
    uint64_t val, event = xcmiss_pmu.defaults[EVENT_INSTRUCTIONS][0];
    unsigned int i;

    if ( counter_is_fixed(counter) )
        event = xcmiss_intel_fixed_event(counter);

    if ( xcmiss_pmu_write(counter, pattern) )
        return XEN_XCMISS_STATUS_MSR_FAULT;

    if ( xcmiss_read_counter(counter, &val) )
        return XEN_XCMISS_STATUS_MSR_FAULT;

    if ( val != pattern )
        return XEN_XCMISS_STATUS_NOT_COUNTING;

    if ( !event )
        return XEN_XCMISS_STATUS_OK;

    if ( xcmiss_pmu_start(counter, event | SELECT_RINGS) )
        return XEN_XCMISS_STATUS_MSR_FAULT;

    for ( i = 0; i < 1000 && val == pattern; i++ )
        xcmiss_read_counter(counter, &val);

    xcmiss_pmu_stop(counter);

    return val == pattern ? XEN_XCMISS_STATUS_NOT_COUNTING
                          : XEN_XCMISS_STATUS_OK;
}

static unsigned int xcmiss_test_counters(void)
{
    unsigned int counter, status;
    uint64_t select;

    if ( !xcmiss_pmu.counters || xcmiss_pmu.bits < MIN_COUNTER_BITS ||
         xcmiss_pmu.bits >= 64 )
        return XEN_XCMISS_STATUS_NO_PMU;

    for_each_counter ( counter, xcmiss_pmu_free_counters() )
    {
        if ( xcmiss_get_select(counter, &select) )
            return XEN_XCMISS_STATUS_MSR_FAULT;

        if ( select & SELECT_ENABLE )
        {
            set_bit(counter, &xcmiss_pmu.firmware);
            continue;
        }

        status = xcmiss_test_counter(counter);
        if ( status != XEN_XCMISS_STATUS_OK )
            return status;
    }

    return xcmiss_pmu_free_counters() ? XEN_XCMISS_STATUS_OK
                                      : XEN_XCMISS_STATUS_NO_COUNTERS;
}

static void xcmiss_describe(struct xcmiss_pmu *pmu)
{
    unsigned int signature = cpuid_eax(1);

    pmu->stepping = signature & 0xf;
    pmu->model = MASK_EXTR(signature, 0xf0) |
                 (MASK_EXTR(signature, 0xf0000) << 4);
    pmu->family = MASK_EXTR(signature, 0xf00) + MASK_EXTR(signature, 0xff00000);

    if ( boot_cpu_data.x86_vendor == X86_VENDOR_INTEL )
        xcmiss_intel_describe(pmu);
    else if ( boot_cpu_data.x86_vendor & (X86_VENDOR_AMD | X86_VENDOR_HYGON) )
        xcmiss_amd_describe(pmu);
}

void xcmiss_pmu_probe(void)
{
    struct xcmiss_pmu mine = { .status = xcmiss_pmu.status };

    xcmiss_describe(&mine);

    if ( !xcmiss_pmu.family )
    {
        mine.watchdog = nmi_watchdog == NMI_LOCAL_APIC ? COUNTER_BIT(0) : 0;
        xcmiss_pmu = mine;
    }

    xcmiss_pmu.counters &= mine.counters;
    xcmiss_pmu.firmware |= mine.firmware;
    xcmiss_pmu.missing_events |= mine.missing_events;
    xcmiss_pmu.bits = min(xcmiss_pmu.bits, mine.bits);

    if ( xcmiss_pmu.status == XEN_XCMISS_STATUS_OK )
        xcmiss_pmu.status = xcmiss_test_counters();
}

void xcmiss_pmu_locate(struct xen_xcmiss_cpu *where)
{
    unsigned int cpu = smp_processor_id(), i, level = 0;

    where->cpu = cpu;
    where->core_type = xcmiss_pmu.hybrid ? xcmiss_intel_core_type()
                                         : XEN_XCMISS_CORE_MAIN;
    where->node = cpu_to_node(cpu);
    where->socket = cpu_to_socket(cpu);
    where->core = cpu_to_core(cpu);
    where->llc_id = where->socket;

    for ( i = 0; xcmiss_pmu.cache_leaf && i < 16; i++ )
    {
        unsigned int eax, ebx, ecx, edx, sharers;

        cpuid_count(xcmiss_pmu.cache_leaf, i, &eax, &ebx, &ecx, &edx);
        if ( !(eax & 0x1f) )
            break;

        /* Level 4 is memory-side: the LLC events know nothing of it. */
        if ( MASK_EXTR(eax, 0xe0) <= level || MASK_EXTR(eax, 0xe0) > 3 )
            continue;

        level = MASK_EXTR(eax, 0xe0);
        sharers = MASK_EXTR(eax, 0x3ffc000) + 1;
        where->llc_id = cpu_physical_id(cpu) &
                        ~((1U << get_count_order(sharers)) - 1);

        /* Ways, partitions, line size and sets. */
        where->llc_kib = ((MASK_EXTR(ebx, 0xffc00000U) + 1ULL) *
                          (MASK_EXTR(ebx, 0x3ff000) + 1) *
                          ((ebx & 0xfff) + 1) * (ecx + 1ULL)) >> 10;
    }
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
