/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Events are placed on counters whenever any placement exists, and never on a forbidden one. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail
#include <string.h>

#include "base/fail.h"
#include "events/counters.h"
#include "support/cpus.h"

/* The counters that the events get, or else the refusal. */
static const char *placement(struct xen_xcmiss_info pmu, const char *list)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct xen_xcmiss_event placed[XEN_XCMISS_MAX_SLOTS];
    struct event_set set;

    if (events_resolve(list, &pmu, &set) || events_place(&set, &pmu, placed) < 0)
        return failure_message();
    for (unsigned i = 0; i < set.count; i++)
        g_string_append_printf(text, "%s%u", i ? " " : "", placed[i].counter);
    return g_intern_string(text->str);
}

static void fixed_counters_first_and_low_ones_last(void **state G_GNUC_UNUSED)
{
    assert_string_equal(placement(intel_cpu(0x8f, 8), DEFAULT_EVENTS), "33 32 7 6");
    assert_string_equal(placement(intel_cpu(0x8f, 8), "cycles:u,cycles:k,l2-misses"), "33 7 3");
    assert_string_equal(placement(amd_cpu(0x1a, 2), DEFAULT_EVENTS), "5 4 3 2");
    assert_string_equal(placement(intel_cpu(0x55, 4), "r100003c"), "3");
}

static void an_event_moves_over_for_a_constrained_one(void **state G_GNUC_UNUSED)
{
    assert_string_equal(placement(intel_cpu(0x55, 4), "r412e,r4f2e,r00c5,r01c0"), "3 2 0 1");
}

static void others_keep_their_counters(void **state G_GNUC_UNUSED)
{
    struct xen_xcmiss_info pmu = intel_cpu(0x55, 4);

    pmu.watchdog = 1;
    pmu.firmware = 1 << 3;
    assert_string_equal(placement(pmu, DEFAULT_EVENTS), "33 32 2 1");
    assert_string_equal(
        placement(pmu, DEFAULT_EVENTS ",l2-misses"),
        "too many events: llc-references, llc-misses, l2-misses can only use counters 0-3, with 2 "
        "free among them. This CPU has 2 of 4 general counters free, and fixed counters for "
        "instructions and cycles; the NMI watchdog has counter 0; firmware or microcode has "
        "counter "
        "3. Leave an event out, and count it in another run");
    pmu.firmware = 1 << 1;
    assert_non_null(strstr(placement(pmu, "r01c0"), "counters 1, and none of those is free"));
}

static void a_refusal_names_only_the_events_that_compete(void **state G_GNUC_UNUSED)
{
    const char *refusal = placement(
        intel_cpu(0x6a, 8), "llc-misses,l2-misses,l1d-misses,l1i-misses,dtlb-misses,llc-loads");

    assert_non_null(strstr(refusal, "dtlb-misses, llc-loads can only use counters 0-3,"));
    assert_null(strstr(refusal, "llc-misses"));
}

static bool fits_by_search(const struct event_set *set, unsigned next, uint64_t free)
{
    if (next == set->count)
        return true;
    for (uint64_t left = set->events[next].counters & free; left; left &= left - 1)
        if (fits_by_search(set, next + 1, free & ~(left & -left)))
            return true;
    return false;
}

static void agrees_with_an_exhaustive_search(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    unsigned fitted = 0, rounds = 5000;

    for (unsigned round = 0; round < rounds; round++) {
        struct xen_xcmiss_info pmu = intel_cpu(0x8f, 8);
        struct event_set set = {.count = g_rand_int_range(random, 1, MAX_EVENTS + 1)};
        struct xen_xcmiss_event placed[XEN_XCMISS_MAX_SLOTS];

        pmu.firmware = 1 << g_rand_int_range(random, 0, 8);
        pmu.watchdog = g_rand_int_range(random, 0, 2);
        for (unsigned i = 0; i < set.count; i++) {
            uint32_t bits = g_rand_int(random);

            set.events[i] =
                (struct event){.name = "x", .select = {i}, .counters = bits & bits >> 8 & 0xff};
        }

        uint64_t free = 0xff & ~(pmu.firmware | pmu.watchdog);
        bool fits = fits_by_search(&set, 0, free);

        assert_int_equal(events_place(&set, &pmu, placed), fits ? (int)set.count : -1);
        for (unsigned i = 0; fits && i < set.count; i++) {
            assert_true((set.events[i].counters & free) >> placed[i].counter & 1);
            free &= ~(1ULL << placed[i].counter);
        }
        fitted += fits;
    }
    assert_in_range(fitted, rounds / 10, rounds - rounds / 10);
}

static void counters_read_as_ranges(void **state G_GNUC_UNUSED)
{
    assert_string_equal(counters_text(0), "none");
    assert_string_equal(counters_text(0x300000027), "0-2, 5, fixed 0-1");
    assert_string_equal(counters_text(0xffffffff), "0-31");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fixed_counters_first_and_low_ones_last),
        cmocka_unit_test(an_event_moves_over_for_a_constrained_one),
        cmocka_unit_test(others_keep_their_counters),
        cmocka_unit_test(a_refusal_names_only_the_events_that_compete),
        cmocka_unit_test(agrees_with_an_exhaustive_search),
        cmocka_unit_test(counters_read_as_ranges),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
