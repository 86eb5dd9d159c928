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

#define ROW(cores, code, meaning)                                                                  \
    {                                                                                              \
        cores, code, meaning,                                                                      \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }
#define SUM(cores, code, meaning, ...)                                                             \
    {                                                                                              \
        cores, code, meaning,                                                                      \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

/* Before Zen 5, no event has both the lines that were asked for and those that L2 prefetched. */
#define PREFETCHES_FROM_L3 0xff71
#define PREFETCHES_PAST_L3 0xff72
#define ALL_PREFETCHES PREFETCHES_FROM_L3, PREFETCHES_PAST_L3

#define FILLS "L1 data fills from "
#define WITH_PREFETCH ", for loads, stores and L1 prefetches"
#define ON_DEMAND ", for loads and stores alike"
#define ALONE "; no code, no prefetches"
#define AND_L2 "; plus L2 prefetches from there; no code"
#define L2_FILLS(source) "L2 fills from " source ", for loads, stores, code and all prefetches"
#define LOADS(what) "retired loads " what "; no stores, code or prefetches"
#define UNDERCOUNTS ". It may undercount (erratum BDM100)"

#define WELLS (HASWELL | BROADWELL)
#define OLDER_WALKS (WELLS | SKYLAKE | ICE_LAKES | TREMONT_ON)
/* Haswell is missing where its event would corrupt the counts of the core's other thread. */
#define RETIRED_ACCESSES (BROADWELL | SKYLAKE_ON | ANY_ATOM)

/* clang-format off */
const struct portable_event portable_events[] = {
    {"cycles", {"cpu-cycles"}, 0, EVENT_USUAL, {
        ROW(ANY_INTEL, 0x003c, "core cycles while not halted"),
        ROW(ANY_AMD, 0x0076, "core cycles while not halted")}},
    {"instructions", {NULL}, 1, EVENT_USUAL, {
        ROW(ANY_INTEL | ANY_AMD, 0x00c0, "instructions retired")}},
    {"llc-references", {"cache-references"}, 3, EVENT_USUAL, {
        ROW(ANY_INTEL, 0x4f2e, "requests to the last-level cache, counted as for llc-misses"),
        SUM(ZEN1_2, 0x5a43, FILLS "beyond the core's L2" ON_DEMAND AND_L2, ALL_PREFETCHES),
        SUM(ZEN3, 0x5e44, FILLS "beyond the core's L2" WITH_PREFETCH AND_L2, ALL_PREFETCHES),
        SUM(ZEN4, 0xde44, FILLS "beyond the core's L2" WITH_PREFETCH AND_L2, ALL_PREFETCHES),
        ROW(ZEN5_6, 0x10000de65, L2_FILLS("anywhere"))}},
    {"llc-misses", {"cache-misses"}, 4, EVENT_USUAL, {
        ROW(SKYLAKE_ON, 0x412e, "L3 misses of loads, stores, code, and L1 and L2 prefetches"),
        ROW(TREMONT_ON, 0x412e, "last-level misses of loads, stores, code and L1 prefetches; on a "
                                "core with no L3, the last level is L2"),
        ROW(ANY_INTEL, 0x412e,
            "requests that miss the last-level cache (Intel's architectural event)"),
        SUM(ZEN1_2, 0x5843, FILLS "memory or another die" ON_DEMAND AND_L2, PREFETCHES_PAST_L3),
        SUM(ZEN3, 0x5c44, FILLS "beyond the core's L3" WITH_PREFETCH AND_L2, PREFETCHES_PAST_L3),
        SUM(ZEN4, 0xdc44, FILLS "beyond the core's L3" WITH_PREFETCH AND_L2, PREFETCHES_PAST_L3),
        ROW(ZEN5_6, 0x10000dc65, L2_FILLS("beyond the core's L3"))}},
    {"llc-loads", {NULL}, NOT_ARCHITECTURAL, EVENT_USUAL, {
        ROW(BROADWELL | SKYLAKE_ON | GRACEMONT, 0x10d1, LOADS("that missed L2")),
        ROW(CRESTMONT | DARKMONT, 0x80d1, LOADS("that missed L2")),
        ROW(ZEN1_2, 0x5a43, FILLS "beyond the core's L2" ON_DEMAND ALONE),
        ROW(ZEN3, 0x5e43, FILLS "beyond the core's L2" ON_DEMAND ALONE),
        ROW(ZEN4_ON, 0xde43, FILLS "beyond the core's L2" ON_DEMAND ALONE)}},
    {"llc-load-misses", {NULL}, NOT_ARCHITECTURAL, EVENT_USUAL, {
        ROW(BROADWELL, 0x20d1, LOADS("that missed L3") UNDERCOUNTS),
        ROW(SKYLAKE_ON, 0x20d1, LOADS("that missed L3")),
        ROW(GRACEMONT, 0x80d1, LOADS("served by DRAM")),
        ROW(ZEN1_2, 0x5843, FILLS "memory or another die" ON_DEMAND ALONE),
        ROW(ZEN3, 0x5c43, FILLS "beyond the core's L3" ON_DEMAND ALONE),
        ROW(ZEN4_ON, 0xdc43, FILLS "beyond the core's L3" ON_DEMAND ALONE)}},
    {"l2-misses", {NULL}, NOT_ARCHITECTURAL, EVENT_USUAL, {
        ROW(HASWELL_ON & ~ICE_LAKE_SERVER, 0x3f24, "requests that miss L2, prefetches included"),
        ROW(ICE_LAKE_SERVER, 0x1ff1, "lines brought into L2, prefetches included"),
        ROW(GRACEMONT | CRESTMONT, 0x0124, "this core's requests that miss its cluster's L2"),
        ROW(DARKMONT, 0x10000007f24, "this core's requests that miss its cluster's L2"),
        SUM(ANY_ZEN & ~ZEN5_6, 0x0964, "code and data requests that miss L2, plus L2 prefetches "
                                       "that do", ALL_PREFETCHES),
        ROW(ZEN5_6, 0x10000de65, L2_FILLS("anywhere"))}},
    {"l1d-misses", {"L1-dcache-load-misses"}, NOT_ARCHITECTURAL, EVENT_USUAL, {
        ROW(HASWELL_ON & ~LION_COVE, 0x0151,
            "lines brought into the L1 data cache, for loads, stores and prefetches"),
        ROW(LION_COVE, 0x0451,
            "lines brought into the L1 data cache (behind L0), for loads, stores and prefetches"),
        ROW(GOLDMONT | GRACEMONT, 0x08d1, LOADS("that missed L1")),
        ROW(CRESTMONT | DARKMONT, 0x40d1, LOADS("that missed L1")),
        ROW(ZEN1_2, 0x5b43, FILLS "anywhere" ON_DEMAND ALONE),
        ROW(ZEN3, 0x5f44, FILLS "anywhere" WITH_PREFETCH),
        ROW(ZEN4_ON, 0xdf44, FILLS "anywhere" WITH_PREFETCH)}},
    {"l1i-misses", {"L1-icache-load-misses"}, NOT_ARCHITECTURAL, EVENT_USUAL, {
        ROW(HASWELL_ON, 0xe424, "code reads that reach L2"),
        ROW(ANY_ATOM, 0x0280, "fetches that miss the instruction cache"),
        ROW(ANY_ZEN, 0x1060, "code reads that reach L2")}},
    {"dtlb-misses", {"dTLB-load-misses"}, NOT_ARCHITECTURAL, EVENT_USUAL, {
        ROW(OLDER_WALKS, 0x0e08, "page walks completed for loads"),
        ROW(COVES, 0x0e12, "page walks completed for loads"),
        ROW(ANY_ZEN, 0xf045, "loads and stores that miss both levels of the data TLB")}},
    {"branches", {"branch-instructions", "branch-loads"}, 5, EVENT_USUAL, {
        ROW(ANY_INTEL, 0x00c4, "branches retired"),
        ROW(ANY_AMD, 0x00c2, "branches retired, with exceptions and interrupts")}},
    {"branch-misses", {"branch-load-misses"}, 6, EVENT_USUAL, {
        ROW(ANY_INTEL, 0x00c5, "mispredicted branches retired"),
        ROW(ANY_AMD, 0x00c3, "mispredicted branches retired")}},

    {"local-dram-loads", {"node-loads"}, NOT_ARCHITECTURAL, EVENT_OF_NODES, {
        ROW(BROADWELL, 0x01d3, LOADS("served by this node's memory") UNDERCOUNTS),
        ROW(SKYLAKE_ON, 0x01d3, LOADS("served by this node's memory")),
        ROW(ANY_ZEN, 0x0843, FILLS "this node's memory" ON_DEMAND ALONE)}},
    {"remote-dram-loads", {"node-load-misses"}, NOT_ARCHITECTURAL, EVENT_OF_NODES, {
        ROW(BROADWELL, 0x04d3, LOADS("served by another node's memory")),
        ROW(SKYLAKE_ON, 0x02d3, LOADS("served by another node's memory")),
        ROW(ANY_ZEN, 0x4043, FILLS "another node's memory" ON_DEMAND ALONE)}},

    {"llc-stores", {NULL}, NOT_ARCHITECTURAL, EVENT_RARE, {
        ROW(HASWELL_ON, 0x2224, "requests for a line to store to that miss L2")}},
    {"l1d-loads", {"L1-dcache-loads"}, NOT_ARCHITECTURAL, EVENT_RARE, {
        ROW(RETIRED_ACCESSES, 0x81d0, "loads retired"),
        ROW(ANY_ZEN, 0x0129, "loads dispatched, speculative ones too")}},
    {"l1d-stores", {"L1-dcache-stores"}, NOT_ARCHITECTURAL, EVENT_RARE, {
        ROW(RETIRED_ACCESSES, 0x82d0, "stores retired"),
        ROW(ANY_ZEN, 0x0229, "stores dispatched, speculative ones too")}},
    {"l1d-prefetches", {"L1-dcache-prefetches"}, NOT_ARCHITECTURAL, EVENT_RARE, {
        ROW(ANY_ZEN, 0xff5a, "L1 data fills by the hardware's prefetchers")}},
    {"l1i-loads", {"L1-icache-loads"}, NOT_ARCHITECTURAL, EVENT_RARE, {
        ROW(ANY_ATOM, 0x0380, "lines fetched from the instruction cache"),
        ROW(ZEN1_2 | ZEN3, 0x0080, "fetches of 32 bytes from the instruction cache")}},
    {"dtlb-loads", {NULL}, NOT_ARCHITECTURAL, EVENT_RARE, {
        ROW(RETIRED_ACCESSES, 0x81d0, "loads retired"),
        ROW(ANY_ZEN, 0xff45, "loads and stores that reach the second level of the data TLB")}},
    {"dtlb-stores", {NULL}, NOT_ARCHITECTURAL, EVENT_RARE, {
        ROW(RETIRED_ACCESSES, 0x82d0, "stores retired")}},
    {"dtlb-store-misses", {NULL}, NOT_ARCHITECTURAL, EVENT_RARE, {
        ROW(OLDER_WALKS, 0x0e49, "page walks completed for stores"),
        ROW(COVES, 0x0e13, "page walks completed for stores")}},
    {"itlb-loads", {NULL}, NOT_ARCHITECTURAL, EVENT_RARE, {
        ROW(WELLS, 0x6085, "fetches that hit the second level of the TLB, as in perf"),
        ROW(SKYLAKE | ICE_LAKES, 0x2085,
            "fetches that hit the second level of the TLB, as in perf"),
        ROW(ANY_ZEN, 0x0084, "fetches that hit the second level of the TLB, as in perf")}},
    {"itlb-misses", {"iTLB-load-misses"}, NOT_ARCHITECTURAL, EVENT_RARE, {
        ROW(OLDER_WALKS, 0x0e85, "page walks completed for code"),
        ROW(COVES, 0x0e11, "page walks completed for code"),
        ROW(ZEN1_2 | ZEN3, 0xff85, "fetches that miss both levels of the instruction TLB"),
        ROW(ZEN4_ON, 0x0f85, "fetches that miss both levels of the instruction TLB")}},
    {"ref-cycles", {NULL}, 2, EVENT_RARE, {
        ROW(COVES | TREMONT_ON, 0x013c, "cycles at the TSC's rate while not halted"),
        ROW(ZEN4_ON, 0x100000120, "cycles at the nominal rate while not halted")}},
    {"bus-cycles", {NULL}, 2, EVENT_RARE, {
        ROW(ANY_INTEL, 0x013c, "cycles of a constant reference clock while not halted")}},
    {"stalled-cycles-frontend", {"idle-cycles-frontend"}, NOT_ARCHITECTURAL, EVENT_RARE, {
        ROW(SANDY_BRIDGE | IVY_BRIDGE, 0x180010e, "cycles in which no micro-op was issued"),
        ROW(ZEN3 | ZEN4_ON, 0x00a9, "cycles in which the queue of micro-ops was empty")}},
    {"stalled-cycles-backend", {"idle-cycles-backend"}, NOT_ARCHITECTURAL, EVENT_RARE, {
        ROW(SANDY_BRIDGE, 0x18001b1, "cycles in which no micro-op was dispatched")}},
    {NULL},
};
/* clang-format on */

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

const struct encoding *portable_encoding(const struct portable_event *event,
                                         const struct cpu_model *model, unsigned type)
{
    if (event->kind == EVENT_OF_NODES && !model->has_nodes)
        return NULL;
    for (const struct encoding *row = event->rows; row->cores; row++)
        if (row->cores & model->types[type].core)
            return row;
    return NULL;
}

static bool has_codes(const struct encoding *row, const struct event *event, unsigned type)
{
    if (!row || row->code != (event->select[type] & ~SELECT_RINGS))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(row->added); i++)
        if (row->added[i] != (event->added[i] & ~SELECT_RINGS))
            return false;
    return true;
}

const struct portable_event *portable_like(const struct event *event, const struct cpu_model *model)
{
    for (const struct portable_event *portable = portable_events; portable->name; portable++) {
        unsigned matches = 0;

        for (unsigned type = 0; type < model->type_count; type++)
            matches += has_codes(portable_encoding(portable, model, type), event, type);
        if (matches == model->type_count)
            return portable;
    }
    return NULL;
}
