/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Encodings are written 0xUUEE (unit mask, event). They come from Intel's perfmon tables and
 * Linux's tables for AMD, never from xcmiss's own, which they are there to check.
 */
#include "qemu/osdep.h"

#include "qemu/bitops.h"

#include "cores.h"

#define DATA_FROM(source) (BIT(LOADS_FROM_##source) | BIT(STORES_FROM_##source))
#define ANY_FROM(source)                                                                           \
    (DATA_FROM(source) | BIT(CODE_FROM_##source) | BIT(PREFETCHES_FROM_##source))
#define LLC_MISSES(kind) (BIT(kind##_FROM_LOCAL) | BIT(kind##_FROM_REMOTE))
#define L2_MISSES(kind) (BIT(kind##_FROM_LLC) | LLC_MISSES(kind))
#define L2_REQUESTS(kind) (BIT(kind##_FROM_L2) | L2_MISSES(kind))
#define DATA(signals) (signals(LOADS) | signals(STORES))
#define DEMAND(signals) (DATA(signals) | signals(CODE))
#define ANY(signals) (DEMAND(signals) | signals(PREFETCHES))

/* AMD keeps an event number's high bits in 35:32. */
#define EVENT_BITS 0xf000000ffULL
#define EXACTLY(code) (code), (EVENT_BITS | 0xff00)
/* For events whose unit mask bits each add one part. */
#define WITH_BIT(code) (code), (EVENT_BITS | (code))
#define FIRST_FOUR 0xf

static const Encoding intel_events[] = {
    {EXACTLY(0x003c), BIT(CYCLES)},        {EXACTLY(0x013c), BIT(CYCLES)}, /* reference cycles */
    {EXACTLY(0x00c0), BIT(INSTRUCTIONS)},  {EXACTLY(0x4f2e), DEMAND(L2_MISSES)},
    {EXACTLY(0x412e), DEMAND(LLC_MISSES)}, {EXACTLY(0x00c4), BIT(BRANCHES)},
    {EXACTLY(0x00c5), BIT(BRANCH_MISSES)}, {0},
};

/* Intel's tables list L2's prefetches under these events for big cores, and not for E cores. */
static const Encoding big_core_events[] = {
    {EXACTLY(0x4f2e), L2_MISSES(PREFETCHES)},
    {EXACTLY(0x412e), LLC_MISSES(PREFETCHES)},
    {0},
};

static const Encoding skylake_events[] = {
    {EXACTLY(0x3f24), ANY(L2_MISSES)},
    {EXACTLY(0x3824), L2_MISSES(PREFETCHES)},
    {EXACTLY(0x1ff1), ANY(L2_MISSES)}, /* lines into L2 */
    {EXACTLY(0x0151), DATA(L2_REQUESTS)},
    {EXACTLY(0xe424), L2_REQUESTS(CODE)},
    {EXACTLY(0x0283), L2_REQUESTS(CODE)},
    {EXACTLY(0x0e08), BIT(LOAD_WALKS)},
    /* Retired loads, for which a prefetched line is a hit in L2 */
    {EXACTLY(0x08d1), L2_REQUESTS(LOADS)},
    {EXACTLY(0x10d1), L2_MISSES(LOADS)},
    {EXACTLY(0x20d1), LLC_MISSES(LOADS)},
    {WITH_BIT(0x01d3), BIT(LOADS_FROM_LOCAL)},
    {WITH_BIT(0x02d3), BIT(LOADS_FROM_REMOTE)},
    {0},
};

static const Encoding golden_cove_events[] = {
    {EXACTLY(0x3f24), ANY(L2_MISSES), FIRST_FOUR},
    {EXACTLY(0x0151), DATA(L2_REQUESTS), FIRST_FOUR},
    {EXACTLY(0xe424), L2_REQUESTS(CODE), FIRST_FOUR},
    {EXACTLY(0x0e12), BIT(LOAD_WALKS), FIRST_FOUR},
    {EXACTLY(0x08d1), L2_REQUESTS(LOADS), FIRST_FOUR},
    {EXACTLY(0x10d1), L2_MISSES(LOADS), FIRST_FOUR},
    {EXACTLY(0x20d1), LLC_MISSES(LOADS), FIRST_FOUR},
    {0},
};

static const Encoding gracemont_events[] = {
    {EXACTLY(0x0124), ANY(L2_MISSES)},
    {EXACTLY(0x08d1), L2_REQUESTS(LOADS)},
    {EXACTLY(0x10d1), L2_MISSES(LOADS)},
    {EXACTLY(0x80d1), LLC_MISSES(LOADS)},
    {EXACTLY(0x0280), L2_REQUESTS(CODE)},
    {EXACTLY(0x0e08), BIT(LOAD_WALKS)},
    {0},
};

static const Encoding amd_events[] = {
    {EXACTLY(0x0076), BIT(CYCLES)},
    {EXACTLY(0x00c0), BIT(INSTRUCTIONS)},
    {EXACTLY(0x00c2), BIT(BRANCHES)},
    {EXACTLY(0x00c3), BIT(BRANCH_MISSES)},
    /* Demand fills of the first-level data cache, for which a prefetched line comes from L2 */
    {WITH_BIT(0x0143), DATA_FROM(L2)},
    {WITH_BIT(0x0243), DATA_FROM(LLC)},
    {WITH_BIT(0x0843), DATA_FROM(LOCAL)},
    {WITH_BIT(0x4043), DATA_FROM(REMOTE)},
    /* Misses in both TLBs, for 4 KiB pages */
    {WITH_BIT(0x1045), BIT(LOAD_WALKS) | BIT(STORE_WALKS)},
    /* Requests to L2 */
    {WITH_BIT(0x0260), L2_REQUESTS(PREFETCHES)},
    {WITH_BIT(0x1060), L2_REQUESTS(CODE)},
    {WITH_BIT(0x4060), L2_REQUESTS(STORES)},
    {WITH_BIT(0x8060), L2_REQUESTS(LOADS)},
    /* Misses in L2, without its prefetches */
    {WITH_BIT(0x0164), L2_MISSES(CODE)},
    {WITH_BIT(0x0864), DATA(L2_MISSES)},
    /* L2's prefetches; the lowest bit is the stream prefetcher */
    {WITH_BIT(0x0170), BIT(PREFETCHES_FROM_L2)},
    {WITH_BIT(0x0171), BIT(PREFETCHES_FROM_LLC)},
    {WITH_BIT(0x0172), LLC_MISSES(PREFETCHES)},
    {0},
};

static const Encoding zen4_events[] = {
    /* All fills of the first-level data cache */
    {WITH_BIT(0x0144), DATA_FROM(L2)},         {WITH_BIT(0x0244), DATA_FROM(LLC)},
    {WITH_BIT(0x0844), DATA_FROM(LOCAL)},      {WITH_BIT(0x4044), DATA_FROM(REMOTE)},
    {EXACTLY(0x10000188e), L2_REQUESTS(CODE)}, {0},
};

static const Encoding zen5_events[] = {
    /* Event 0x165: all fills of L2 */
    {WITH_BIT(0x100000265), ANY_FROM(LLC)},
    {WITH_BIT(0x100000865), ANY_FROM(LOCAL)},
    {WITH_BIT(0x100004065), ANY_FROM(REMOTE)},
    {0},
};

static const Core gracemont = {
    .version = 5,
    .general = 6,
    .fixed = 3,
    .hybrid_type = 0x20,
    .code_in_llc_misses = true,
    .events = {intel_events, gracemont_events},
};

static const struct {
    const char *name;
    Core core;
} cpus[] = {
    {"none", {.code_in_llc_misses = true}},
    {"intel",
     {.version = 4,
      .general = 4,
      .fixed = 3,
      .any_thread = true,
      .code_in_llc_misses = true,
      .events = {intel_events, big_core_events, skylake_events}}},
    {"intel-unknown",
     {.version = 5,
      .general = 8,
      .fixed = 3,
      .code_in_llc_misses = true,
      .events = {intel_events, big_core_events}}},
    {"hybrid",
     {.version = 5,
      .general = 8,
      .fixed = 4,
      .hybrid_type = 0x40,
      .odd = &gracemont,
      .code_in_llc_misses = true,
      .events = {intel_events, big_core_events, golden_cove_events}}},
    {"amd", {.amd = true, .version = 1, .general = 6, .events = {amd_events}}},
    {"amd-zen4", {.amd = true, .version = 2, .general = 6, .events = {amd_events, zen4_events}}},
    {"amd-zen5",
     {.amd = true,
      .version = 2,
      .general = 6,
      .code_in_llc_misses = true,
      .events = {amd_events, zen4_events, zen5_events}}},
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
    uint32_t signals = 0;

    for (unsigned i = 0; i < EVENT_TABLES; i++)
        signals |= signals_in(core->events[i], counter, select);
    return signals;
}
