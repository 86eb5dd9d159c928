/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The choice of counters for a profile, and its file as Linux's own perf reads it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "commands/profile/perf_file.h"
#include "events/counters.h"
#include "support/cpus.h"
#include "support/scratch.h"

#define LINUX_TEXT UINT64_C(0xffffffff81000000)
#define XEN_TEXT UINT64_C(0xffff82d040200000)

enum {
    XEN = XEN_XCMISS_MODE_XEN,
    KERNEL = XEN_XCMISS_MODE_GUEST_KERNEL,
    USER = XEN_XCMISS_MODE_GUEST_USER,
};

/* The counters, the period and what is counted, or else the refusal. */
static const char *planned(struct xen_xcmiss_info pmu, const char *event)
{
    struct sampling_plan plan;

    pmu.flags ^= XEN_XCMISS_INFO_SAMPLING;
    if (plan_sampling(&plan, event, 0, &pmu) < 0)
        return failure_message();

    g_autofree char *text =
        g_strdup_printf("%s %lu %s", counters_text(plan.counters), plan.period, plan.counted);

    return g_intern_string(text);
}

static struct xen_xcmiss_info counting(struct xen_xcmiss_info pmu, const char *list)
{
    struct event_set set;

    assert_int_equal(events_resolve(list, &pmu, &set), 0);
    pmu.nr_events = events_place(&set, &pmu, pmu.events);
    pmu.flags |= XEN_XCMISS_INFO_COUNTING;
    return pmu;
}

static void alone_it_counts_what_fits_of_the_defaults_and_its_event(void **state G_GNUC_UNUSED)
{
    assert_string_equal(planned(intel_cpu(0x55, 4), "llc-misses"),
                        "0 20011 llc-misses,instructions,cycles,llc-references");
    assert_string_equal(planned(intel_cpu(0x55, 4), "r01c0"),
                        "1 2000003 llc-misses,instructions,cycles,llc-references");
    assert_string_equal(planned(amd_cpu(0x19, 1), "l2-misses"),
                        "0-2 100003 llc-misses,instructions");
    assert_string_equal(planned(amd_cpu(0x19, 1), "llc-misses"),
                        "0-1 20011 llc-misses,instructions,cycles");
    assert_string_equal(
        planned(amd_cpu(0x1a, 2), "cpu/event=0x43,umask=8,name=near/"),
        "0 20011 llc-misses,instructions,cycles,llc-references,cpu/event=0x43,umask=8,name=near/");
    assert_string_equal(planned(intel_cpu(0x55, 2), "cycles"),
                        "0 2000003 llc-misses,instructions,cycles");
}

static void beside_a_session_it_takes_a_counter_that_is_left(void **state G_GNUC_UNUSED)
{
    struct xen_xcmiss_info pmu = counting(intel_cpu(0x55, 4), "r412e,r4f2e,r00c5");

    assert_string_equal(planned(pmu, "cycles"),
                        "0 2000003 llc-misses,instructions,cycles,llc-references");
    assert_string_equal(planned(counting(amd_cpu(0x19, 1), "r1,r2,r4,r5"), "llc-misses"),
                        "0-1 20011 r0001,r0002,r0004,r0005");
    assert_contains(planned(counting(amd_cpu(0x19, 1), "r1,r2,r4,r5,r6"), "llc-misses"),
                    "takes 2 general");
    assert_contains(planned(pmu, "r01c0"), "no counter is left");
}

static void each_obstacle_has_its_cure(void **state G_GNUC_UNUSED)
{
    struct xen_xcmiss_info pmu = intel_cpu(0x55, 4);

    assert_contains(planned(pmu, "cycles,instructions"), "one event");
    assert_contains(planned(pmu, "cycles:pp"), "no precise samples");
    pmu.flags = XEN_XCMISS_INFO_WATCHDOG;
    assert_contains(planned(pmu, "cycles"), "boot Xen without 'watchdog'");
    pmu.flags = XEN_XCMISS_INFO_SAMPLING;
    assert_contains(planned(pmu, "cycles"), "CONFIG_XCMISS_SAMPLING=y");
}

/* Interned, with runs of spaces squeezed. */
static const char *shell(const char *command)
{
    /* perf would read a pipe in place of its file, and make -j gives its jobs one. */
    g_autofree char *line =
        g_strdup_printf("{ %s; } </dev/null >raw 2>&1 && tr -s ' ' <raw >out", command);

    if (system(line)) /* NOLINT(cert-env33-c) */
        g_error("%s failed: %s", command, scratch_read("raw"));
    return scratch_read("out");
}

#define PERF "perf --buildid-dir cache "
#define REPORT PERF "report --stdio --sort comm,dso,sym"

/* An executable whose functions NAME_a and NAME_b take a page each from that address on. */
static void link_kernel(const char *name, uint64_t address)
{
    g_autofree char *command =
        g_strdup_printf("as -o k.o k.s && ld --build-id -e 0 -Ttext=%#lx -o %s k.o", address, name);

    scratch_write("k.s",
                  ".irp f,a,b\n.type %1$s_\\f,@function\n%1$s_\\f: .fill 4096\n"
                  ".size %1$s_\\f,4096\n.endr\n.data\n.fill 64\n",
                  name);
    shell(command);
}

static const struct sampling_plan plan = {
    .event = {.name = "llc-misses", .select = {0x3412e}},
    .period = 1000,
};

static GPtrArray *load(const char *arguments)
{
    g_auto(GStrv) words = g_strsplit(arguments, " ", -1);

    return symbols_load(&(GPtrArray){(void **)words, g_strv_length(words)});
}

static void add(struct perf_file *file, uint32_t serial, const char *name, unsigned mode,
                uint64_t ip)
{
    struct domain domain = {.serial = serial, .id = serial, .name = (char *)name};
    struct xen_xcmiss_sample sample = {
        .time = 1000, .ip = ip, .serial = serial, .vcpu = 3, .cpu = 1, .mode = mode};

    assert_int_equal(perf_file_add(file, &sample, name ? &domain : NULL), 0);
}

static void each_mode_of_each_domain_has_its_own_symbols(void **state G_GNUC_UNUSED)
{
    link_kernel("linux", LINUX_TEXT);
    link_kernel("xen", XEN_TEXT);

    g_autoptr(GPtrArray) symbols = load("web*=linux moved=linux@ffffffff9a000000 xen=xen");
    struct perf_file *file = perf_file_open("perf.data", false, &plan, symbols);

    add(file, 1, "web1", KERNEL, LINUX_TEXT + 4095);
    add(file, 1, "web1", KERNEL, LINUX_TEXT + 4096);
    add(file, 1, "web1", XEN, XEN_TEXT);
    add(file, 2, "web2", USER, LINUX_TEXT);
    add(file, 2, "web2", XEN, LINUX_TEXT);
    add(file, 2, "web2", KERNEL, XEN_TEXT);
    add(file, 3, "xen", KERNEL, XEN_TEXT);
    add(file, 4, "db", KERNEL, LINUX_TEXT);
    add(file, 5, "moved", KERNEL, 0xffffffff9a001000);
    add(file, 0, NULL, XEN, XEN_TEXT + 4096);
    assert_int_equal(perf_file_close(file, 7, &(struct host){0}), 0);

    assert_string_equal(
        shell(REPORT " >report 2>err && grep '^ .*%' report | LC_ALL=C sort | sed 's/ *$//'"),
        " 10.00% (idle) xen [.] xen_b\n"
        " 10.00% db [guest-kernel] [.] 0xffffffff81000000\n"
        " 10.00% moved linux [.] linux_b\n"
        " 10.00% web1 linux [.] linux_a\n"
        " 10.00% web1 linux [.] linux_b\n"
        " 10.00% web1 xen [.] xen_a\n"
        " 10.00% web2 [guest-kernel] [.] 0xffff82d040200000\n"
        " 10.00% web2 [guest-user] [.] 0xffffffff81000000\n"
        " 10.00% web2 [xen] [.] 0xffffffff81000000\n"
        " 10.00% xen [guest-kernel] [.] 0xffff82d040200000\n");
    assert_contains(scratch_read("report"), "Samples: 10  of event 'llc-misses'");
    assert_contains(scratch_read("report"), "Event count (approx.): 10000\n");
    assert_contains(scratch_read("report"), "Total Lost Samples: 7\n");
    assert_null(strstr(scratch_read("err"), "restricted"));
    assert_contains(shell(PERF "script -F comm,tid,cpu"), "web1 10003 [001]");

    /* A file that has been rebuilt gives no names, in place of wrong ones. */
    link_kernel("other", XEN_TEXT);
    assert_null(strstr(shell("mv other xen && " REPORT), "other_a"));
}

static void any_name_is_a_command(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) symbols = load("");
    g_autofree char *endless = g_strnfill(100000, 'x');
    struct perf_file *file = perf_file_open("perf.data", false, &plan, symbols);

    add(file, 1, "a name well beyond sixteen bytes", USER, 1);
    add(file, 2, "\033[2J%s\n'é", USER, 1);
    add(file, 3, endless, USER, 1);
    assert_int_equal(perf_file_close(file, 0, &(struct host){0}), 0);

    const char *report = shell(REPORT);

    assert_contains(report, "a name well beyond sixteen bytes");
    assert_contains(report, "\\x1b[2J%s\\x0a'é");
    assert_contains(report, "xxxxxxxxxxxxxxxxxxxx");
}

static void the_file_is_private_and_readable_after_each_checkpoint(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) symbols = load("");
    struct perf_file *file = perf_file_open("perf.data", false, &plan, symbols);
    struct rlimit old;

    assert_int_equal(perf_file_checkpoint(file), 0);
    assert_contains(shell(REPORT), "no samples");
    assert_string_equal(shell("stat -c %a perf.data"), "600\n");
    add(file, 1, "early", USER, 1);
    assert_int_equal(perf_file_checkpoint(file), 0);

    /* As if the disk filled up. */
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &old);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5000, old.rlim_max});
    for (int i = 0; i < 1000; i++)
        add(file, 2, "late", USER, 1);

    int result = perf_file_close(file, 0, &(struct host){0});

    setrlimit(RLIMIT_FSIZE, &old);
    assert_int_equal(result, -1);
    assert_contains(shell(REPORT), "100.00% early");
}

static void only_the_running_xen_is_taken(void **state G_GNUC_UNUSED)
{
    link_kernel("xen", XEN_TEXT);

    g_autoptr(GPtrArray) symbols = load("xen=xen");
    const char *id = shell("readelf -n xen | awk '/Build ID/ { printf $3 }'");

    assert_int_equal(symbols_check_xen(symbols, id), 0);
    assert_int_equal(symbols_check_xen(symbols, "0123"), -1);
    assert_contains(failure_message(), id);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(alone_it_counts_what_fits_of_the_defaults_and_its_event),
        cmocka_unit_test(beside_a_session_it_takes_a_counter_that_is_left),
        cmocka_unit_test(each_obstacle_has_its_cure),
        TEST(each_mode_of_each_domain_has_its_own_symbols),
        TEST(any_name_is_a_command),
        TEST(the_file_is_private_and_readable_after_each_checkpoint),
        TEST(only_the_running_xen_is_taken),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
