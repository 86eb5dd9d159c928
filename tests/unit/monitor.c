/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The monitor's totals, waits, names and sharing, on a fake hypervisor. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "base/fail.h"
#include "session/monitor.h"
#include "support/fake_hypervisor.h"

/* Last, since it redefines fail(). */
#include <cmocka.h>

static struct monitor *monitor;
static struct usage usage;

static void run(unsigned id, unsigned vcpu, uint64_t count)
{
    fake_run(0, id, vcpu, 1000, count, XEN_XCMISS_END_BLOCKED);
}

static void open_monitor(const char *events)
{
    monitor = monitor_open(events, NULL, NULL);
    assert_non_null(monitor);
}

/* The first wait learns of new domains, and the second of their names. */
static void catch_up(void)
{
    assert_int_equal(monitor_wait(monitor, 0, -1), 0);
    assert_int_equal(monitor_wait(monitor, 0, -1), 0);
}

static void read_usage(void)
{
    assert_int_equal(monitor_read(monitor, &usage, false), 0);
}

/* The domain's first event, or -1 if the usage lacks the domain. */
static int64_t count_of(uint32_t serial)
{
    int64_t sum = -1;

    for (guint i = 0; i < usage.vcpus->len; i++) {
        const struct vcpu_usage *vcpu = &g_array_index(usage.vcpus, struct vcpu_usage, i);

        if (vcpu->serial == serial)
            sum = MAX(sum, 0) + vcpu->tally.counts[0];
    }
    return sum;
}

static const char *name_of(uint32_t serial)
{
    return domains_find(monitor_domains(monitor), serial)->name;
}

static int set_up(void **state G_GNUC_UNUSED)
{
    fake_boot(&(struct fake_config){.page_entries = 3, .death_log = 8});
    usage_init(&usage);
    return 0;
}

static int tear_down(void **state G_GNUC_UNUSED)
{
    g_clear_pointer(&monitor, monitor_close);
    usage_free(&usage);
    return 0;
}

static void each_read_has_only_its_own_interval(void **state G_GNUC_UNUSED)
{
    uint32_t web = fake_create(1, "web", 5), db = fake_create(2, "db", 4);
    struct monitor *earlier = monitor_open(NULL, NULL, NULL);

    run(1, 0, 999);
    open_monitor(NULL);
    monitor_close(earlier);
    run(1, 0, 10);
    run(1, 4, 20);
    run(2, 3, 7);
    read_usage();
    assert_int_equal(count_of(web), 30);
    assert_int_equal(count_of(db), 7);
    assert_int_equal(usage.elapsed_ns, 3000);
    assert_int_equal(usage.vcpus->len, 2 + 5 + 4);
    run(2, 0, 1);
    read_usage();
    assert_int_equal(count_of(web), 0);
    assert_int_equal(count_of(db), 1);
}

static void a_reused_id_is_a_new_domain(void **state G_GNUC_UNUSED)
{
    open_monitor(NULL);

    uint32_t first = fake_create(5, "first", 1);

    catch_up();
    run(5, 0, 11);
    fake_destroy(5);

    uint32_t second = fake_create(5, "second", 2);

    run(5, 1, 22);
    catch_up();
    read_usage();
    assert_int_equal(count_of(first), 11);
    assert_int_equal(count_of(second), 22);
    assert_string_equal(name_of(first), "first");
    assert_string_equal(name_of(second), "second");

    read_usage();
    assert_int_equal(count_of(first), -1);
    fake_rename(5, "renamed");
    catch_up();
    assert_string_equal(name_of(second), "renamed");
}

static void a_domain_never_takes_its_successors_name(void **state G_GNUC_UNUSED)
{
    open_monitor(NULL);

    uint32_t unseen = fake_create(5, "unseen", 1), nameless = fake_create(6, NULL, 1);

    run(5, 0, 3);
    fake_destroy(5);
    fake_create(5, "successor", 1);
    read_usage();
    assert_int_equal(count_of(unseen), 3);
    assert_string_equal(name_of(unseen), "Domain-5");
    assert_string_equal(name_of(nameless), "Domain-6");
}

static void die_between_pages(enum fake_call call)
{
    if (call != FAKE_FURTHER_TOTALS)
        return;
    fake.before_call = NULL;
    run(1, 0, 100);
    run(1, 4, 1000);
    fake_destroy(1);
}

static void a_death_in_the_middle_of_a_read_counts_once(void **state G_GNUC_UNUSED)
{
    uint32_t serial = fake_create(1, "web", 5);

    open_monitor(NULL);
    run(1, 0, 1);
    fake_run(1, FAKE_IDLE, 1, 5000, 0, XEN_XCMISS_END_PREEMPTED);
    fake.before_call = die_between_pages;
    read_usage();
    assert_int_equal(count_of(serial), 1101);
    read_usage();
    assert_int_equal(count_of(serial), -1);
}

static void a_death_before_the_baseline_does_not_count(void **state G_GNUC_UNUSED)
{
    uint32_t serial = fake_create(1, "web", 5);

    fake.before_call = die_between_pages;
    open_monitor(NULL);
    read_usage();
    assert_int_equal(count_of(serial), -1);
}

static void the_dead_are_forgotten(void **state G_GNUC_UNUSED)
{
    open_monitor(NULL);
    for (unsigned i = 0; i < 200; i++) {
        uint32_t serial = fake_create(1 + i % 7, "brief", 2);

        catch_up();
        run(1 + i % 7, 1, i);
        fake_destroy(1 + i % 7);
        read_usage();
        assert_int_equal(count_of(serial), i);
        assert_string_equal(name_of(serial), "brief");
    }
    read_usage();
    assert_int_equal(g_hash_table_size(monitor_domains(monitor)), 0);
    assert_int_equal(fake.followed_names, 0);
}

static void an_overrun_log_of_deaths_is_an_error(void **state G_GNUC_UNUSED)
{
    open_monitor(NULL);
    fake_create(1, "large", 9);
    fake_destroy(1);
    assert_int_equal(monitor_read(monitor, &usage, true), -1);
    assert_non_null(strstr(failure_message(), "counts are missing"));
    assert_true(monitor_lapsed(monitor));
}

static void a_lapsed_lease_is_an_error(void **state G_GNUC_UNUSED)
{
    open_monitor(NULL);
    fake_expire();
    assert_int_equal(monitor_read(monitor, &usage, true), -1);
    assert_non_null(strstr(failure_message(), "suspended"));
    assert_true(monitor_lapsed(monitor));
}

static void readers_share_counters_event_by_event(void **state G_GNUC_UNUSED)
{
    uint32_t serial = fake_create(1, "web", 1);

    open_monitor("llc-misses");
    run(1, 0, 5);

    struct monitor *other = monitor_open("branch-misses,llc-misses", NULL, NULL);

    assert_int_equal(fake.info.nr_events, 2);
    run(1, 0, 100);
    read_usage();
    assert_int_equal(count_of(serial), 105);
    assert_int_equal(monitor_read(other, &usage, true), 0);
    assert_int_equal(count_of(serial), 2 * 100);
    monitor_close(other);
}

static void a_refusal_names_the_process_that_has_the_counters(void **state G_GNUC_UNUSED)
{
    g_autofree char *process = g_strdup_printf("process %d (", getpid());

    fake.info.counters = 3;
    open_monitor("llc-misses,llc-references");
    assert_null(monitor_open("branch-misses", NULL, NULL));
    assert_non_null(strstr(failure_message(), process));
    assert_non_null(strstr(failure_message(), "counts llc-misses,llc-references"));

    assert_null(monitor_open("branch-misses,cycles,instructions", NULL, NULL));
    assert_non_null(strstr(failure_message(), "too many events"));
}

static const struct vcpu_usage *first_guest(void)
{
    return &g_array_index(usage.vcpus, struct vcpu_usage, 2);
}

static void assert_waits(enum wait_kind kind, uint64_t count, uint64_t sum_ns)
{
    struct histogram histogram = {0};

    histogram_add_waits(&histogram, &first_guest()->waits, usage.buckets, kind);
    assert_int_equal(histogram.count, count);
    assert_int_equal(histogram.sum_ns, sum_ns);
}

static void wait_and_run(uint64_t ns, bool woken)
{
    fake_wait(1, 0, ns, woken);
    run(1, 0, 1);
}

static void each_read_has_its_own_waits_and_their_maximum(void **state G_GNUC_UNUSED)
{
    fake_create(1, "web", 1);
    wait_and_run(777, false);
    open_monitor(NULL);
    wait_and_run(30000000, false);
    wait_and_run(2000, true);
    wait_and_run(5000, true);
    read_usage();
    assert_waits(ALL_WAITS, 3, 30007000);
    assert_waits(WAKEUP_WAITS, 2, 7000);
    assert_int_equal(first_guest()->waits.max_ns[ALL_WAITS], 30000000);
    assert_int_equal(first_guest()->waits.max_ns[WAKEUP_WAITS], 5000);

    wait_and_run(1000000, false);
    wait_and_run(1000000, false);
    fake_wait(1, 0, 4321, true);
    read_usage();
    assert_waits(ALL_WAITS, 2, 2000000);
    assert_in_range(first_guest()->waits.max_ns[ALL_WAITS], 1000000, 1062500);
    assert_int_equal(first_guest()->waits.max_ns[WAKEUP_WAITS], 0);
    assert_int_equal(first_guest()->waits.unfinished_ns, 4321);

    run(1, 0, 1);
    fake_destroy(1);
    read_usage();
    assert_waits(WAKEUP_WAITS, 1, 4321);
}

static void run_after_the_flush(enum fake_call call)
{
    if (call != FAKE_FIRST_TOTALS)
        return;
    fake.before_call = NULL;
    run(1, 0, 1);
}

static void no_vcpu_runs_for_longer_than_the_interval(void **state G_GNUC_UNUSED)
{
    fake_create(1, "web", 1);
    open_monitor(NULL);
    run(1, 0, 1);
    fake.before_call = run_after_the_flush;
    read_usage();

    uint64_t cpu_ns = first_guest()->tally.cpu_ns;

    assert_int_equal(cpu_ns, usage.elapsed_ns);
    fake.before_call = run_after_the_flush;
    assert_int_equal(monitor_read(monitor, &usage, true), 0);
    assert_int_equal(first_guest()->tally.cpu_ns, usage.elapsed_ns);
    assert_int_equal(cpu_ns + first_guest()->tally.cpu_ns, 3000);
}

static void lose_the_cpu_after_the_flush(enum fake_call call)
{
    if (call != FAKE_FIRST_TOTALS)
        return;
    fake.before_call = NULL;
    fake_run(0, 1, 0, 30000000, 5, XEN_XCMISS_END_PREEMPTED);
}

static void a_read_that_was_held_up_is_repeated(void **state G_GNUC_UNUSED)
{
    uint32_t serial = fake_create(1, "web", 1);

    open_monitor(NULL);
    fake.before_call = lose_the_cpu_after_the_flush;
    read_usage();
    assert_int_equal(count_of(serial), 5);
    assert_int_equal(usage.elapsed_ns, 30000000);
}

static void counting_goes_on_without_names(void **state G_GNUC_UNUSED)
{
    uint32_t serial = fake_create(1, "web", 1);

    fake.xenstore_hangs = true;
    open_monitor(NULL);
    run(1, 0, 9);
    read_usage();
    assert_int_equal(count_of(serial), 9);
    assert_string_equal(name_of(serial), "Domain-1");

    fake.xenstore_hangs = false;
    catch_up();
    assert_string_equal(name_of(serial), "web");
}

static uint64_t taken_counters;

static void take_counters_at_join(enum fake_call call)
{
    if (call == FAKE_JOIN)
        fake.info.firmware = taken_counters;
}

static void events_move_off_counters_that_firmware_has_just_taken(void **state G_GNUC_UNUSED)
{
    taken_counters = fake.info.counters & ~UINT64_C(1);
    fake.before_call = take_counters_at_join;
    assert_null(monitor_open("llc-misses,llc-references", NULL, NULL));
    assert_non_null(strstr(failure_message(), "firmware or microcode has counter 1-"));

    fake.info.firmware = 0;
    open_monitor("llc-misses");
    assert_int_equal(fake.info.events[0].counter, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_read_has_only_its_own_interval),
        TEST(a_reused_id_is_a_new_domain),
        TEST(a_domain_never_takes_its_successors_name),
        TEST(a_death_in_the_middle_of_a_read_counts_once),
        TEST(a_death_before_the_baseline_does_not_count),
        TEST(the_dead_are_forgotten),
        TEST(an_overrun_log_of_deaths_is_an_error),
        TEST(a_lapsed_lease_is_an_error),
        TEST(readers_share_counters_event_by_event),
        TEST(a_refusal_names_the_process_that_has_the_counters),
        TEST(each_read_has_its_own_waits_and_their_maximum),
        TEST(no_vcpu_runs_for_longer_than_the_interval),
        TEST(a_read_that_was_held_up_is_repeated),
        TEST(counting_goes_on_without_names),
        TEST(events_move_off_counters_that_firmware_has_just_taken),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
