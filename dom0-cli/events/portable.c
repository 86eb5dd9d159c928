/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Codes are those of Intel's perfmon tables and of Linux's pmu-events. Name a core in a row only
 * after looking the event up there: codes move between generations.
 *
 * With xcmiss=always Xen counts the first four by itself. Keep its codes and these the same.
 */
#include "events/portable.h"

#include <glib.h>

#define NOT_ARCHITECTURAL (-1)

#define FILLS "L1 data fills from "
#define WITH_PREFETCH ", for loads, stores and L1 prefetches; no code, no L2 prefetches"
#define ON_DEMAND ", for loads and stores alike; no code, no prefetches"

const struct portable_event portable_events[] = {
    {"cycles",
     {"cpu-cycles"},
     0,
     {{ANY_INTEL, 0x003c, "core cycles while not halted"},
      {ANY_AMD, 0x0076, "core cycles while not halted"}}},
    {"instructions", {NULL}, 1, {{ANY_INTEL | ANY_AMD, 0x00c0, "instructions retired"}}},
    {"llc-references",
     {"cache-references"},
     3,
     {{ANY_INTEL, 0x4f2e, "requests to the last-level cache, counted as for llc-misses"},
      {ZEN1_2, 0x5a43, FILLS "beyond the core's L2" ON_DEMAND},
      {ZEN3, 0x5e44, FILLS "beyond the core's L2" WITH_PREFETCH},
      {ZEN4_5, 0xde44, FILLS "beyond the core's L2" WITH_PREFETCH}}},
    {"llc-misses",
     {"cache-misses"},
     4,
     {{SKYLAKE_ON, 0x412e, "L3 misses of loads, stores, code, and L1 and L2 prefetches"},
      {TREMONT_ON, 0x412e,
       "last-level misses of loads, stores, code and L1 prefetches; on a core with no L3, the "
       "last level is L2"},
      {ANY_INTEL, 0x412e, "requests that miss the last-level cache (Intel's architectural event)"},
      {ZEN1_2, 0x5843, FILLS "memory or another die" ON_DEMAND},
      {ZEN3, 0x5c44, FILLS "beyond the core's L3" WITH_PREFETCH},
      {ZEN4_5, 0xdc44, FILLS "beyond the core's L3" WITH_PREFETCH}}},
    {"llc-loads",
     {NULL},
     NOT_ARCHITECTURAL,
     {{SKYLAKE_ON, 0x10d1, "retired loads that missed L2; no stores, code or prefetches"},
      {GRACEMONT, 0x10d1, "retired loads that missed L2; no stores, code or prefetches"},
      {CRESTMONT | DARKMONT, 0x80d1, "retired loads that missed L2; no stores, code or prefetches"},
      {ZEN1_2, 0x5a43, FILLS "beyond the core's L2" ON_DEMAND},
      {ZEN3, 0x5e43, FILLS "beyond the core's L2" ON_DEMAND},
      {ZEN4_5, 0xde43, FILLS "beyond the core's L2" ON_DEMAND}}},
    {"llc-load-misses",
     {NULL},
     NOT_ARCHITECTURAL,
     {{SKYLAKE_ON, 0x20d1, "retired loads that missed L3; no stores, code or prefetches"},
      {GRACEMONT, 0x80d1, "retired loads served by DRAM; no stores, code or prefetches"},
      {ZEN1_2, 0x5843, FILLS "memory or another die" ON_DEMAND},
      {ZEN3, 0x5c43, FILLS "beyond the core's L3" ON_DEMAND},
      {ZEN4_5, 0xdc43, FILLS "beyond the core's L3" ON_DEMAND}}},
    {"l2-misses",
     {NULL},
     NOT_ARCHITECTURAL,
     {{SKYLAKE_ON & ~ICE_LAKE_SERVER, 0x3f24, "requests that miss L2, prefetches included"},
      {ICE_LAKE_SERVER, 0x1ff1, "lines brought into L2, prefetches included"},
      {GRACEMONT | CRESTMONT, 0x0124, "this core's requests that miss its cluster's L2"},
      {DARKMONT, 0x10000007f24, "this core's requests that miss its cluster's L2"},
      {ANY_ZEN, 0x0964, "code and data requests that miss L2; no L2 prefetches"}}},
    {"l1d-misses",
     {"L1-dcache-load-misses"},
     NOT_ARCHITECTURAL,
     {{SKYLAKE_ON & ~LION_COVE, 0x0151,
       "lines brought into the L1 data cache, for loads, stores and prefetches"},
      {LION_COVE, 0x0451,
       "lines brought into the L1 data cache (behind L0), for loads, stores and prefetches"},
      {GOLDMONT | GRACEMONT, 0x08d1, "retired loads that missed L1; no stores or prefetches"},
      {CRESTMONT | DARKMONT, 0x40d1, "retired loads that missed L1; no stores or prefetches"},
      {ZEN1_2, 0x5b43, FILLS "anywhere" ON_DEMAND},
      {ZEN3, 0x5f44, FILLS "anywhere" WITH_PREFETCH},
      {ZEN4_5, 0xdf44, FILLS "anywhere" WITH_PREFETCH}}},
    {"l1i-misses",
     {"L1-icache-load-misses"},
     NOT_ARCHITECTURAL,
     {{SKYLAKE_ON, 0xe424, "code reads that reach L2"},
      {ANY_ATOM, 0x0280, "fetches that miss the instruction cache"},
      {ANY_ZEN, 0x1060, "code reads that reach L2"}}},
    {"dtlb-misses",
     {"dTLB-load-misses"},
     NOT_ARCHITECTURAL,
     {{SKYLAKE | ICE_LAKE | ICE_LAKE_SERVER | TREMONT_ON, 0x0e08, "page walks completed for loads"},
      {GOLDEN_COVE | LION_COVE, 0x0e12, "page walks completed for loads"},
      {ANY_ZEN, 0xf045, "loads and stores that miss both levels of the data TLB"}}},
    {"branches",
     {"branch-instructions"},
     5,
     {{ANY_INTEL, 0x00c4, "branches retired"},
      {ANY_AMD, 0x00c2, "branches retired, with exceptions and interrupts"}}},
    {"branch-misses",
     {NULL},
     6,
     {{ANY_INTEL, 0x00c5, "mispredicted branches retired"},
      {ANY_AMD, 0x00c3, "mispredicted branches retired"}}},
    {NULL},
};

const struct portable_event *portable_find(const char *name)
{
    g_autofree char *dashed = g_strdelimit(g_strdup(name), "_", '-');

    for (const struct portable_event *event = portable_events; event->name; event++) {
        if (!g_ascii_strcasecmp(dashed, event->name))
            return event;
        for (const char *const *alias = event->aliases; *alias; alias++)
            if (!g_ascii_strcasecmp(dashed, *alias))
                return event;
    }
    return NULL;
}

const struct encoding *portable_encoding(const struct portable_event *event, enum core core)
{
    for (const struct encoding *row = event->rows; row->cores; row++)
        if (row->cores & core)
            return row;
    return NULL;
}

const struct portable_event *portable_with_codes(const struct cpu_model *model,
                                                 const uint64_t codes[XEN_XCMISS_CORE_TYPES])
{
    for (const struct portable_event *event = portable_events; event->name; event++) {
        unsigned matches = 0;

        for (unsigned type = 0; type < model->type_count; type++) {
            const struct encoding *row = portable_encoding(event, model->types[type].core);

            matches += row && row->code == codes[type];
        }
        if (matches == model->type_count)
            return event;
    }
    return NULL;
}
