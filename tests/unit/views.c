/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Report's views and windows, on recordings whose every slice is known. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include "base/fail.h"
#include "support/script.h"

/* Last, since it redefines fail(). */
#include <cmocka.h>

enum {
    DOM0 = 1,
    A,
    B,
    C,
    D
};

#define MS NS_PER_MS

static struct script script;

/* CPUs 0 to 2 share a cache, and CPU 3 has another. */
static int begin(void **state G_GNUC_UNUSED)
{
    static const char *const names[] = {"Domain-0", "a", "b", "c", "d"};

    script_begin(&script, 4, 3, 2, UINT64_MAX);
    for (unsigned i = 0; i < G_N_ELEMENTS(names); i++)
        script_domain(&script, DOM0 + i, i, names[i]);
    return 0;
}

static int end(void **state G_GNUC_UNUSED)
{
    script_free(&script);
    return 0;
}

static void run(unsigned cpu, uint32_t serial, uint64_t ms, uint64_t misses)
{
    script_run(&script, cpu, serial, ms * MS, ms * 1000, misses, XEN_XCMISS_END_PREEMPTED);
}

static void run_on(unsigned cpu, uint32_t serial, uint64_t ms, uint64_t misses)
{
    script_run(&script, cpu, serial, ms * MS, ms * 1000, misses, XEN_XCMISS_END_RUNNING);
}

static json_t *report(struct report_request request)
{
    if (!writer_progress(script.writer)->ended)
        script_checkpoint(&script, ENDED_AS_ASKED);
    return report_json(script.path, request);
}

static double misses_of(json_t *run, const char *key, const char *name)
{
    return row_number(report_row(run, key, strcmp(key, "reasons") ? "name" : "class", name),
                      "llc-misses");
}

static void reasons_tell_how_slices_began(void **state G_GNUC_UNUSED)
{
    run(0, A, 1, 1);
    run(0, IDLE_SERIAL, 1, 5000);
    run(0, A, 1, 2);
    run(0, DOM0, 1, 6000);
    run(0, A, 1, 4);
    run(0, B, 1, 7000);
    run(0, DOM0, 1, 6000);
    run(0, A, 1, 8);
    script_slice(&script,
                 &(struct slice){8 * MS, 9 * MS, A, 1, 0, XEN_XCMISS_NO_CPU, 0, 0, .counts = {16}});
    script_slice(&script, &(struct slice){9 * MS, 10 * MS, A, 2, 0, 3, 0, XEN_XCMISS_PICK_BOOST,
                                          .counts = {32}});
    script_slice(&script,
                 &(struct slice){10 * MS, 11 * MS, A, 3, 0, 3, 0,
                                 XEN_XCMISS_PICK_OVER | XEN_XCMISS_PICK_STOLEN, .counts = {64}});

    json_auto_t *result = report((struct report_request){SUBJECT_REASON, .glob = "a"});

    assert_int_equal(misses_of(result, "reasons", "unknown"), 1);
    assert_int_equal(misses_of(result, "reasons", "after itself"), 2);
    assert_int_equal(misses_of(result, "reasons", "after dom0 only"), 4);
    assert_int_equal(misses_of(result, "reasons", "after another domain"), 8);
    assert_int_equal(misses_of(result, "reasons", "after its own domain"), 16);
    assert_int_equal(misses_of(result, "reasons", "migrated"), 32);
    assert_int_equal(misses_of(result, "reasons", "stolen"), 64);
    assert_int_equal(misses_of(result, "reasons", "boost"), 32);
    assert_int_equal(misses_of(result, "reasons", "over"), 64);
    assert_int_equal(misses_of(result, "reasons", "all"), 127);
}

static void pieces_join_but_not_across_a_loss(void **state G_GNUC_UNUSED)
{
    run(0, B, 1, 0);
    run_on(0, A, 10, 1);
    run_on(0, A, 10, 2);
    script_checkpoint(&script, NULL);
    run(0, A, 10, 4);
    run_on(0, A, 10, 8);
    script.losing = true;
    run(0, A, 10, 1000);
    run(0, B, 10, 0);
    script.losing = false;
    run(0, A, 10, 16);

    json_auto_t *result = report((struct report_request){SUBJECT_REASON, .glob = "a"});
    json_t *about = json_object_get(result, "recording");

    assert_int_equal(row_number(report_row(result, "reasons", "class", "20-70 ms"), "slices"), 1);
    assert_int_equal(misses_of(result, "reasons", "20-70 ms"), 7);
    assert_null(report_row(result, "reasons", "class", "7-20 ms"));
    assert_int_equal(misses_of(result, "reasons", "unknown"), 16);
    assert_int_equal(misses_of(result, "domains", "a"), 1031);
    assert_int_equal(row_number(about, "lost_records"), 2);
    assert_non_null(strstr(json_string_value(json_array_get(json_object_get(about, "notes"), 0)),
                           "incomplete"));
}

static void pools_and_caches_follow_the_host(void **state G_GNUC_UNUSED)
{
    for (unsigned second = 0; second < 5; second++) {
        run(0, A, 1000, 100);
        run(3, B, 1000, 1 << second);
        if (second == 1)
            script_move_cpu(&script, 3, 1, "first");
        if (second == 4)
            script_move_cpu(&script, 3, 1, "second");
        script_checkpoint(&script, NULL);
    }

    json_auto_t *pools = report((struct report_request){.subject = SUBJECT_POOL});
    json_auto_t *caches = report((struct report_request){.subject = SUBJECT_LLC});

    assert_int_equal(misses_of(pools, "pools", "Pool-0"), 501);
    assert_int_equal(misses_of(pools, "pools", "(moving)"), 2);
    assert_int_equal(misses_of(pools, "pools", "first"), 4 + 8);
    assert_int_equal(misses_of(pools, "pools", "second"), 16);
    assert_int_equal(misses_of(pools, "pools", "(host)"), 531);
    assert_true(isnan(row_number(report_row(pools, "pools", "name", "first"), "wait_ns")));
    assert_int_equal(misses_of(caches, "llcs", "llc0"), 500);
    assert_int_equal(misses_of(caches, "llcs", "llc1"), 31);
    assert_non_null(report_row(caches, "llcs", "cpus", "0-2"));
}

static void a_reused_id_is_another_domain_and_a_new_name_is_not(void **state G_GNUC_UNUSED)
{
    run(0, A, 500, 1);
    script_checkpoint(&script, NULL);
    script_domain(&script, A, 1, "renamed");
    run(0, A, 100, 2);
    script_domain(&script, 9, 1, "a");
    run(0, 9, 400, 4);

    json_auto_t *result = report((struct report_request){SUBJECT_REASON, .glob = "renamed"});

    assert_int_equal(json_array_size(json_object_get(result, "domains")), 1);
    assert_int_equal(misses_of(result, "domains", "renamed"), 3);
    assert_int_equal(misses_of(result, "reasons", "all"), 3);
}

static void windows_move_to_the_nearest_checkpoints(void **state G_GNUC_UNUSED)
{
    for (unsigned i = 0; i < 8; i++) {
        run_on(0, A, i % 2 ? 497 : 503, 1 << i);
        script_checkpoint(&script, NULL);
    }

    json_auto_t *window = report((struct report_request){.window = {600 * MS, 1900 * MS, 0}});
    json_auto_t *intervals =
        report((struct report_request){SUBJECT_REASON, .window = {1000 * MS, 0, 1000 * MS}});

    assert_int_equal(misses_of(window, "domains", "a"), 2 + 4 + 8);
    assert_true(row_number(json_object_get(window, "recording"), "from") == 0.503);
    assert_true(row_number(window, "seconds") == 1.497);
    assert_int_equal(json_array_size(intervals), 3);
    for (unsigned i = 0; i < 3; i++) {
        assert_int_equal(misses_of(json_array_get(intervals, i), "domains", "a"), 12 << 2 * i);
        assert_int_equal(misses_of(json_array_get(intervals, i), "reasons", "all"), 12 << 2 * i);
    }
    assert_null(report((struct report_request){.window = {1000 * MS, 1100 * MS, 0}}));
    assert_non_null(strstr(failure_message(), "too short"));
    assert_null(report((struct report_request){.window = {5000 * MS, 0, 0}}));
    assert_non_null(strstr(failure_message(), "past the end"));
}

/* Viewers drop a slice that overlaps its neighbour, and some truncate as they convert to ns. */
static void the_timeline_has_exact_times(void **state G_GNUC_UNUSED)
{
    uint64_t now_ns = 0, slices = 0;

    for (unsigned i = 0; i < 2000; i++)
        script_run(&script, 1, A + i / 2 % 2, 1001 + i * i * 7, 1, 1,
                   i % 2 ? XEN_XCMISS_END_BLOCKED : XEN_XCMISS_END_RUNNING);
    script_checkpoint(&script, ENDED_AS_ASKED);

    g_autofree char *text =
        report_text(script.path, (struct report_request){.format = FORMAT_PERFETTO});
    json_auto_t *timeline = json_loads(text, 0, NULL);
    json_t *events = json_object_get(timeline, "traceEvents");

    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);

        if (!json_object_get(event, "cat"))
            continue;
        assert_int_equal((uint64_t)(row_number(event, "ts") * 1000), now_ns);
        assert_int_equal(llround(row_number(event, "ts") * 1000), now_ns);
        assert_int_equal(row_number(json_object_get(event, "args"), "llc-misses"), 2);
        now_ns += (uint64_t)(row_number(event, "dur") * 1000);
        slices++;
    }
    assert_int_equal(slices, 1000);
    assert_int_equal(now_ns, script.now_ns[1]);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(reasons_tell_how_slices_began),
        TEST(pieces_join_but_not_across_a_loss),
        TEST(pools_and_caches_follow_the_host),
        TEST(a_reused_id_is_another_domain_and_a_new_name_is_not),
        TEST(windows_move_to_the_nearest_checkpoints),
        TEST(the_timeline_has_exact_times),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
