/* SPDX-License-Identifier: GPL-2.0-only */
/* AMD's core PMU. */

#include <xen/lib.h>

#include <asm/msr.h>
#include <asm/processor.h>

#include "pmu.h"

#define CPUIDE1_ECX_TOPOEXT         (1U << 22)
#define CPUIDE1_ECX_PERFCTR_CORE    (1U << 23)
#define CPUIDE22_EAX_PERFMON_V2     (1U << 0)

#define PERFMON_V2_CONTROL          0xc0000301U
#define PERFMON_V2_CLEAR_STATUS     0xc0000302U

#define SELECT_EVENT_HIGH           (0xfULL << 32)

/* L2 prefetches that the L3 served, and those that missed it too. */
#define PREFETCH_L3_HIT             0xff71
#define PREFETCH_L3_MISS            0xff72

/*
 * No core counter sees the L3 itself.  The nearest thing is fills by source:
 * from beyond the L2 for references, beyond the core's L3 for misses.  Zen 5
 * counts the L2's fills.  Earlier cores count the L1D's, which leave out what
 * the L2 prefetcher fetched.
 */
static const struct xcmiss_amd_fills {
    uint8_t family, first_model, last_model;
    bool add_prefetches;
    uint64_t references, misses;
} xcmiss_amd_fills[] = {
    { 0x17, 0x00, 0xaf, true, 0x5a43, 0x5843 },             /* Zen 1 and 2 */
    { 0x19, 0x00, 0x0f, true, 0x5e44, 0x5c44 },             /* Zen 3 */
    { 0x19, 0x10, 0x1f, true, 0xde44, 0xdc44 },             /* Zen 4 */
    { 0x19, 0x20, 0x5f, true, 0x5e44, 0x5c44 },             /* Zen 3 */
    { 0x19, 0x60, 0xaf, true, 0xde44, 0xdc44 },             /* Zen 4 */
    { 0x1a, 0x00, 0xff, false, 0x10000de65, 0x10000dc65 },  /* Zen 5 and 6 */
};

static void xcmiss_amd_set_llc_events(struct xcmiss_pmu *pmu,
                                      const struct xcmiss_amd_fills *fills)
{
    uint64_t *references = pmu->defaults[EVENT_LLC_REFERENCES];
    uint64_t *misses = pmu->defaults[EVENT_LLC_MISSES];

    references[0] = fills->references;
    misses[0] = fills->misses;

    if ( !fills->add_prefetches )
        return;

    references[1] = PREFETCH_L3_MISS;
    references[2] = PREFETCH_L3_HIT;
    misses[1] = PREFETCH_L3_MISS;
}

void xcmiss_amd_describe(struct xcmiss_pmu *pmu)
{
    unsigned int features = cpuid_ecx(0x80000001U), nr = 4, i;

    pmu->vendor = XEN_XCMISS_VENDOR_AMD;
    pmu->version = 1;
    pmu->bits = 48;
    pmu->full_width = true;
    pmu->select_mask = SELECT_COMMON;
    pmu->select_msr = MSR_K7_EVNTSEL0;
    pmu->count_msr = MSR_K7_PERFCTR0;
    pmu->msr_step = 1;

    if ( pmu->family >= 0x10 )
        pmu->select_mask |= SELECT_EVENT_HIGH;

    if ( features & CPUIDE1_ECX_TOPOEXT )
        pmu->cache_leaf = 0x8000001dU;

    if ( features & CPUIDE1_ECX_PERFCTR_CORE )
    {
        nr = 6;
        pmu->select_msr = MSR_AMD_FAM15H_EVNTSEL0;
        pmu->count_msr = MSR_AMD_FAM15H_PERFCTR0;
        pmu->msr_step = 2;
    }

    if ( cpuid_eax(0x80000000U) >= 0x80000022U &&
         (cpuid_eax(0x80000022U) & CPUIDE22_EAX_PERFMON_V2) )
    {
        nr = min(nr, cpuid_ebx(0x80000022U) & 0xf);
        pmu->version = 2;
        pmu->control_msr = PERFMON_V2_CONTROL;
        pmu->clear_status_msr = PERFMON_V2_CLEAR_STATUS;
    }

    pmu->counters = COUNTER_BIT(nr) - 1;
    pmu->defaults[EVENT_CYCLES][0] = 0x0076;
    pmu->defaults[EVENT_INSTRUCTIONS][0] = 0x00c0;

    for ( i = 0; i < ARRAY_SIZE(xcmiss_amd_fills); i++ )
    {
        const struct xcmiss_amd_fills *fills = &xcmiss_amd_fills[i];

        if ( pmu->family == fills->family && pmu->model >= fills->first_model &&
             pmu->model <= fills->last_model )
            xcmiss_amd_set_llc_events(pmu, fills);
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
