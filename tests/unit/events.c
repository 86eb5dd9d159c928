/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names resolve to the right selects on each CPU, and all else is refused with its reason. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "events/events.h"
#include "events/resolve.h"
#include "support/cpus.h"
#include "support/resolving.h"

#define NINE                                                                                       \
    "cycles,instructions,llc-references,llc-misses,l2-misses,l1d-misses,l1i-misses,dtlb-misses,"   \
    "branch-misses"

static const unsigned skylake = 0x55, sapphire_rapids = 0x8f, alder_lake = 0x97;

static void intel_codes(void **state G_GNUC_UNUSED)
{
#define FOUR "r003c r00c0 r4f2e r412e "
    expect_codes(intel_cpu(skylake, 4), NINE, FOUR "r3f24 r0151 re424 r0e08 r00c5");
    expect_codes(intel_cpu(0x6a, 8), NINE, FOUR "r1ff1 r0151 re424 r0e08 r00c5");
    expect_codes(intel_cpu(sapphire_rapids, 8), NINE, FOUR "r3f24 r0151 re424 r0e12 r00c5");
    expect_codes(intel_cpu(0xbe, 6), NINE, FOUR "r0124 r08d1 r0280 r0e08 r00c5");
    expect_codes(intel_cpu(0xaf, 8), NINE, FOUR "r0124 r40d1 r0280 r0e08 r00c5");
    expect_codes(intel_cpu(0xdd, 8), NINE, FOUR "- r40d1 r0280 r0e08 r00c5");
    expect_codes(intel_cpu(0x3f, 4), NINE ",llc-loads", FOUR "r3f24 r0151 re424 r0e08 r00c5 -");
    expect_codes(intel_cpu(0x4f, 4), NINE ",llc-loads", FOUR "r3f24 r0151 re424 r0e08 r00c5 r10d1");
    expect_codes(intel_cpu(0xfe, 8), NINE, FOUR "- - - - r00c5");
}

static void amd_codes(void **state G_GNUC_UNUSED)
{
#define ZEN5 "r0076 r00c0 r10000de65 r10000dc65 r10000de65 rdf44 r1060 rf045 r00c3"
#define ZEN(references, misses, l1d)                                                               \
    "r0076 r00c0 " references "+rff71+rff72 " misses "+rff72 r0964+rff71+rff72 " l1d               \
    " r1060 rf045 r00c3"
    expect_codes(amd_cpu(0x17, 0x01), NINE, ZEN("r5a43", "r5843", "r5b43"));
    expect_codes(amd_cpu(0x17, 0x31), NINE, ZEN("r5a43", "r5843", "r5b43"));
    expect_codes(amd_cpu(0x19, 0x01), NINE, ZEN("r5e44", "r5c44", "r5f44"));
    expect_codes(amd_cpu(0x19, 0x61), NINE, ZEN("rde44", "rdc44", "rdf44"));
    expect_codes(amd_cpu(0x1a, 0x02), NINE, ZEN5);
    expect_codes(amd_cpu(0x1a, 0x50), NINE, ZEN5);
    expect_codes(amd_cpu(0x1b, 0x00), NINE, "r0076 r00c0 - - - - - - r00c3");
}

static void hybrids_get_a_code_for_each_type_of_core(void **state G_GNUC_UNUSED)
{
    expect_codes(hybrid_cpu(alder_lake), "llc-misses,l2-misses:u,dtlb-misses,r412e,r1/r2:k",
                 "r412e/r412e r3f24/r0124:u r0e12/r0e08 r412e/r412e r0001/r0002:k");
    expect_codes(hybrid_cpu(0xc6), "l1d-misses,LLC-load-misses", "r0451/r40d1 -");
    expect_codes(intel_cpu(alder_lake, 8), "l2-misses", "r3f24");
    expect_codes(hybrid_cpu(0xfe), "llc-misses,l2-misses", "r412e/r412e -");
    expect_refusal(hybrid_cpu(alder_lake), "r0151", EXIT_FAILURE, "r0151/r0151");
    expect_refusal(intel_cpu(skylake, 4), "r1/r2", EXIT_FAILURE, "two types of core");
}

static void perf_spellings_never_name_l2_as_the_last_level(void **state G_GNUC_UNUSED)
{
    const char *list = "cache-misses,LLC-load-misses,L1-dcache-load-misses,L1-icache-load-misses";

    expect_codes(intel_cpu(skylake, 4), list, "r412e r20d1 r0151 re424");
    expect_codes(amd_cpu(0x19, 0x11), list, "rdc44+rff72 rdc43 rdf44 r1060");
}

static void raw_codes_and_modifiers(void **state G_GNUC_UNUSED)
{
    struct xen_xcmiss_info pmu = intel_cpu(skylake, 4);
    struct event event;

    expect_codes(pmu, "R412E,r0x412e:u,r53412e,cycles:K,cycles:uk,cycles:u:k,r1c5",
                 "r412e r412e:u r412e r003c:k r003c r003c r01c5");
    expect_codes(amd_cpu(0x1a, 2), "r10000dc65", "r10000dc65");
    assert_int_equal(event_resolve("r412e:u", &pmu, &event), 0);
    assert_int_equal(event.select[XEN_XCMISS_CORE_MAIN], 0x1412e);
    assert_int_equal(event.select[XEN_XCMISS_CORE_ATOM], 0);
    assert_string_equal(event.portable, "llc-misses");
}

static void vendor_names_follow_the_host_and_not_this_cpu(void **state G_GNUC_UNUSED)
{
    expect_codes(intel_cpu(skylake, 4),
                 "L2_RQSTS:MISS,l2_rqsts.miss:u,skx::L1D:REPLACEMENT,L1D:REPLACEMENT:k=1,L1D:"
                 "REPLACEMENT:c=2",
                 "r3f24 r3f24:u r0151 r0151:k r2000151");
    expect_codes(amd_cpu(0x19, 0x61), "RETIRED_INSTRUCTIONS,L1_DTLB_MISS:0xf0,L2_RQSTS:MISS",
                 "r00c0 rf045 -");
    assert_null(getenv("LIBPFM_ENCODE_INACTIVE"));
}

static void lists_as_people_type_them(void **state G_GNUC_UNUSED)
{
    struct xen_xcmiss_info pmu = intel_cpu(skylake, 4);

    expect_names(pmu, " Cycles , LLC_MISSES,,cycles,\r\n", "Cycles,LLC_MISSES");
    expect_names(pmu, "{cycles instructions}", "cycles,instructions");
    expect_names(pmu, "llc-misses,cache-misses,llc-misses:u",
                 "llc-misses,cache-misses,llc-misses:u");
}

static void defaults_shrink_to_what_the_cpu_can_count(void **state G_GNUC_UNUSED)
{
    struct xen_xcmiss_info crowded = amd_cpu(0x17, 0x31), no_llc = intel_cpu(0xfe, 4);

    expect_names(intel_cpu(skylake, 4), NULL, DEFAULT_EVENTS);
    expect_names(amd_cpu(0x1b, 0x00), NULL, "cycles,instructions");
    no_llc.missing_events = 1 << 3 | 1 << 4;
    expect_names(no_llc, NULL, "cycles,instructions");
    crowded.watchdog = 1;
    expect_names(crowded, NULL, "cycles,instructions,llc-misses");
    expect_refusal(no_llc, "llc-misses", EXIT_FAILURE, "reports that it lacks");
}

static void refusals_give_the_reason(void **state G_GNUC_UNUSED)
{
    struct xen_xcmiss_info intel = intel_cpu(skylake, 4), amd = amd_cpu(0x19, 1);

    expect_refusal(intel, "llc-mises", EXIT_USAGE, "did you mean 'llc-misses'");
    expect_refusal(intel, "L2_RQST:MISS", EXIT_USAGE, "did you mean 'L2_RQSTS:MISS'");
    expect_refusal(intel, "PERF_COUNT_HW_CACHE_MISSES", EXIT_FAILURE, "perf_event_open");
    expect_refusal(intel, "r12345678123456781", EXIT_USAGE, "unknown event");
    expect_refusal(intel, "cycles:x", EXIT_USAGE, "unknown modifier ':x'");
    expect_refusal(intel, " , ", EXIT_USAGE, "empty");
    expect_refusal(intel, NINE, EXIT_FAILURE, "too many events");
    expect_refusal(intel, "r01b7", EXIT_FAILURE, "second control register");
    expect_refusal(intel, "OFFCORE_RESPONSE_0:ANY_REQUEST", EXIT_FAILURE,
                   "second control register");
    expect_refusal(intel, "UNHALTED_REFERENCE_CYCLES", EXIT_FAILURE, "fixed counters");
    expect_refusal(intel, "L1D:REPLACEMENT:t", EXIT_FAILURE, "bits 0x200000");
    expect_refusal(intel, "L1D:NO_SUCH", EXIT_USAGE, "xcmiss list L1D");
    expect_refusal(intel, "spr::L1D:REPLACEMENT", EXIT_FAILURE, "leave the prefix out");
    expect_refusal(intel, "r1412e", EXIT_FAILURE, ":u or :k");
    expect_refusal(intel_cpu(sapphire_rapids, 8), "r012a", EXIT_FAILURE, "second control register");
    expect_refusal(intel_cpu(0x3f, 4), "r20d1", EXIT_FAILURE, "HSD29");
    expect_refusal(intel_cpu(0xfe, 4), "l2-misses", EXIT_FAILURE, "model 0xfe");
    expect_refusal(intel_cpu(0xfe, 4), "L2_RQSTS:MISS", EXIT_USAGE, "--vendor-tables");
    expect_refusal(amd, "rff03", EXIT_FAILURE, "pair of counters");
    expect_refusal(amd, "RETIRED_INSTRUCTIONS:h", EXIT_FAILURE, "ring 0");
    expect_refusal(amd, "RETIRED_INSTRUCTIONS:g", EXIT_FAILURE, "bits 0x10000000000");
}

static void running_events_resolve_to_the_same_selects(void **state G_GNUC_UNUSED)
{
    struct xen_xcmiss_info pmu = hybrid_cpu(alder_lake);
    struct event_set set;

    assert_int_equal(events_resolve("r003c:k,cache-misses,r3f24/r0124:u,r148/r203", &pmu, &set), 0);
    assert_int_equal(events_place(&set, &pmu, pmu.events), set.count);
    pmu.nr_events = set.count;

    g_autofree char *running = events_running(&pmu);

    assert_string_equal(running, "cycles:k,llc-misses,l2-misses:u,r0148/r0203");
    assert_int_equal(events_resolve(running, &pmu, &set), 0);
    for (unsigned i = 0; i < set.count; i++)
        assert_memory_equal(set.events[i].select, pmu.events[i].select,
                            sizeof(set.events[i].select));
}

static void the_terms_of_a_sum_share_counters_and_go_by_its_name(void **state G_GNUC_UNUSED)
{
    struct xen_xcmiss_info pmu = amd_cpu(0x17, 0x31);
    struct event_set set;

    expect_codes(pmu,
                 "llc-misses:u,r5843+rff72:k,r1+r2+r4,r1+r2+r4+r5,r1+r1,r1+r0,r1+r3,llc-misses:c=1",
                 "r5843+rff72:u r5843+rff72:k r0001+r0002+r0004 - - - - -");
    expect_refusal(hybrid_cpu(alder_lake), "r1+r2", EXIT_FAILURE, "two types of core");
    assert_int_equal(events_resolve("llc-misses:u,r5843+rff72,r5843", &pmu, &set), 0);
    assert_int_equal(set.events[0].added[0], 0x1ff72);
    assert_string_equal(set.events[1].portable, "llc-misses");
    assert_string_equal(set.events[2].portable, "llc-load-misses");

    assert_int_equal(events_resolve(DEFAULT_EVENTS ",l2-misses", &pmu, &set), 0);
    assert_int_equal(events_place(&set, &pmu, NULL), -1);
    assert_non_null(strstr(failure_message(), "some take two or three"));
    assert_int_equal(events_resolve(NULL, &pmu, &set), 0);
    assert_int_equal(events_place(&set, &pmu, pmu.events), 6);
    pmu.nr_events = 6;

    g_autofree char *running = events_running(&pmu);

    assert_string_equal(running, DEFAULT_EVENTS);
}

/* Whatever is typed, nothing that Xen would refuse comes out. */
static void random_lists_give_valid_selects_or_a_refusal(void **state G_GNUC_UNUSED)
{
    static const char *const pieces[] = {"r",    "r",      "412e",  "f",      "0x",
                                         "1",    "/",      ":",     "::",     "u",
                                         "k",    ",",      " ",     "cycles", "L1D",
                                         ".",    "=",      "c",     "\xff",   "REPLACEMENT",
                                         "cpu/", "event=", "name=", "{",      "}",
                                         "+"};
    const struct xen_xcmiss_info cpus[] = {intel_cpu(skylake, 4), hybrid_cpu(0xaa),
                                           amd_cpu(0x15, 1)};
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    unsigned accepted = 0;

    for (unsigned round = 0; round < 1200; round++) {
        const struct xen_xcmiss_info *pmu = &cpus[round % G_N_ELEMENTS(cpus)];
        g_autoptr(GString) list = g_string_new(round % 2 ? "r" : "");
        struct event_set set;

        for (int left = g_rand_int_range(random, 1, 6); left; left--)
            g_string_append(list, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        if (events_resolve(list->str, pmu, &set))
            continue;
        accepted++;
        for (unsigned i = 0; i < set.count; i++) {
            assert_true(set.events[i].select[0] & SELECT_RINGS);
            assert_false((set.events[i].select[0] | set.events[i].select[1]) & ~pmu->select_mask);
            assert_int_equal(!set.events[i].select[1], !(pmu->flags & XEN_XCMISS_INFO_HYBRID));
        }
    }
    assert_true(accepted > 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intel_codes),
        cmocka_unit_test(amd_codes),
        cmocka_unit_test(hybrids_get_a_code_for_each_type_of_core),
        cmocka_unit_test(perf_spellings_never_name_l2_as_the_last_level),
        cmocka_unit_test(raw_codes_and_modifiers),
        cmocka_unit_test(vendor_names_follow_the_host_and_not_this_cpu),
        cmocka_unit_test(lists_as_people_type_them),
        cmocka_unit_test(defaults_shrink_to_what_the_cpu_can_count),
        cmocka_unit_test(refusals_give_the_reason),
        cmocka_unit_test(running_events_resolve_to_the_same_selects),
        cmocka_unit_test(the_terms_of_a_sum_share_counters_and_go_by_its_name),
        cmocka_unit_test(random_lists_give_valid_selects_or_a_refusal),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
