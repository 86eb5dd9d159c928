/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Report's views of waits, tags and single slices, on recordings whose every slice is known. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include "support/script.h"

#include <cmocka.h>

enum {
    FREE = 1,
    PINNED,
    HOG
};

#define MS NS_PER_MS

static struct script script;

static void describe(uint32_t serial, const char *name, const char *affinity)
{
    struct host_domain *domain = host_add_domain(script.host);

    script_domain(&script, serial, serial, name);
    domain->id = serial;
    domain->pool = 0;
    host_add_vcpu(domain)->hard = affinity;
}

static int begin(void **state G_GNUC_UNUSED)
{
    script_begin(&script, 3, 3, 2, UINT64_MAX);
    script.with_waits = true;

    /* The writer takes a host that it has seen for unchanged. */
    g_autoptr(Host) first = script.host;
    json_auto_t *json = host_to_json(first, HOST_WHOLE);

    script.host = host_from_json(json);
    g_clear_pointer(&script.host->stored, json_decref);
    describe(FREE, "free", "all");
    describe(PINNED, "pinned", "0");
    describe(HOG, "hog", "all");
    return 0;
}

static int end(void **state G_GNUC_UNUSED)
{
    script_free(&script);
    return 0;
}

static void run(unsigned cpu, uint32_t serial, uint64_t ms, uint64_t waited_ms, uint16_t tag)
{
    uint64_t now_ns = script.now_ns[cpu];

    script_slice(&script, &(struct slice){now_ns, now_ns + ms * MS, serial, serial ? 0 : cpu, cpu,
                                          XEN_XCMISS_NO_CPU, .counts = {ms, 1000},
                                          .wait_ns = waited_ms * MS, .tag = tag});
}

/*
 * CPU 0: hog 0-30, checkpoint, hog 30-40, free 40-45, pinned 45-50. Both waited from 0.
 * CPU 1 is idle at 5-15 and 35-42, and CPU 2 at 10-20.
 */
static void write_crowded_host(void)
{
    run(0, HOG, 30, 0, 7);
    run(1, HOG, 5, 0, 0);
    run(1, IDLE_SERIAL, 10, 0, 0);
    run(1, HOG, 15, 0, 0);
    run(2, HOG, 10, 0, 0);
    run(2, IDLE_SERIAL, 10, 0, 0);
    run(2, HOG, 10, 0, 0);
    script_checkpoint(&script, NULL);
    run(0, HOG, 10, 0, 0);
    run(0, FREE, 5, 40, 7);
    run(0, PINNED, 5, 45, 9);
    run(1, HOG, 5, 0, 0);
    run(1, IDLE_SERIAL, 7, 0, 0);
    run(1, HOG, 8, 0, 0);
    run(2, HOG, 20, 0, 0);
    script_checkpoint(&script, ENDED_AS_ASKED);
}

static void waits_are_set_against_idle_cpus_and_holders(void **state G_GNUC_UNUSED)
{
    write_crowded_host();

    json_auto_t *run =
        report_json(script.path, (struct report_request){.subject = SUBJECT_LATENCY});
    json_t *worst = json_array_get(json_object_get(run, "worst_waits"), 0);

    assert_true(row_number(report_row(run, "waits", "name", "free"), "idle_wait_ns") == 20 * MS);
    assert_true(row_number(report_row(run, "waits", "name", "pinned"), "idle_wait_ns") == 0);
    assert_true(
        row_number(report_row(run, "wait_distribution", "name", "free"), "below_67108864_ns") == 1);
    assert_true(row_number(worst, "wait_ns") == 45 * MS);
    assert_string_equal(json_string_value(json_object_get(worst, "held_by")), "hog 89%, free 11%");
}

/* CPU 1 is idle at 25-28, which the recording tells only after its checkpoint at 30. */
static void idle_time_counts_though_its_cpu_is_late_for_a_checkpoint(void **state G_GNUC_UNUSED)
{
    /* The first and last chunks describe the host, which has idle times worked out afresh. */
    run(0, HOG, 1, 0, 0);
    script_checkpoint(&script, NULL);
    run(0, FREE, 1, 1, 0);
    run(0, HOG, 28, 0, 0);
    run(1, HOG, 25, 0, 0);
    run(2, HOG, 30, 0, 0);
    script_checkpoint(&script, NULL);
    run(0, HOG, 10, 0, 0);
    run(0, FREE, 5, 38, 0);
    run(1, IDLE_SERIAL, 3, 0, 0);
    run(1, HOG, 17, 0, 0);
    run(2, HOG, 15, 0, 0);
    script_checkpoint(&script, NULL);
    run(0, HOG, 1, 0, 0);
    script_checkpoint(&script, ENDED_AS_ASKED);

    json_auto_t *run =
        report_json(script.path, (struct report_request){.subject = SUBJECT_LATENCY});

    assert_true(row_number(report_row(run, "waits", "name", "free"), "idle_wait_ns") == 3 * MS);
}

static void a_starved_vcpu_is_the_worst_wait(void **state G_GNUC_UNUSED)
{
    run(0, FREE, 10, 1, 0);
    run(0, HOG, 90, 10, 0);
    run(1, IDLE_SERIAL, 100, 0, 0);
    g_array_index(script.usage.vcpus, struct vcpu_usage, 1).waits.unfinished_ns = 90 * MS;
    script_checkpoint(&script, ENDED_AS_ASKED);

    json_auto_t *run =
        report_json(script.path, (struct report_request){.subject = SUBJECT_LATENCY});
    json_t *worst = report_row(run, "worst_waits", "kind", "unfinished");

    assert_ptr_equal(worst, json_array_get(json_object_get(run, "worst_waits"), 0));
    assert_string_equal(json_string_value(json_object_get(worst, "held_by")), "hog 100%");
    assert_true(row_number(worst, "idle_wait_ns") == 90 * MS);
}

static void each_tag_has_its_misses_and_waits(void **state G_GNUC_UNUSED)
{
    write_crowded_host();

    json_auto_t *run = report_json(script.path, (struct report_request){.subject = SUBJECT_TAG});
    json_t *rows = json_object_get(run, "tags"), *seven = json_array_get(rows, 1);

    assert_int_equal(json_array_size(rows), 3);
    assert_true(row_number(seven, "tag") == 7 && row_number(seven, "llc-misses") == 35);
    assert_true(row_number(seven, "mpki") == 17.5 &&
                row_number(seven, "latency_max_ns") == 40 * MS);
}

static void each_slice_is_a_row(void **state G_GNUC_UNUSED)
{
    write_crowded_host();

    g_autofree char *csv = report_text(
        script.path, (struct report_request){SUBJECT_SLICE, FORMAT_CSV, .glob = "free,pinned"});

    assert_string_equal(strchr(csv, '\n') + 1,
                        "45000000,0,0,1,free,0,5000000,,,0,preempted,5,1000,40000000,7,0\n"
                        "50000000,0,0,2,pinned,0,5000000,,,0,preempted,5,1000,45000000,9,0\n");
}

static void the_page_stays_small_with_a_thousand_domains(void **state G_GNUC_UNUSED)
{
    for (unsigned chunk = 0; chunk < 20; chunk++) {
        for (uint32_t serial = 10; serial < 1010; serial++) {
            if (!chunk)
                script_domain(&script, serial, serial, show_integer(serial).text);
            run(serial % 3, serial, 1 + serial / 1009, 5, 0);
        }
        script_checkpoint(&script, chunk == 19 ? ENDED_AS_ASKED : NULL);
    }

    g_autofree char *page =
        report_text(script.path, (struct report_request){.format = FORMAT_HTML});

    assert_in_range(strlen(page), 20000, 400000);
    assert_non_null(strstr(page, "1009 has the most llc-misses"));
    assert_non_null(strstr(page, "Of 1000 domains"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(waits_are_set_against_idle_cpus_and_holders),
        TEST(idle_time_counts_though_its_cpu_is_late_for_a_checkpoint),
        TEST(a_starved_vcpu_is_the_worst_wait),
        TEST(each_tag_has_its_misses_and_waits),
        TEST(each_slice_is_a_row),
        TEST(the_page_stays_small_with_a_thousand_domains),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
