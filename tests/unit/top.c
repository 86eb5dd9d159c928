/* SPDX-License-Identifier: GPL-2.0-or-later */
/* top follows vCPUs between caches, and blames a neighbour from the totals of its intervals. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include "commands/top/detail.h"
#include "support/fake_hypervisor.h"

#include <cmocka.h>

/* Serials and ids alike. At first domain n is on CPU n, and CPUs 0 to 3 share a cache. */
enum {
    VICTIM = 1,
    CULPRIT,
    STEADY,
    FAR,
    CPUS = 8
};

static const char *const names[] = {NULL, "victim", "culprit", "steady", "far"};

static struct world {
    struct hypervisor *hypervisor;
    struct host *host;
    GHashTable *domains;
    struct event_set events;
    struct rows rows;
    struct places *places;
    struct past *past;
    GRand *dice;
    unsigned cpus[FAR + 1];
    bool culprit_gone;
} world;

static int begin(void **state G_GNUC_UNUSED)
{
    fake_boot(&(struct fake_config){.cpus = CPUS});
    world = (struct world){
        .hypervisor = hypervisor_open(NULL),
        .host = host_new(),
        .domains = domains_new(),
        .events = {.count = 2,
                   .events = {{.name = "llc-misses", .portable = "llc-misses"},
                              {.name = "instructions", .portable = "instructions"}}},
        .places = places_new(),
        .past = past_new(),
        .dice = g_rand_new_with_seed(1),
    };
    rows_init(&world.rows);
    for (int cpu = 0; cpu < CPUS; cpu++)
        *host_add_cpu(world.host) = (struct host_cpu){.id = cpu, .core = cpu, .llc = cpu / 4};
    for (unsigned id = VICTIM; id <= FAR; id++) {
        fake_create(id, names[id], 1);
        domains_put(world.domains,
                    &(struct domain){.serial = id, .id = id, .name = (char *)names[id]});
        world.cpus[id] = id;
    }
    return 0;
}

static int end(void **state G_GNUC_UNUSED)
{
    hypervisor_close(world.hypervisor);
    host_unref(world.host);
    g_hash_table_unref(world.domains);
    rows_free(&world.rows);
    places_free(world.places);
    past_free(world.past);
    g_rand_free(world.dice);
    return 0;
}

/* `far` streams when the culprit does, and harder. `moved` has changed caches, unless it is 0. */
static void run_interval(unsigned moved)
{
    double load = world.culprit_gone ? 0 : g_rand_double(world.dice);
    const double misses[] = {0, 1e6 * (1 + 8 * load + g_rand_double(world.dice)), 2e7 * load, 3e7,
                             9e7 * load};
    struct summary summary;
    struct usage usage;

    usage_init(&usage);
    usage.elapsed_ns = NS_PER_SECOND;
    for (unsigned id = VICTIM; id <= FAR; id++) {
        struct vcpu_usage vcpu = {id,
                                  .tally = {.cpu_ns = NS_PER_SECOND, .counts = {misses[id], 1e9}}};

        if (id == CULPRIT && world.culprit_gone)
            continue;
        vcpu.tally.migrations = vcpu.tally.migrations_by[DISTANCE_NODE] = id == moved;
        fake_run(world.cpus[id], id, 0, NS_PER_SECOND, 0, XEN_XCMISS_END_RUNNING);
        g_array_append_val(usage.vcpus, vcpu);
    }
    summary_init(&summary, &usage, &world.events, world.domains, NULL, BY_VCPU);
    places_update(world.places, world.hypervisor, world.host, summary.usage, world.domains);
    past_add(world.past, &summary, world.domains, world.places);
    rows_update(&world.rows, &summary, world.places);
    summary_free(&summary);
    usage_free(&usage);
}

static void run_intervals(unsigned count)
{
    while (count--)
        run_interval(0);
}

static void assert_page(const char *pattern, bool expected)
{
    g_auto(GStrv) lines = detail_lines(&world.rows, world.past, VICTIM);
    g_autofree char *page = g_strjoinv("\n", lines);

    if (g_regex_match_simple(pattern, page, G_REGEX_DOTALL, 0) != expected)
        fail_msg("'%s' in:\n%s", pattern, page);
}

static void neighbours_go_by_their_misses_until_there_is_evidence(void **state G_GNUC_UNUSED)
{
    run_intervals(3);
    assert_page("longer measurement.* steady +- .* culprit +- ", true);
    run_intervals(12);
    assert_page("culprit probably causes .* culprit +[345]\\.\\d\\d .* steady +- .*too steady",
                true);
    assert_page("far", false);
}

static void a_culprit_that_has_gone_is_blamed_until_it_is_forgotten(void **state G_GNUC_UNUSED)
{
    run_intervals(50);
    world.culprit_gone = true;
    g_hash_table_remove(world.domains, GUINT_TO_POINTER(CULPRIT));
    run_intervals(50);
    assert_null(detail_lines(&world.rows, world.past, CULPRIT));
    assert_page("culprit probably causes", true);
    run_intervals(250);
    assert_page("culprit", false);
    assert_page("in the last 300 s", true);
}

static void a_vcpu_is_followed_to_another_cache(void **state G_GNUC_UNUSED)
{
    run_intervals(1);
    assert_string_equal(rows_domain(&world.rows, VICTIM)->caches, "0");
    assert_string_equal(rows_domain(&world.rows, FAR)->caches, "1");
    world.cpus[VICTIM] = 6;
    run_interval(VICTIM);
    assert_string_equal(rows_domain(&world.rows, VICTIM)->caches, "*");
    run_intervals(1);
    assert_string_equal(rows_domain(&world.rows, VICTIM)->caches, "1");
    assert_page("VCPU CPU LLC[^\n]*\n +0 +6 +1 .* far ", true);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(neighbours_go_by_their_misses_until_there_is_evidence),
        TEST(a_culprit_that_has_gone_is_blamed_until_it_is_forgotten),
        TEST(a_vcpu_is_followed_to_another_cache),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
