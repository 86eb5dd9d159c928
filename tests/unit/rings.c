/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slices add up to the totals, or the loss is counted; on a fake hypervisor. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "session/monitor.h"
#include "support/fake_hypervisor.h"

#include <cmocka.h>

enum {
    RING = 64,
    DOMAINS = 4,
    CPUS = 8,
};

static struct monitor *monitor;
static struct usage usage;
static GRand *dice;
static struct {
    struct tally tallies[DOMAINS + 1]; /* By serial. */
    uint64_t lost, slices[CPUS];
    struct slice last, last_guest;
} got;

static int collect(void *context G_GNUC_UNUSED, unsigned cpu, uint64_t lost,
                   const struct slice *slices, size_t count)
{
    got.lost += lost;
    got.slices[cpu] += count;
    for (const struct slice *slice = slices; slice < slices + count; slice++) {
        struct tally *tally = &got.tallies[slice->serial];

        assert_true(slice->serial == IDLE_SERIAL ||
                    domains_find(monitor_domains(monitor), slice->serial));
        tally->cpu_ns += slice->end_ns - slice->start_ns;
        tally->switches += slice->end != XEN_XCMISS_END_RUNNING;
        for (unsigned i = 0; i < MAX_EVENTS; i++)
            tally->counts[i] += slice->counts[i];
        got.last = *slice;
        if (slice->serial != IDLE_SERIAL)
            got.last_guest = *slice;
    }
    return 0;
}

static void start(struct fake_config config)
{
    config.ring_records = config.ring_records ?: RING;
    fake_boot(&config);
    got = (typeof(got)){0};
    usage_init(&usage);
    for (unsigned id = 1; id < DOMAINS; id++)
        fake_create(id, "guest", 2);
}

static void open_monitor(void)
{
    monitor = monitor_open(NULL, collect, NULL);
    assert_non_null(monitor);
}

static void finish(void)
{
    monitor_close(monitor);
    usage_free(&usage);
    assert_int_equal(fake.mapped_rings, 0);
}

static void run(unsigned cpu, unsigned id, unsigned times)
{
    while (times--)
        fake_run(cpu, id, 0, 1000, 7, XEN_XCMISS_END_PREEMPTED);
}

static void assert_slices_add_up(const struct usage *sum)
{
    struct tally totals[DOMAINS + 1] = {0};

    for (guint i = 0; i < sum->vcpus->len; i++) {
        const struct vcpu_usage *vcpu = &g_array_index(sum->vcpus, struct vcpu_usage, i);

        tally_add(&totals[vcpu->serial], &vcpu->tally);
    }
    assert_int_equal(got.lost, 0);
    assert_memory_equal(totals, got.tallies, sizeof(totals));
}

static void switch_at_random(enum fake_call call G_GNUC_UNUSED)
{
    for (int left = g_rand_int_range(dice, 0, 4); left--;)
        fake_run(g_rand_int_range(dice, 0, 2), g_rand_int_range(dice, 1, DOMAINS),
                 g_rand_int_range(dice, 0, 2), g_rand_int_range(dice, 1, 9999),
                 g_rand_int_range(dice, 1, 9999), XEN_XCMISS_END_YIELDED);
}

/* The host switches between any two calls, and rings, versions and the records' numbers wrap. */
static void slices_add_up_on_a_busy_host(void **state G_GNUC_UNUSED)
{
    for (unsigned seed = 0; seed < 100; seed++) {
        struct usage sum;

        dice = g_rand_new_with_seed(seed);
        start((struct fake_config){.page_entries = 1 + seed % 4,
                                   .first_version = -(seed % 9),
                                   .first_seq = UINT32_MAX - seed,
                                   .flush_ns = seed % 2});
        fake.before_call = switch_at_random;
        open_monitor();
        usage_init(&sum);
        for (int left = 20; left--;) {
            assert_int_equal(monitor_read(monitor, &usage, !left), 0);
            usage_add(&sum, &usage);
        }
        assert_true(got.slices[0] > RING);
        assert_slices_add_up(&sum);
        usage_free(&sum);
        finish();
        g_rand_free(dice);
    }
}

static void an_overtaken_reader_counts_what_it_lost(void **state G_GNUC_UNUSED)
{
    for (unsigned switches = RING; switches < 4 * RING; switches++) {
        start((struct fake_config){0});
        open_monitor();
        assert_int_equal(monitor_wait(monitor, 0, -1), 0);
        run(0, 1, switches);
        assert_int_equal(monitor_read(monitor, &usage, false), 0);

        /* The flush takes a place, Xen may be filling one, and the oldest only gives the time. */
        assert_int_equal(got.tallies[1].switches, RING - 3);
        assert_int_equal(got.tallies[1].cpu_ns, (RING - 3) * 1000);
        assert_int_equal(got.lost, switches - (RING - 3));
        assert_int_equal(g_array_index(usage.vcpus, struct vcpu_usage, 2).tally.switches, switches);
        finish();
    }
}

static void a_cpu_and_a_domain_that_come_later_are_followed(void **state G_GNUC_UNUSED)
{
    start((struct fake_config){0});
    open_monitor();
    run(0, 1, 3);
    fake_online(5);
    fake_create(9, "brief", 1);
    run(5, 9, 10);
    fake_destroy(9);
    assert_int_equal(monitor_read(monitor, &usage, true), 0);
    assert_int_equal(got.tallies[DOMAINS].switches, 10);
    assert_int_equal(got.last.cpu, 5);
    assert_slices_add_up(&usage);
    finish();
}

static void a_slice_has_its_wait_and_counts_from_beyond_the_fourth_slot(void **state G_GNUC_UNUSED)
{
    start((struct fake_config){0});

    struct monitor *first = monitor_open("r0151,r0e08,r00c5", NULL, NULL);

    open_monitor();
    fake_wait(1, 0, 5000000123, true);
    run(0, 1, 1);
    assert_int_equal(monitor_wait(monitor, 0, -1), 0);
    assert_int_equal(got.last_guest.wait_ns, 5000000123);
    assert_true(got.last_guest.woken);
    for (unsigned event = 0; event < 4; event++)
        assert_int_equal(got.last_guest.counts[event], (4 + event) * 7);
    monitor_close(first);
    finish();
}

static void *switch_fast(void *done)
{
    run(0, 1, 300000);
    g_atomic_int_set((int *)done, 1);
    return NULL;
}

static void a_record_is_whole_or_lost_while_xen_writes(void **state G_GNUC_UNUSED)
{
    int done = 0;

    start((struct fake_config){.ring_records = 8});
    open_monitor();
    assert_int_equal(monitor_wait(monitor, 0, -1), 0);

    GThread *writer = g_thread_new("xen", switch_fast, &done);

    while (!g_atomic_int_get(&done))
        assert_int_equal(monitor_wait(monitor, 0, -1), 0);
    g_thread_join(writer);
    assert_int_equal(monitor_read(monitor, &usage, true), 0);
    assert_int_equal(got.tallies[1].switches + got.lost, 300000);
    assert_int_equal(got.tallies[1].cpu_ns, got.tallies[1].switches * 1000);
    assert_int_equal(got.tallies[1].counts[3], got.tallies[1].switches * 4 * 7);
    finish();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_add_up_on_a_busy_host),
        cmocka_unit_test(an_overtaken_reader_counts_what_it_lost),
        cmocka_unit_test(a_cpu_and_a_domain_that_come_later_are_followed),
        cmocka_unit_test(a_slice_has_its_wait_and_counts_from_beyond_the_fourth_slot),
        cmocka_unit_test(a_record_is_whole_or_lost_while_xen_writes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
