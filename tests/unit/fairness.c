/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Entitled shares against arithmetic, and against the definition of a fair division. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include "base/units.h"
#include "model/division.h"
#include "model/fairness.h"

#include <cmocka.h>

struct guest {
    unsigned weight, cap, vcpus;
    const char *affinity;
    double asked, entitled; /* In percent, for each vCPU. */
};

/* The guests end with {0}. */
static void check(unsigned cpus, const struct guest *guests)
{
    g_autoptr(GHashTable) domains = domains_new();
    g_autoptr(Host) host = host_new();
    struct usage usage;

    usage_init(&usage);
    usage.elapsed_ns = NS_PER_SECOND;
    for (unsigned cpu = 0; cpu < cpus; cpu++)
        *host_add_cpu(host) = (struct host_cpu){.id = cpu};
    for (unsigned i = 0; guests[i].weight; i++) {
        struct domain domain = {.serial = i + 1, .id = i + 1, .name = "guest"};
        struct host_domain *described = host_add_domain(host);

        domains_put(domains, &domain);
        described->id = domain.id;
        described->pool = 0;
        described->uuid = host_text(host, show_uuid(domain.uuid).text);
        described->settings[SETTING_WEIGHT] = guests[i].weight;
        described->settings[SETTING_CAP] = guests[i].cap;
        for (unsigned vcpu = 0; vcpu < guests[i].vcpus; vcpu++) {
            struct vcpu_usage entry = {i + 1, vcpu, .tally = {.wait_ns = guests[i].asked * 1e7}};

            host_add_vcpu(described)->hard = guests[i].affinity;
            g_array_append_val(usage.vcpus, entry);
        }
    }
    fairness_entitle(&usage, domains, host, host);
    array_foreach (const struct vcpu_usage, vcpu, usage.vcpus)
        assert_float_equal(vcpu->tally.entitled_ns / 1e7, guests[vcpu->serial - 1].entitled, 0.01);
    usage_free(&usage);
}

static void shares_follow_weights_caps_pinning_and_demand(void **state G_GNUC_UNUSED)
{
    check(1, (struct guest[]){{256, 0, 1, "all", 100, 25}, {768, 0, 1, "all", 100, 75}, {0}});
    /* A vCPU cannot use more than one CPU, whatever its weight. */
    check(2, (struct guest[]){{9999, 0, 1, "all", 100, 100}, {1, 0, 2, "all", 100, 50}, {0}});
    /* Each vCPU has its domain's whole weight. */
    check(1, (struct guest[]){{256, 0, 3, "all", 100, 25}, {256, 0, 1, "all", 100, 25}, {0}});
    /* What a cap or a sleeping guest leaves goes to the others. */
    check(1, (struct guest[]){{256, 20, 2, "all", 100, 10},
                              {256, 0, 1, "all", 5, 5},
                              {256, 0, 1, "all", 100, 25},
                              {512, 0, 1, "all", 100, 50},
                              {0}});
    check(2, (struct guest[]){{256, 0, 3, "0", 100, 33.33}, {256, 0, 1, "all", 100, 100}, {0}});
    /* The middle guest makes room on each side. */
    check(3, (struct guest[]){{256, 0, 1, "0", 100, 75},
                              {256, 0, 2, "0-2", 100, 75},
                              {256, 0, 1, "2", 100, 75},
                              {0}});
    check(4, (struct guest[]){{256, 0, 4, "0-1", 100, 50}, {256, 0, 3, "1-3", 100, 66.67}, {0}});
}

enum {
    CPUS = 6,
    CLAIMS = 12
};

/* What a set of CPUs, as bits, has left after the claims that lie within it. */
static double room_in(unsigned set, const struct claim *claims)
{
    double room = __builtin_popcount(set);

    for (unsigned i = 0; i < CLAIMS; i++)
        room -= GPOINTER_TO_UINT(claims[i].owner) & ~set ? 0 : claims[i].share;
    return room;
}

/* A claim that wants more must lie in a full set of CPUs, in which none has more for its weight. */
static bool has_bottleneck(const struct claim *claim, const struct claim *claims)
{
    for (unsigned set = 1; set < 1 << CPUS; set++) {
        bool found = !(GPOINTER_TO_UINT(claim->owner) & ~set) && room_in(set, claims) < 1e-5;

        for (const struct claim *other = claims; other < claims + CLAIMS; other++)
            if (!(GPOINTER_TO_UINT(other->owner) & ~set))
                found &= other->share / other->weight < claim->share / claim->weight + 1e-5;
        if (found)
            return true;
    }
    return false;
}

/* Each CPU with a chance of one in four. */
static unsigned some_cpus(GRand *random)
{
    unsigned half = g_rand_int_range(random, 0, 1 << CPUS);

    return half & g_rand_int_range(random, 0, 1 << CPUS);
}

static void any_division_fits_and_is_fair(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (unsigned round = 0; round < 1000; round++) {
        struct division *division = division_new(CPUS);
        struct claim claims[CLAIMS];

        for (unsigned i = 0; i < CLAIMS; i++) {
            unsigned set = 1 << g_rand_int_range(random, 0, CPUS);
            GArray *cpus = g_array_new(FALSE, FALSE, sizeof(unsigned));

            set |= some_cpus(random);
            for (unsigned cpu = 0; cpu < CPUS; cpu++)
                if (set >> cpu & 1)
                    g_array_append_val(cpus, cpu);
            claims[i] = (struct claim){g_rand_int_range(random, 1, 9),
                                       fmin(g_rand_double_range(random, 0, 2), 1), 0,
                                       division_affinity(division, cpus), GUINT_TO_POINTER(set)};
        }
        division_solve(division, claims, CLAIMS);
        for (unsigned set = 1; set < 1 << CPUS; set++)
            assert_true(room_in(set, claims) > -1e-5);
        for (unsigned i = 0; i < CLAIMS; i++) {
            assert_true(claims[i].share <= claims[i].demand);
            assert_true(claims[i].share > claims[i].demand - 1e-5 ||
                        has_bottleneck(&claims[i], claims));
        }
        division_free(division);
    }
}

static void starving_one_of_two_halves_the_index(void **state G_GNUC_UNUSED)
{
    struct fairness fair = {0}, starved = {0};

    fairness_add(&fair, &(struct tally){.cpu_ns = 250, .entitled_ns = 250});
    fairness_add(&fair, &(struct tally){.cpu_ns = 750, .entitled_ns = 750});
    fairness_add(&starved, &(struct tally){.cpu_ns = 1000, .entitled_ns = 500});
    fairness_add(&starved, &(struct tally){.cpu_ns = 0, .entitled_ns = 500});
    assert_float_equal(fairness_index(&fair), 1, 1e-6);
    assert_float_equal(fairness_index(&starved), 0.5, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_follow_weights_caps_pinning_and_demand),
        cmocka_unit_test(any_division_fits_and_is_fair),
        cmocka_unit_test(starving_one_of_two_halves_the_index),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
