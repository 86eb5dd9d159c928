/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Events as perf's users type them are counted, or refused with the true reason. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "events/resolve.h"
#include "support/cpus.h"
#include "support/resolving.h"

#define SKYLAKE intel_cpu(0x55, 4)
#define ICE_LAKE intel_cpu(0x7e, 8)
#define GRANITE_RAPIDS intel_cpu(0xad, 8)
#define ALDER_LAKE hybrid_cpu(0x97)
#define ZEN4 amd_cpu(0x19, 0x11)
#define ZEN5 amd_cpu(0x1a, 0x02)

static void terms_between_slashes(void **state G_GNUC_UNUSED)
{
    expect_codes(SKYLAKE,
                 "cpu/event=0x2e,umask=0x41/,CPU/ umask=79, Event=46 /k,cpu/config=0x53412e/:u",
                 "r412e r4f2e:k r412e:u");
    expect_codes(SKYLAKE, "cpu/event=0xe,umask=1,cmask=1,inv,edge=1,period=0x186a3/", "r184010e");
    expect_codes(SKYLAKE,
                 "cpu/r412e/ cpu_core/cycles/ cycles/period=9/u cpu/l1d_pend_miss.pending,cmask=1/",
                 "r412e r003c r003c:u r1000148");
    expect_codes(ZEN5, "cpu/event=0x165,umask=0xdc/", "r10000dc65");
    expect_codes(ALDER_LAKE, "cpu/event=0x2e,umask=0x41/,r3f24/r0124,cycles",
                 "r412e/r412e r3f24/r0124 r003c/r003c");
    expect_names(SKYLAKE, "cpu/event=0x2e,umask=0x41,name='llc'/u,cpu/event=0xc0,umask=0/",
                 "llc,cpu/event=0xc0,umask=0/");

    expect_refusal(SKYLAKE, "cpu/event=0x2e,umask=0x41", EXIT_USAGE, "closing slash");
    expect_refusal(SKYLAKE, "cpu/event=2e/", EXIT_USAGE, "not '2e'");
    expect_refusal(SKYLAKE, "cpu/umask=0x41/", EXIT_USAGE, "names no event");
    expect_refusal(SKYLAKE, "cpu/event=0x2e,cmask=256/", EXIT_USAGE, "8 bits");
    expect_refusal(SKYLAKE, "cpu/event=0x2e,mask=1/", EXIT_USAGE, "no term 'mask'");
    expect_refusal(SKYLAKE, "cpu/event=0x165/", EXIT_FAILURE, "does not allow");
    expect_refusal(SKYLAKE, "cpu/event=0xc0,name=llc-misses/", EXIT_USAGE, "another event");
    expect_refusal(SKYLAKE, "cpu/event=0xc0,name=a/,cpu/event=0xc4,name=a/", EXIT_USAGE,
                   "two events");
    expect_refusal(SKYLAKE, "cpu/config=0x5301b7,config1=0x1f84000001/", EXIT_FAILURE,
                   "second control");
    expect_refusal(SKYLAKE, "cpu_atom/cycles/", EXIT_FAILURE, "no cores of the type");
    expect_refusal(ALDER_LAKE, "cpu_core/cycles/", EXIT_FAILURE, "may run on either");
    expect_refusal(ALDER_LAKE, "cpu/event=0x51,umask=1/", EXIT_FAILURE, "r0151/r0151");
}

static void groups_and_modifiers(void **state G_GNUC_UNUSED)
{
    expect_codes(SKYLAKE,
                 "cycles,{cache-references,cpu/event=0x2e,umask=0x41/}:u,{branches}:k,r00c0",
                 "r003c r4f2e:u r412e:u r00c4:k r00c0");
    expect_names(SKYLAKE, "{cycles,instructions}:u", "cycles:u,instructions:u");
    expect_codes(SKYLAKE,
                 "cycles:pp,cycles:upp,cycles:ukh,cycles:GH,cycles:D,mem_load_retired.l3_miss:P",
                 "r003c r003c:u r003c r003c r003c r20d1");
    expect_codes(SKYLAKE, "L1D_PEND_MISS:PENDING:c=1,l1d_pend_miss.pending:c1:e1:u",
                 "r1000148 r1040148:u");
    expect_codes(intel_cpu(0x8f, 8), "CPU_CLK_UNHALTED:C0_WAIT,CPU_CLK_UNHALTED:C01",
                 "r70ec r10ec");
    expect_codes(intel_cpu(0x3c, 4), "L2_LINES_IN:E,L2_LINES_IN:I", "r04f1 r01f1");
    expect_refusal(SKYLAKE, "cycles:h", EXIT_FAILURE, "ring 0");
    expect_refusal(SKYLAKE, "cache-misses:G", EXIT_FAILURE, "row of its own");
    expect_refusal(SKYLAKE, "{cycles,instructions}:H", EXIT_FAILURE, "row of its own");
}

static void perfs_cache_and_tlb_names(void **state G_GNUC_UNUSED)
{
    const char *list = "L1-dcache-loads,dTLB-loads,dTLB-store-misses,iTLB-load-misses,LLC-stores,"
                       "node-loads,node-load-misses,bus-cycles,ref-cycles";
    struct event event;

    expect_codes(SKYLAKE, list, "r81d0 r81d0 r0e49 r0e85 r2224 r01d3 r02d3 r013c -");
    expect_codes(ICE_LAKE, list, "r81d0 r81d0 r0e49 r0e85 r2224 - - r013c -");
    expect_codes(GRANITE_RAPIDS, list, "r81d0 r81d0 r0e13 r0e11 r2224 r01d3 r02d3 r013c r013c");
    expect_codes(ZEN4, list, "r0129 rff45 - r0f85 - r0843 r4043 - r100000120");

    struct xen_xcmiss_info pmu = SKYLAKE;

    assert_int_equal(event_resolve("dTLB-loads", &pmu, &event), 0);
    assert_string_equal(event.portable, "dtlb-loads");
}

static void other_real_names_get_their_reason(void **state G_GNUC_UNUSED)
{
    expect_refusal(SKYLAKE, "LLC-store-misses", EXIT_FAILURE, "second control register");
    expect_refusal(ZEN4, "LLC-store-misses", EXIT_FAILURE, "stores from loads");
    expect_refusal(SKYLAKE, "L1-dcache-store-misses", EXIT_FAILURE, "no such event");
    expect_refusal(SKYLAKE, "stalled-cycles-backend", EXIT_FAILURE, "no such event on Skylake");
    expect_refusal(SKYLAKE, "ref-cycles", EXIT_FAILURE, "fixed counter");
    expect_refusal(ICE_LAKE, "node-loads", EXIT_FAILURE, "local memory from remote");
    expect_refusal(intel_cpu(0x3f, 4), "LLC-loads", EXIT_FAILURE, "HSD29");
    expect_refusal(SKYLAKE, "cache-misses,cs", EXIT_FAILURE, "always gives");
    expect_refusal(SKYLAKE, "page-faults", EXIT_FAILURE, "in the guest");
    expect_refusal(SKYLAKE, "sched:sched_switch", EXIT_FAILURE, "tracepoint");
    expect_refusal(SKYLAKE, "PAPI_L3_TCM", EXIT_FAILURE, "llc-misses");
    expect_refusal(SKYLAKE, "msr/tsc/", EXIT_FAILURE, "cores' own counters");
    expect_refusal(SKYLAKE, "ls_any_fills_from_sys.dram_io_all", EXIT_FAILURE, "AMD's names");
    expect_refusal(ZEN5, "cycle_activity.stalls_l3_miss", EXIT_FAILURE, "Intel's names");
    expect_refusal(ZEN5, "amd_l3/event=0x04,umask=0x01/", EXIT_FAILURE, "outside the cores");
    expect_refusal(ZEN5, "amd64_fam1ah_zen5_l3::UNC_L3_REQUESTS:L3_MISS", EXIT_FAILURE,
                   "outside the cores");
}

static void expect_no_suggestion(struct xen_xcmiss_info pmu, const char *name)
{
    struct event event;

    if (event_resolve(name, &pmu, &event) && strstr(failure_message(), "did you mean"))
        assert_string_equal(failure_message(), name);
}

static void no_other_quantity_is_offered_for_a_real_name(void **state G_GNUC_UNUSED)
{
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB",
                                         "branch",    "node",      "l1d", "L2"};
    static const char *const endings[] = {"loads",      "load-misses",     "stores", "store-misses",
                                          "prefetches", "prefetch-misses", "misses"};

    for (size_t i = 0; i < G_N_ELEMENTS(caches) * G_N_ELEMENTS(endings); i++) {
        g_autofree char *name = g_strjoin("-", caches[i / G_N_ELEMENTS(endings)],
                                          endings[i % G_N_ELEMENTS(endings)], NULL);

        expect_no_suggestion(SKYLAKE, name);
        expect_no_suggestion(ZEN4, name);
    }
    expect_no_suggestion(intel_cpu(0x8f, 8), "l2_rqsts.hwpf_miss");
    expect_no_suggestion(GRANITE_RAPIDS, "mem_load_retired.l1_miss");
    expect_no_suggestion(GRANITE_RAPIDS, "arith.div_active");
    expect_refusal(SKYLAKE, "dTLB-lods", EXIT_USAGE, "did you mean 'dtlb-loads'");
}

static void the_events_that_we_count_have_their_vendors_names(void **state G_GNUC_UNUSED)
{
    const char *list =
        "L2_RQSTS.MISS,inst_retired.any,cpu_clk_unhalted.thread:u,mem_load_retired.l3_miss";

    expect_codes(ICE_LAKE, list, "r3f24 r00c0 r003c:u r20d1");
    expect_codes(intel_cpu(0x8f, 8), list, "r3f24 r00c0 r003c:u r20d1");
    expect_codes(GRANITE_RAPIDS, list, "r3f24 r00c0 r003c:u r20d1");
    expect_codes(ALDER_LAKE, "inst_retired.any,l2_request.miss", "r00c0/r00c0 r3f24/r0124");
    expect_codes(ZEN5, "ls_dmnd_fills_from_sys.dram_io_far,l2_cache_req_stat.ic_dc_miss_in_l2",
                 "r4043 r0964");
}

static void libpfm4s_wrong_codes_are_never_counted(void **state G_GNUC_UNUSED)
{
    struct xen_xcmiss_info ice_lake = ICE_LAKE, haswell = intel_cpu(0x3c, 4);
    struct event event;

    expect_codes(ice_lake, "mem_load_misc_retired.uc,icl::MEM_LOAD_MISC_RETIRED:UC:c=1",
                 "r04d4 r10004d4");
    expect_codes(intel_cpu(0x3a, 4), "MOVE_ELIMINATION.INT_ELIMINATED", "r0158");
    expect_refusal(intel_cpu(0x8f, 8), "uops_retired.ms", EXIT_FAILURE, "second control register");

    /* By a default umask, or in a list. A libpfm4 that has been mended may count these. */
    if (!event_resolve("MEM_LOAD_MISC_RETIRED", &ice_lake, &event))
        assert_string_equal(event_raw_name(&event), "r04d4");
    if (!event_resolve("L2_RQSTS:RFO_HIT:k=1", &haswell, &event))
        assert_string_equal(event_raw_name(&event), "rc224:k");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terms_between_slashes),
        cmocka_unit_test(groups_and_modifiers),
        cmocka_unit_test(perfs_cache_and_tlb_names),
        cmocka_unit_test(other_real_names_get_their_reason),
        cmocka_unit_test(no_other_quantity_is_offered_for_a_real_name),
        cmocka_unit_test(the_events_that_we_count_have_their_vendors_names),
        cmocka_unit_test(libpfm4s_wrong_codes_are_never_counted),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
