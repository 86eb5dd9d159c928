/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A guest's latency, and its identity through renames and migrations, by way of a recording. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "support/script.h"

#include <cmocka.h>

static struct script script;

static int begin(void **state G_GNUC_UNUSED)
{
    script_begin(&script, 1, 1, 2, UINT64_MAX);
    script.with_waits = true;
    script_domain(&script, 1, 1, "web");
    script_domain(&script, 2, 2, "db");
    return 0;
}

static int end(void **state G_GNUC_UNUSED)
{
    script_free(&script);
    return 0;
}

static void run_after(uint32_t serial, uint64_t wait_ns, bool woken, uint64_t misses)
{
    uint64_t now_ns = script.now_ns[0];

    script_slice(&script,
                 &(struct slice){now_ns, now_ns + NS_PER_MS, serial, .from_cpu = XEN_XCMISS_NO_CPU,
                                 .counts = {misses}, .wait_ns = wait_ns, .woken = woken});
}

static json_t *report_on(const char *selection)
{
    return report_json(script.path, (struct report_request){.glob = selection});
}

static double latency(json_t *run, const char *name, const char *kind, const char *key)
{
    return row_number(json_object_get(report_row(run, "domains", "name", name), kind), key);
}

static int ascending(const void *left, const void *right)
{
    return (*(const uint64_t *)left > *(const uint64_t *)right) -
           (*(const uint64_t *)left < *(const uint64_t *)right);
}

/* From 100 ns to 100 s, over many checkpoints. Every second wait follows a wake-up, and is short.
 */
static void percentiles_are_within_a_bucket_of_the_truth(void **state G_GNUC_UNUSED)
{
    enum {
        WAITS = 4000
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint64_t waits[WAITS], sum_ns = 0;

    for (unsigned i = 0; i < WAITS; i++) {
        waits[i] = i % 2 ? 5000 : pow(10, g_rand_double_range(random, 2, 11));
        sum_ns += waits[i];
        run_after(1, waits[i], i % 2, 0);
        if (i % 300 == 0)
            script_checkpoint(&script, NULL);
    }
    script_checkpoint(&script, ENDED_AS_ASKED);
    qsort(waits, WAITS, sizeof(*waits), ascending);

    json_auto_t *run = report_on(NULL);

    assert_true(latency(run, "web", "latency", "count") == WAITS);
    assert_true(latency(run, "web", "latency", "mean_ns") == round((double)sum_ns / WAITS));
    assert_true(latency(run, "web", "latency", "max_ns") == waits[WAITS - 1]);
    assert_float_equal(latency(run, "web", "latency", "p50_ns") / waits[1999], 1, 0.032);
    assert_float_equal(latency(run, "web", "latency", "p99_ns") / waits[3959], 1, 0.032);
    assert_float_equal(latency(run, "web", "latency", "p999_ns") / waits[3995], 1, 0.032);
    assert_true(latency(run, "web", "wakeup_latency", "count") * 2 == WAITS);
    assert_float_equal(latency(run, "web", "wakeup_latency", "p99_ns") / 5000, 1, 0.032);
}

static void a_wait_that_never_ends_counts_once(void **state G_GNUC_UNUSED)
{
    for (unsigned second = 1; second <= 3; second++) {
        struct vcpu_usage starved = {.serial = 2, .waits.unfinished_ns = second * NS_PER_SECOND};

        run_after(1, 10, false, 0);
        g_array_append_val(script.usage.vcpus, starved);
        script_checkpoint(&script, second == 3 ? ENDED_AS_ASKED : NULL);
    }

    json_auto_t *run = report_on(NULL);

    assert_true(latency(run, "db", "latency", "count") == 1);
    assert_true(latency(run, "db", "latency", "p99_ns") == 3e9);
    assert_true(isnan(latency(run, "db", "wakeup_latency", "p99_ns")));
}

/* The misses of each row that the selection gives, as in "web 5,db 7,". */
static void assert_rows(const char *selection, const char *expected)
{
    json_auto_t *run = report_on(selection);
    g_autoptr(GString) rows = g_string_new(NULL);
    json_t *row;
    size_t i;

    json_array_foreach (json_object_get(run, "domains"), i, row)
        g_string_append_printf(rows, "%s %.0f,", json_string_value(json_object_get(row, "name")),
                               row_number(row, "llc-misses"));
    assert_string_equal(rows->str, expected);
}

static void name_successor(uint32_t serial, const char *name)
{
    domains_put(script.domains, &(struct domain){serial, serial, {1, 0xab}, .name = (char *)name});
}

static void a_guest_stays_itself(void **state G_GNUC_UNUSED)
{
    run_after(1, 100, false, 1);
    run_after(2, 100, false, 1000);
    script_checkpoint(&script, NULL);

    /* web migrates twice and then reboots, which is a new start. db is renamed twice. */
    name_successor(3, "web--incoming");
    name_successor(3, "web");
    name_successor(3, "web--migratedaway");
    name_successor(4, "web");
    name_successor(5, "web");
    script_domain(&script, 2, 2, "sql");
    script_domain(&script, 2, 2, "a,b");
    run_after(3, 100, false, 10);
    run_after(4, 100, false, 100);
    run_after(5, 100, false, 7);
    script_checkpoint(&script, ENDED_AS_ASKED);

    assert_rows("web", "web 111,web 7,");
    assert_rows("db", "a,b 1000,");
    assert_rows("sql", "a,b 1000,");
    assert_rows("a,b", "a,b 1000,");
    assert_rows("02AB0000-0000-0000-0000-000000000000", "a,b 1000,");
    assert_rows("5, d*", "a,b 1000,web 7,");

    json_auto_t *run = report_on(NULL);
    json_auto_t *reasons =
        report_json(script.path, (struct report_request){.subject = SUBJECT_REASON, .glob = "4"});

    assert_true(latency(run, "web", "latency", "count") == 3);
    assert_true(row_number(report_row(reasons, "reasons", "by", "all"), "llc-misses") == 111);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(percentiles_are_within_a_bucket_of_the_truth),
        TEST(a_wait_that_never_ends_counts_once),
        TEST(a_guest_stays_itself),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
