/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPUID leaves that describe the PMU and the modelled caches. */
#include "qemu/osdep.h"

#include "model.h"

#define ARCHITECTURAL_EVENTS 7
#define ANY_THREAD_DEPRECATED BIT(15)
#define HYBRID_FLAG BIT(15)
#define MAX_DESCRIBED_WAYS 1024
/* Codes for the associativity in leaf 0x80000006 */
#define WAYS_32 0xa
#define WAYS_IN_OTHER_LEAF 0x9

typedef struct Leaf {
    uint32_t eax, ebx, ecx, edx;
} Leaf;

/* A hybrid reports on every core what all of its cores have. */
static Leaf intel_pmu_leaf(const Core *own)
{
    const Core *core = own->odd ?: own;

    if (!core->version)
        return (Leaf){0};
    return (Leaf){
        .eax = ARCHITECTURAL_EVENTS << 24 | COUNTER_BITS << 16 | core->general << 8 | core->version,
        .ecx = core->version >= 5 ? BIT(core->fixed) - 1 : 0,
        .edx = (core->any_thread ? 0 : ANY_THREAD_DEPRECATED) | COUNTER_BITS << 5 | core->fixed,
    };
}

/* Intel's leaf 4 and AMD's 0x8000001D, which differ only in how they count CPUs. */
static Leaf cache_leaf(const CPUState *state, bool amd, uint32_t subleaf)
{
    enum {
        DATA = 1,
        CODE,
        UNIFIED,
        SELF_INITIALISING = BIT(8)
    };
    unsigned cores = amd ? state->nr_cores : pow2ceil(state->nr_cores);
    const struct {
        unsigned type, level, sharers;
        uint64_t bytes;
    } caches[] = {
        {DATA, 1, 1, L1_BYTES},
        {CODE, 1, 1, L1_BYTES},
        {UNIFIED, 2, 1, L2_BYTES},
        {UNIFIED, 3, cores * state->nr_threads, lab_settings->llc_bytes},
    };
    unsigned ways, sets = CACHE_SETS;

    if (subleaf >= ARRAY_SIZE(caches))
        return (Leaf){0};
    /* Past what the field holds, keep the size true. */
    for (ways = caches[subleaf].bytes / LINE_BYTES / sets; ways > MAX_DESCRIBED_WAYS; ways /= 2)
        sets *= 2;
    return (Leaf){
        .eax = caches[subleaf].type | caches[subleaf].level << 5 | SELF_INITIALISING |
               (caches[subleaf].sharers - 1) << 14 | (amd ? 0 : (cores - 1) << 26),
        .ebx = (ways - 1) << 22 | (LINE_BYTES - 1),
        .ecx = sets - 1,
    };
}

static void amend_intel(CPUX86State *env, uint32_t number, uint32_t subleaf, Leaf *leaf)
{
    const Core *core = env->lab->core;

    switch (number) {
    case 1:
        leaf->ecx |= core->version ? CPUID_EXT_PDCM : 0;
        break;
    case 2:
        *leaf = (Leaf){.eax = 0xff01}; /* "see leaf 4" */
        break;
    case 4:
        *leaf = cache_leaf(env_cpu(env), false, subleaf);
        break;
    case 7:
        leaf->edx |= core->hybrid_type && subleaf == 0 ? HYBRID_FLAG : 0;
        break;
    case 0xa:
        *leaf = intel_pmu_leaf(core);
        break;
    case 0x1a:
        *leaf = (Leaf){.eax = core->hybrid_type << 24 | 1};
        break;
    case 0x80000005:
        *leaf = (Leaf){0};
        break;
    case 0x80000006:
        *leaf = (Leaf){.ecx = L2_BYTES / KiB << 16 | WAYS_32 << 12 | LINE_BYTES};
        break;
    }
}

static void amend_amd(CPUX86State *env, uint32_t number, uint32_t subleaf, Leaf *leaf)
{
    const Core *core = env->lab->core;
    const uint32_t line = 1 << 8 | LINE_BYTES; /* one line for each tag */

    switch (number) {
    case 0x80000001:
        leaf->ecx |= CPUID_EXT3_PERFCORE;
        break;
    case 0x80000005:
        leaf->ecx = leaf->edx = L1_BYTES / KiB << 24 | L1_WAYS << 16 | line;
        break;
    case 0x80000006:
        leaf->ecx = L2_BYTES / KiB << 16 | WAYS_32 << 12 | line;
        leaf->edx = lab_settings->llc_bytes / (512 * KiB) << 18 | WAYS_IN_OTHER_LEAF << 12 | line;
        break;
    case 0x8000001d:
        *leaf = cache_leaf(env_cpu(env), true, subleaf);
        break;
    case 0x80000022:
        *leaf = (Leaf){.eax = core->version >= 2, .ebx = core->general};
        break;
    }
}

void lab_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
    uint32_t number = env->regs[R_EAX], subleaf = env->regs[R_ECX];
    Leaf leaf = {*eax, *ebx, *ecx, *edx};

    if (number > (number & BIT(31) ? env->cpuid_xlevel : env->cpuid_level))
        return;
    if (env->lab->core->amd)
        amend_amd(env, number, subleaf, &leaf);
    else
        amend_intel(env, number, subleaf, &leaf);
    *eax = leaf.eax;
    *ebx = leaf.ebx;
    *ecx = leaf.ecx;
    *edx = leaf.edx;
}
