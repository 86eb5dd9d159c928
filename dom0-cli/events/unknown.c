/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "events/unknown.h"

#include <string.h>

#include "base/fail.h"
#include "base/nearest.h"
#include "events/constraints.h"
#include "events/libpfm.h"
#include "events/names.h"
#include "events/portable.h"
#include "events/tables.h"

#define ANY_CPU (ANY_INTEL | ANY_AMD)
#define ACCESS "(-(loads?|read|stores?|write|prefetch(es)?|speculative-(read|load)))?"
#define RESULT "(-(refs|reference|ops|access|miss(es)?))?"

/* Real names that xcmiss does not count. The first whose pattern matches all of a name holds. */
static const struct {
    unsigned cores;
    const char *pattern, *reason;
} others[] = {
    {ANY_CPU, "(task|cpu)-clock|context-switches|cs|(cpu-)?migrations|(duration|user|system)_time",
     "Linux counts that in software, for its tasks. Leave it out: xcmiss always gives each vCPU's "
     "time, switches and migrations"},
    {ANY_CPU,
     "((page|minor|major|alignment|emulation)-)?faults|dummy|bpf-output|cgroup-switches|software/",
     "Linux counts that in software, which Xen does not see: run perf in the guest for it"},
    {ANY_CPU, "(sched|irq|kvm|xen|syscalls|raw_syscalls|block|kmem|tlb|power):.*",
     "it is a tracepoint of Linux, not a counter of the CPU. 'xcmiss trace' shows Xen's switches"},
    {ANY_CPU,
     "(uncore_.*|amd_(l3|df|umc.*|iommu.*)|power|cstate_pkg)/|(.*::)?unc_.*|.*_(l3|unc.*)::.*",
     belongs_to_no_core},
    {ANY_AMD, "l3_.*|dram_channel_.*|umc_.*", belongs_to_no_core},
    {ANY_CPU, ".*/", "xcmiss programs only the cores' own counters, which perf calls cpu/.../"},
    {ANY_CPU, ".*::.*",
     "its prefix is not that of libpfm4's table for this CPU: leave the prefix out"},
    {ANY_CPU, "papi_.*",
     "it is one of PAPI's names, which xcmiss does not take. PAPI_L3_TCM is llc-misses "
     "here, and 'xcmiss list' shows the others"},
    {ANY_CPU, "perf_count_.*",
     "it is a constant of perf_event_open: write the name that perf stat takes, such as "
     "cache-misses"},
    {ANY_CPU, "slots|topdown-.*",
     "perf takes it from a fixed counter or a formula, neither of which xcmiss has"},
    {ANY_CPU, "mem-(loads|stores)(-aux)?",
     "it is for perf mem, which needs precise samples. l1d-loads and l1d-stores count the "
     "accesses"},
    {ANY_CPU, "(tx|el)-.*|cycles-c?t",
     "xcmiss has no portable names for transactions: 'xcmiss list _retired:' shows the vendor's"},
    {ANY_INTEL, "(llc|node)-(stores?|prefetch(es)?)(-misses)?", needs_second_register},
    {ANY_AMD, "(llc|node)-stores?(-misses)?",
     "AMD's counters do not tell stores from loads there: llc-loads and llc-load-misses have both"},
    {ANY_CPU,
     "(l1-dcache|l1-icache|llc|dtlb|itlb|branch|node)-(loads|stores|prefetches|(load|store|"
     "prefetch)-misses)",
     "this CPU has no such event, though perf has the name: 'xcmiss list' shows those that it has"},
    {ANY_CPU,
     "(l1-?d(ata|cache)?|l1-?i(cache|nstruction)?|llc|l2|(d-?|data-)tlb|(i-?|instruction-)tlb|bpu|"
     "btb|bpc|node)" ACCESS RESULT,
     "xcmiss takes perf's cache events only as 'perf list' spells them, such as dTLB-load-misses: "
     "'xcmiss list' shows them"},
    {ANY_INTEL, "(ls|ex|de|bp|ic|l2_(cache|pf|fill))_.*",
     "it is one of AMD's names, and this CPU is Intel's: 'xcmiss list' shows the portable ones"},
};

static const char *other_reason(const char *name, enum core core)
{
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autofree char *whole = g_strdup_printf("^(%s)$", others[i].pattern);

        if (others[i].cores & core &&
            g_regex_match_simple(whole, name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return others[i].reason;
    }
    return NULL;
}

static bool is_intels(const char *name)
{
    struct vendor_event event;

    if (names_find(ANY_INTEL, name, &event))
        return true;
    return libpfm_find("skx", name, &event, NULL) || libpfm_find("spr", name, &event, NULL);
}

static const char *nearest_portable(const char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const struct portable_event *event = portable_events; event->name; event++) {
        g_ptr_array_add(names, (gpointer)event->name);
        for (const char *const *alias = event->aliases; *alias; alias++)
            g_ptr_array_add(names, (gpointer)*alias);
    }
    g_ptr_array_add(names, NULL);
    return nearest(name, (const char *const *)names->pdata);
}

/*
 * A name that is missing here may be real elsewhere, and then its neighbours are other events:
 * L2_MISS for L3_MISS, or SWPF for HWPF. So only a slip of one letter counts, well inside a word.
 */
static bool is_slip(const char *typed, const char *name)
{
    size_t at = 0;

    while (name[at] && name[at] == typed[at])
        at++;
    if (at < 2 || !g_ascii_isalpha(name[at - 1]) || !g_ascii_isalpha(name[at - 2]))
        return false;
    return !g_ascii_isdigit(name[at]) && !g_ascii_isdigit(typed[at]) &&
           edit_distance(typed, name) == 1;
}

static const char *nearest_vendors(const char *name, GTree *events)
{
    const char *typed = vendor_key(name);

    for (GTreeNode *node = g_tree_node_first(events); node; node = g_tree_node_next(node))
        if (is_slip(typed, g_tree_node_key(node)))
            return ((const struct vendor_event *)g_tree_node_value(node))->name;
    return NULL;
}

int fail_unknown_event(const char *name, const struct xen_xcmiss_info *pmu)
{
    enum core core = cpu_model_of(pmu).types[XEN_XCMISS_CORE_MAIN].core;
    const char *reason = other_reason(name, core);

    if (reason)
        return fail("%s", reason);
    if (core & ANY_AMD && is_intels(name))
        return fail("it is one of Intel's names, and this CPU is AMD's: 'xcmiss list' shows the "
                    "portable ones");
    if (strchr(name, '=') || g_str_has_prefix(name, "0x"))
        return fail_usage("unknown event; write a code as r412e, or as cpu/event=0x2e,umask=0x41/");

    g_autoptr(GTree) events = vendor_events(pmu);

    if (!events)
        return -1;

    bool looks_portable = !strpbrk(name, "_.:");
    const char *meant = looks_portable ? nearest_portable(name) : nearest_vendors(name, events);

    if (meant)
        return fail_usage("unknown event (did you mean '%s'?); 'xcmiss list' shows the names",
                          meant);
    if (looks_portable)
        return fail_usage("unknown event; 'xcmiss list' shows the names");
    if (g_tree_nnodes(tables_of(pmu, XEN_XCMISS_CORE_MAIN)))
        return fail_usage("the tables have no such event for %s; 'xcmiss list %.*s' searches them",
                          cpu_model_name(pmu), (int)strcspn(name, ":."), name);
    return fail_usage("unknown event for %s; 'xcmiss list %.*s' searches the names. For all of the "
                      "vendor's, give --vendor-tables Intel's perfmon folder, or "
                      "tools/perf/pmu-events/arch/x86 of Linux's source",
                      cpu_model_name(pmu), (int)strcspn(name, ":."), name);
}
