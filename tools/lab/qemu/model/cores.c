/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Encodings are written 0xUUEE (unit mask, event). They come from Intel's perfmon tables and
 * Linux's tables for AMD, never from xcmiss's own, which they are there to check.
 */
#include "qemu/osdep.h"

#include "qemu/bitops.h"

#include "cores.h"

#define DATA_FROM(source) (BIT(LOADS_FROM_##source) | BIT(STORES_FROM_##source))
#define ANY_FROM(source) (DATA_FROM(source) | BIT(CODE_FROM_##source))
#define L1_MISSES(kind) (BIT(kind##_FROM_L2) | BIT(kind##_FROM_LLC) | BIT(kind##_FROM_MEMORY))
#define L1D_MISSES (L1_MISSES(LOADS) | L1_MISSES(STORES))
#define L2_MISSES (ANY_FROM(LLC) | ANY_FROM(MEMORY))

/* AMD keeps an event number's high bits in 35:32. */
#define EVENT_BITS 0xf000000ffULL
#define EXACTLY(code) (code), (EVENT_BITS | 0xff00)
/* For events whose unit mask bits each add one part. */
#define WITH_BIT(code) (code), (EVENT_BITS | (code))
#define FIRST_FOUR 0xf

static const Encoding intel_events[] = {
    {EXACTLY(0x003c), BIT(CYCLES)},        {EXACTLY(0x013c), BIT(CYCLES)}, /* reference cycles */
    {EXACTLY(0x00c0), BIT(INSTRUCTIONS)},  {EXACTLY(0x4f2e), L2_MISSES},
    {EXACTLY(0x412e), ANY_FROM(MEMORY)},   {EXACTLY(0x00c4), BIT(BRANCHES)},
    {EXACTLY(0x00c5), BIT(BRANCH_MISSES)}, {0},
};

static const Encoding skylake_events[] = {
    {EXACTLY(0x3f24), L2_MISSES},
    {EXACTLY(0x0151), L1D_MISSES},
    {EXACTLY(0xe424), L1_MISSES(CODE)},
    {EXACTLY(0x0283), L1_MISSES(CODE)},
    {EXACTLY(0x0e08), BIT(LOAD_WALKS)},
    {EXACTLY(0x08d1), L1_MISSES(LOADS)},
    {EXACTLY(0x10d1), BIT(LOADS_FROM_LLC) | BIT(LOADS_FROM_MEMORY)},
    {EXACTLY(0x20d1), BIT(LOADS_FROM_MEMORY)},
    {0},
};

static const Encoding golden_cove_events[] = {
    {EXACTLY(0x3f24), L2_MISSES, FIRST_FOUR},
    {EXACTLY(0x0151), L1D_MISSES, FIRST_FOUR},
    {EXACTLY(0xe424), L1_MISSES(CODE), FIRST_FOUR},
    {EXACTLY(0x0e12), BIT(LOAD_WALKS), FIRST_FOUR},
    {EXACTLY(0x08d1), L1_MISSES(LOADS), FIRST_FOUR},
    {EXACTLY(0x10d1), BIT(LOADS_FROM_LLC) | BIT(LOADS_FROM_MEMORY), FIRST_FOUR},
    {EXACTLY(0x20d1), BIT(LOADS_FROM_MEMORY), FIRST_FOUR},
    {0},
};

static const Encoding gracemont_events[] = {
    {EXACTLY(0x0124), L2_MISSES},
    {EXACTLY(0x08d1), L1_MISSES(LOADS)},
    {EXACTLY(0x10d1), BIT(LOADS_FROM_LLC) | BIT(LOADS_FROM_MEMORY)},
    {EXACTLY(0x80d1), BIT(LOADS_FROM_MEMORY)},
    {EXACTLY(0x0280), L1_MISSES(CODE)},
    {EXACTLY(0x0e08), BIT(LOAD_WALKS)},
    {0},
};

static const Encoding amd_events[] = {
    {EXACTLY(0x0076), BIT(CYCLES)},
    {EXACTLY(0x00c0), BIT(INSTRUCTIONS)},
    {EXACTLY(0x00c2), BIT(BRANCHES)},
    {EXACTLY(0x00c3), BIT(BRANCH_MISSES)},
    /* Demand fills of the first-level data cache */
    {WITH_BIT(0x0143), DATA_FROM(L2)},
    {WITH_BIT(0x0243), DATA_FROM(LLC)},
    {WITH_BIT(0x0843), DATA_FROM(MEMORY)},
    /* Misses in both TLBs, for 4 KiB pages */
    {WITH_BIT(0x1045), BIT(LOAD_WALKS) | BIT(STORE_WALKS)},
    /* Requests to L2 */
    {WITH_BIT(0x1060), L1_MISSES(CODE)},
    {WITH_BIT(0x4060), L1_MISSES(STORES)},
    {WITH_BIT(0x8060), L1_MISSES(LOADS)},
    /* Misses in L2 */
    {WITH_BIT(0x0164), BIT(CODE_FROM_LLC) | BIT(CODE_FROM_MEMORY)},
    {WITH_BIT(0x0864), DATA_FROM(LLC) | DATA_FROM(MEMORY)},
    {0},
};

static const Encoding zen4_events[] = {
    /* All fills of the first-level data cache */
    {WITH_BIT(0x0144), DATA_FROM(L2)},
    {WITH_BIT(0x0244), DATA_FROM(LLC)},
    {WITH_BIT(0x0844), DATA_FROM(MEMORY)},
    {EXACTLY(0x10000188e), L1_MISSES(CODE)},
    {0},
};

static const Core gracemont = {
    .version = 5, .general = 6, .fixed = 3, .hybrid_type = 0x20, .events = gracemont_events};

static const struct {
    const char *name;
    Core core;
} cpus[] = {
    {"none", {0}},
    {"intel",
     {.version = 4, .general = 4, .fixed = 3, .any_thread = true, .events = skylake_events}},
    {"intel-unknown", {.version = 5, .general = 8, .fixed = 3}},
    {"hybrid",
     {.version = 5,
      .general = 8,
      .fixed = 4,
      .hybrid_type = 0x40,
      .odd = &gracemont,
      .events = golden_cove_events}},
    {"amd", {.amd = true, .version = 1, .general = 6}},
    {"amd-zen4", {.amd = true, .version = 2, .general = 6, .events = zen4_events}},
};

const Core *core_find(const char *cpu_name, unsigned cpu_index)
{
    for (size_t i = 0; i < ARRAY_SIZE(cpus); i++) {
        const Core *core = &cpus[i].core;

        if (!strcmp(cpus[i].name, cpu_name))
            return core->odd && cpu_index % 2 ? core->odd : core;
    }
    return NULL;
}

static uint32_t signals_in(const Encoding *event, unsigned counter, uint64_t select)
{
    uint32_t signals = 0;

    for (; event && event->signals; event++)
        if ((select & event->mask) == event->code &&
            (!event->counters || event->counters & BIT(counter)))
            signals |= event->signals;
    return signals;
}

uint32_t core_signals(const Core *core, unsigned counter, uint64_t select)
{
    return signals_in(core->amd ? amd_events : intel_events, counter, select) |
           signals_in(core->events, counter, select);
}
