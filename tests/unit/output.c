/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tables, metrics, runs, trace lines, Prometheus counters and output files. */
#include <glib/gstdio.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/file.h"
#include "commands/top/prometheus.h"
#include "model/run.h"
#include "render/switches.h"
#include "render/totals.h"

#include <cmocka.h>

#define USER XEN_XCMISS_SELECT_USR
#define BOTH (XEN_XCMISS_SELECT_USR | XEN_XCMISS_SELECT_OS)

static const struct event_set events = {2,
                                        {{"cache-misses", "llc-misses", {BOTH}, .counters = 0},
                                         {"instructions", "instructions", {BOTH}, .counters = 0}}};

static FILE *out;
static char *text;
static size_t size;
static GHashTable *domains;
static struct usage usage;

static int set_up(void **state G_GNUC_UNUSED)
{
    out = open_memstream(&text, &size);
    domains = domains_new();
    usage_init(&usage);
    usage.elapsed_ns = NS_PER_SECOND;
    return 0;
}

static int tear_down(void **state G_GNUC_UNUSED)
{
    fclose(out);
    g_free(text);
    g_hash_table_unref(domains);
    usage_free(&usage);
    return 0;
}

/* What was written since the last call. */
static const char *written(void)
{
    putc('\0', out);
    fflush(out);
    rewind(out);
    return text;
}

static void add_vcpu(uint32_t serial, uint16_t id, char *name, uint64_t misses)
{
    struct vcpu_usage vcpu = {serial, 0, .tally = {.cpu_ns = 5e8, .counts = {misses, 2000}}};

    if (serial != IDLE_SERIAL)
        domains_put(domains, &(struct domain){.serial = serial, .id = id, .name = name});
    g_array_append_val(usage.vcpus, vcpu);
}

static const char *table_with(const char *name, enum format format)
{
    g_autoptr(Table) table = table_new();

    table_column(table, "name", "NAME", ALIGN_LEFT);
    table_column(table, "hidden", NULL, ALIGN_RIGHT);
    table_column(table, "n", "N", ALIGN_RIGHT);
    table_text(table, name);
    table_real(table, NAN, 1);
    table_real(table, -1.25, 0);
    table_write(table, format, out);
    return written();
}

static void users_text_stays_text(void **state G_GNUC_UNUSED)
{
    assert_string_equal(table_with("数据库\033", FORMAT_TEXT), "NAME         N\n数据库\\x1b  -1\n");
    assert_string_equal(table_with("=1,\"2\"\n", FORMAT_CSV),
                        "name,hidden,n\n\"'=1,\"\"2\"\"\\x0a\",,-1.25\n");
    assert_string_equal(table_with("a|<b>*", FORMAT_MARKDOWN),
                        "| NAME | N |\n|:--|--:|\n| a\\|\\<b\\>\\* | -1 |\n");
    assert_non_null(strstr(table_with("[_%\\é数", FORMAT_LATEX),
                           "\n{[}\\_\\%\\textbackslash{}é{[U+6570]} & -1 \\\\\n"));
    assert_non_null(strstr(table_with("<script>&", FORMAT_HTML), "<td>&lt;script&gt;&amp;</td>"));
    assert_non_null(strstr(table_with("\033\xff", FORMAT_JSON),
                           "\"name\": \"\\u001B\\uFFFD\",\n    \"hidden\": null"));
}

static void metrics_never_mix_filters(void **state G_GNUC_UNUSED)
{
    struct event_set set = {3,
                            {{"llc-misses:u", "llc-misses", {USER}, .counters = 0},
                             {"instructions", "instructions", {BOTH}, .counters = 0},
                             {"cycles", "cycles", {BOTH}, .counters = 0},
                             {"instructions:u", "instructions", {USER}, .counters = 0}}};
    struct tally tally = {.counts = {10, 4000, 8000, 2000}};
    struct summary summary = {.usage = &usage};
    struct row row = {.tally = tally};

    metrics_init(&summary.metrics, &set);
    assert_true(isnan(summary_metric(&summary, METRIC_MPKI, &row)));
    set.count++;
    metrics_init(&summary.metrics, &set);
    assert_true(summary_metric(&summary, METRIC_MPKI, &row) == 5);
    assert_string_equal(metric_heading(&summary.metrics, METRIC_MPKI), "MPKI:u");
    assert_true(summary_metric(&summary, METRIC_IPC, &row) == 0.5);
    assert_true(isnan(summary_metric(&summary, METRIC_IPC, &summary.idle)));
}

static void a_further_metric_appears_last_and_only_if_measured(void **state G_GNUC_UNUSED)
{
    struct event_set set = events;
    struct summary summary;

    add_vcpu(1, 7, "web1", 30);
    for (int measured = 0; measured < 2; measured++) {
        if (measured)
            set.events[0].name = set.events[0].portable = "branch-misses";
        summary_init(&summary, &usage, &set, domains, NULL, BY_DOMAIN);

        g_autoptr(Table) table = totals_table(&summary, NULL);
        json_auto_t *run = run_json(&(struct run){.summary = &summary});
        double value = 0;

        json_unpack(run, "{s[{s{sF}}]}", "domains", "metrics", "branch_mpki", &value);
        assert_true(value == (measured ? 15 : 0));
        table_write(table, FORMAT_CSV, out);
        assert_non_null(
            strstr(written(), measured ? ",migrations,branch_mpki\n" : ",migrations\n"));
        summary_free(&summary);
    }
}

static void a_filtered_run_keeps_the_hosts_total(void **state G_GNUC_UNUSED)
{
    struct summary summary;
    int id, idle, total, total_ns;
    double share, mpki;

    add_vcpu(IDLE_SERIAL, 0, NULL, 10);
    add_vcpu(1, 7, "web1", 30);
    add_vcpu(2, 3, "db", 60);
    summary_init(&summary, &usage, &events, domains, "web*", BY_DOMAIN);

    json_auto_t *run = run_json(&(struct run){.summary = &summary});

    assert_int_equal(json_unpack(run, "{s[{si s{sFsFsn}}!] s{s{si}} s{s{si}si}}", "domains", "id",
                                 &id, "metrics", "miss_share_percent", &share, "mpki", &mpki, "ipc",
                                 "idle", "counts", "cache-misses", &idle, "total", "counts",
                                 "cache-misses", &total, "cpu_ns", &total_ns),
                     0);
    assert_int_equal(id, 7);
    assert_true(share == 30 && mpki == 15);
    assert_int_equal(idle, 10);
    assert_int_equal(total, 100);
    assert_int_equal(total_ns, NS_PER_SECOND);
    summary_free(&summary);
}

static void trace_merges_pieces_and_orders_cpus(void **state G_GNUC_UNUSED)
{
    const struct slice first[] = {
        {0, 10, 1, 0, 0, 3, XEN_XCMISS_END_RUNNING, XEN_XCMISS_PICK_BOOST, .counts = {1, 2},
         .wait_ns = 55, .woken = true},
        {10, 30, 1, 0, 0, XEN_XCMISS_NO_CPU, XEN_XCMISS_END_BLOCKED, XEN_XCMISS_PICK_BOOST,
         .counts = {3, 4}, .tag = 8},
    };
    const struct slice second = {5, 20, IDLE_SERIAL,     1, 1, XEN_XCMISS_NO_CPU,
                                 0, 0,  .counts = {5, 6}};
    struct switches *switches = switches_new(&events, domains, NULL, FORMAT_CSV, out);

    add_vcpu(1, 7, "web", 0);
    written();
    switches_add(switches, 0, 0, first, 2);
    switches_add(switches, 1, 9, &second, 1);
    switches_print(switches, 25);
    assert_string_equal(written(),
                        "5,1,9,,,,,,,,,,,,,\n20,1,0,,(idle),1,15,,,0,preempted,5,6,0,0,0\n");
    g_hash_table_remove_all(domains);
    assert_int_equal(switches_finish(switches), 9);
    assert_string_equal(written(), "30,0,0,7,web,0,30,boost,3,0,blocked,4,6,55,8,1\n");
    switches_free(switches);
}

static void counters_accumulate_and_no_series_repeats(void **state G_GNUC_UNUSED)
{
    struct prometheus prometheus;
    struct summary summary;

    add_vcpu(1, 7, "web", 30);
    add_vcpu(2, 7, "web", 4);
    prometheus_init(&prometheus);
    prometheus_add(&prometheus, &usage, domains);
    prometheus_add(&prometheus, &usage, domains);
    summary_init(&summary, &prometheus.usage, &events, domains, NULL, BY_DOMAIN);
    g_autoptr(Host) host = host_new();

    prometheus_write(&prometheus, &summary, host, out);
    assert_non_null(strstr(written(), "{domain=\"web\",id=\"7\",event=\"cache-misses\"} 8\n"));
    assert_null(strstr(text, " 60\n"));
    assert_non_null(strstr(text, "host_events_total{event=\"cache-misses\"} 68\n"));

    usage_reset(&usage);
    g_hash_table_remove(domains, GUINT_TO_POINTER(1));
    prometheus_add(&prometheus, &usage, domains);
    assert_int_equal(prometheus.usage.vcpus->len, 1);
    summary_free(&summary);
    prometheus_free(&prometheus);
}

static void assert_holds(const char *path, const char *expected)
{
    g_autofree char *contents = NULL;

    assert_true(g_file_get_contents(path, &contents, NULL, NULL));
    assert_string_equal(contents, expected);
}

static void a_file_is_replaced_whole_and_only_when_asked(void **state G_GNUC_UNUSED)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "run", NULL);
    struct output output;

    assert_int_equal(output_open(&output, path, 0), 0);
    g_autofree char *rescued = g_strdup(output.temporary);

    fputs("ours", output.stream);
    assert_true(g_file_set_contents(path, "theirs", -1, NULL));
    assert_int_equal(output_commit(&output), -1);
    assert_holds(rescued, "ours");
    assert_int_equal(output_open(&output, path, OUTPUT_STREAM), -1);

    assert_int_equal(output_open(&output, path, OUTPUT_REPLACE), 0);
    output_discard(&output);
    assert_int_equal(output_open(&output, path, OUTPUT_REPLACE), 0);
    fputs("new", output.stream);
    assert_int_equal(output_flush(&output), 0);
    assert_holds(path, "theirs");
    assert_int_equal(output_commit(&output), 0);
    assert_holds(path, "new");
    assert_int_equal(g_remove(path) | g_remove(rescued), 0);
    assert_int_equal(g_rmdir(folder), 0);
}

static void two_writers_never_share_a_file(void **state G_GNUC_UNUSED)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "out", NULL);
    g_autofree char *other = g_build_filename(folder, "other", NULL);
    struct output first, second;
    int status;

    assert_int_equal(output_open(&first, path, OUTPUT_STREAM), 0);
    fputs("kept", first.stream);
    output_flush(&first);
    if (!fork()) {
        bool refused = output_open(&second, path, OUTPUT_STREAM | OUTPUT_REPLACE) &&
                       output_open(&second, path, OUTPUT_REPLACE);
        bool named = strstr(failure_message(), show_integer(getppid()).text);
        bool free_name = !output_open(&second, other, 0);

        output_discard(&second);
        _exit(!(refused && named && free_name));
    }
    wait(&status);
    assert_int_equal(status, 0);
    assert_true(holds_data(path));
    output_discard(&first);
    g_unlink(path);
    g_rmdir(folder);
}

static void ctrl_c_leaves_no_half_written_file(void **state G_GNUC_UNUSED)
{
    g_autofree char *folder = g_dir_make_tmp("xcmiss-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "report.html", NULL);
    struct output output;
    int status;
    pid_t child = fork();

    if (!child) {
        signal(SIGINT, SIG_DFL);
        if (output_open(&output, path, 0) == 0)
            raise(SIGINT);
        _exit(1);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);
    assert_int_equal(g_rmdir(folder), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(users_text_stays_text),
        TEST(metrics_never_mix_filters),
        TEST(a_further_metric_appears_last_and_only_if_measured),
        TEST(a_filtered_run_keeps_the_hosts_total),
        TEST(trace_merges_pieces_and_orders_cpus),
        TEST(counters_accumulate_and_no_series_repeats),
        TEST(a_file_is_replaced_whole_and_only_when_asked),
        TEST(two_writers_never_share_a_file),
        TEST(ctrl_c_leaves_no_half_written_file),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
