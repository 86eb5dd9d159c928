/* SPDX-License-Identifier: GPL-2.0-only */
/* Intel's architectural PMU. */

#include <xen/errno.h>
#include <xen/lib.h>

#include <asm/msr.h>
#include <asm/processor.h>

#include "pmu.h"

/* Later counters may lack the MSR numbers that every version has. */
#define MAX_GENERAL         8

#define CPUID1_ECX_PDCM             (1U << 15)
#define CPUID7_EDX_RTM_ALWAYS_ABORT (1U << 11)
#define CPUID7_EDX_TSX_FORCE_ABORT  (1U << 13)
#define CPUID7_EDX_HYBRID           (1U << 15)
#define CPUID1A_CORE_ATOM           0x20
#define PERF_CAP_FULL_WIDTH         (1U << 13)
#define GLOBAL_STATUS_FROZEN        (1ULL << 59)

/* Each fixed counter has four bits of MSR_CORE_PERF_FIXED_CTR_CTRL. */
#define FIXED_OS            1
#define FIXED_USR           2
#define FIXED_MASK          0xfULL
#define FIXED_SHIFT(c)      (((c) - XEN_XCMISS_FIXED_BASE) * 4)

static const struct {
    uint16_t code;
    uint8_t cpuid_bit;          /* In leaf 0xa's EBX, set if it is missing. */
} xcmiss_intel_events[NR_DEFAULT_EVENTS] = {
    [EVENT_CYCLES]         = { 0x003c, 0 },
    [EVENT_INSTRUCTIONS]   = { 0x00c0, 1 },
    [EVENT_LLC_REFERENCES] = { 0x4f2e, 3 },
    [EVENT_LLC_MISSES]     = { 0x412e, 4 },
};

/* The fixed counters whose event a general counter can count as well. */
static const uint8_t xcmiss_fixed_events[] = {
    EVENT_INSTRUCTIONS, EVENT_CYCLES,
};

uint64_t xcmiss_intel_fixed_event(unsigned int counter)
{
    unsigned int i;

    for ( i = 0; i < ARRAY_SIZE(xcmiss_fixed_events); i++ )
        if ( counter == XEN_XCMISS_FIXED_BASE + i )
            return xcmiss_intel_events[xcmiss_fixed_events[i]].code;

    return 0;
}

int xcmiss_intel_get_fixed(unsigned int counter, uint64_t *select)
{
    uint64_t val;
    int rc = xcmiss_rdmsr(MSR_CORE_PERF_FIXED_CTR_CTRL, &val);

    val >>= FIXED_SHIFT(counter);

    *select = 0;
    if ( val & FIXED_OS )
        *select |= XEN_XCMISS_SELECT_OS;
    if ( val & FIXED_USR )
        *select |= XEN_XCMISS_SELECT_USR;
    if ( *select )
        *select |= SELECT_ENABLE | xcmiss_intel_fixed_event(counter);

    return rc;
}

int xcmiss_intel_set_fixed(unsigned int counter, uint64_t select)
{
    uint64_t val, rings = 0;
    int rc = xcmiss_rdmsr(MSR_CORE_PERF_FIXED_CTR_CTRL, &val);

    if ( rc )
        return rc;

    if ( select & XEN_XCMISS_SELECT_OS )
        rings |= FIXED_OS;
    if ( select & XEN_XCMISS_SELECT_USR )
        rings |= FIXED_USR;

    val &= ~(FIXED_MASK << FIXED_SHIFT(counter));
    val |= rings << FIXED_SHIFT(counter);

    return wrmsr_safe(MSR_CORE_PERF_FIXED_CTR_CTRL, val);
}

unsigned int xcmiss_intel_core_type(void)
{
    if ( cpuid_eax(0) >= 0x1a && (cpuid_eax(0x1a) >> 24) == CPUID1A_CORE_ATOM )
        return XEN_XCMISS_CORE_ATOM;

    return XEN_XCMISS_CORE_MAIN;
}

/* While transactions can commit, some microcode uses counter 3 for them. */
static bool xcmiss_tsx_uses_counter(unsigned int features)
{
    uint64_t val;

    if ( !(features & CPUID7_EDX_TSX_FORCE_ABORT) ||
         (features & CPUID7_EDX_RTM_ALWAYS_ABORT) )
        return false;

    if ( xcmiss_rdmsr(MSR_TSX_FORCE_ABORT, &val) )
        return true;

    return !(val & TSX_FORCE_ABORT_RTM);
}

static bool xcmiss_has_full_width_writes(void)
{
    uint64_t val;

    if ( !(cpuid_ecx(1) & CPUID1_ECX_PDCM) )
        return false;

    if ( xcmiss_rdmsr(MSR_IA32_PERF_CAPABILITIES, &val) )
        return false;

    return val & PERF_CAP_FULL_WIDTH;
}

void xcmiss_intel_describe(struct xcmiss_pmu *pmu)
{
    unsigned int eax, ebx, ecx, edx, features, known_events, i;

    pmu->vendor = XEN_XCMISS_VENDOR_INTEL;

    if ( cpuid_eax(0) < 0xa )
        return;

    features = cpuid_count_edx(7, 0);
    pmu->hybrid = features & CPUID7_EDX_HYBRID;
    pmu->cache_leaf = 4;

    cpuid(0xa, &eax, &ebx, &ecx, &edx);
    pmu->version = eax & 0xff;
    if ( !pmu->version )
        return;

    pmu->counters = COUNTER_BIT(min_t(unsigned int, MASK_EXTR(eax, 0xff00),
                                      MAX_GENERAL)) - 1;
    pmu->bits = MASK_EXTR(eax, 0xff0000);
    pmu->select_mask = SELECT_COMMON;
    pmu->select_msr = MSR_P6_EVNTSEL(0);
    pmu->msr_step = 1;

    pmu->full_width = xcmiss_has_full_width_writes();
    pmu->count_msr = pmu->full_width ? MSR_IA32_A_PERFCTR0 : MSR_P6_PERFCTR(0);

    known_events = eax >> 24;
    pmu->missing_events = ebx | (known_events < 32 ? ~0U << known_events : 0);
    for ( i = 0; i < NR_DEFAULT_EVENTS; i++ )
        if ( !(pmu->missing_events & (1U << xcmiss_intel_events[i].cpuid_bit)) )
            pmu->defaults[i][0] = xcmiss_intel_events[i].code;

    if ( xcmiss_tsx_uses_counter(features) )
        pmu->firmware |= COUNTER_BIT(3);

    if ( pmu->version < 2 )
        return;

    pmu->control_msr = MSR_CORE_PERF_GLOBAL_CTRL;
    pmu->clear_status_msr = MSR_CORE_PERF_GLOBAL_OVF_CTRL;
    if ( pmu->version >= 4 )
        pmu->frozen = GLOBAL_STATUS_FROZEN;

    for ( i = 0; i < ARRAY_SIZE(xcmiss_fixed_events); i++ )
        if ( i < (edx & 0x1f) || (pmu->version >= 5 && (ecx & (1U << i))) )
        {
            pmu->counters |= COUNTER_BIT(XEN_XCMISS_FIXED_BASE + i);
            pmu->bits = min_t(unsigned int, pmu->bits, MASK_EXTR(edx, 0x1fe0));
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
