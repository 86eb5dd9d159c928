/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder leaves a valid file however it ends, on a fake hypervisor. */
#include <pty.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/file.h"
#include "commands/record/record.h"
#include "support/fake_hypervisor.h"
#include "support/script.h"

/* Last, since it redefines fail(). */
#include <cmocka.h>

static struct record_request request;
static char *folder, *path;
static unsigned flushes, last_flush;
static void (*at_last_flush)(void);

static void run_guest(enum fake_call call)
{
    if (call != FAKE_FLUSH)
        return;
    for (unsigned i = 0; i < 100; i++)
        fake_run(i % 2, 1, i % 2, 1000 + i * i, 7 + i * flushes, XEN_XCMISS_END_YIELDED);
    if (++flushes == last_flush)
        at_last_flush();
}

static int begin(void **state G_GNUC_UNUSED)
{
    folder = g_dir_make_tmp("xcmiss-XXXXXX", NULL);
    path = g_build_filename(folder, "run.xcm", NULL);
    request =
        (struct record_request){.path = path, .period_ns = 10 * NS_PER_MS, .max_size = UINT64_MAX};
    flushes = last_flush = 0;
    fake_boot(NULL);
    fake_create(1, "guest", 2);
    fake.before_call = run_guest;
    return 0;
}

static int end(void **state G_GNUC_UNUSED)
{
    unlink(path);
    rmdir(folder);
    g_free(path);
    g_free(folder);
    return 0;
}

/* Also checks that the slices add up to the totals. The caller frees the note. */
static char *check_file(void)
{
    json_auto_t *run = report_json(path, (struct report_request){.subject = SUBJECT_CPU});

    assert_non_null(run);

    json_t *guest = report_row(run, "domains", "name", "guest");
    json_t *notes = json_object_get(json_object_get(run, "recording"), "notes");

    assert_true(row_number(guest, "switches") >= 100);
    assert_int_equal(row_number(guest, "llc-misses"),
                     row_number(report_row(run, "cpus", "name", "(host)"), "llc-misses"));
    return g_strdup(json_string_value(json_array_get(notes, 0)));
}

static void assert_note(const char *words)
{
    g_autofree char *note = check_file();

    assert_non_null(note);
    assert_non_null(strstr(note, words));
}

static void interrupt(void)
{
    raise(SIGINT);
}

static void ctrl_c_ends_it_cleanly(void **state G_GNUC_UNUSED)
{
    last_flush = 5;
    at_last_flush = interrupt;
    assert_int_equal(record(&request), 0);
    assert_null(check_file());
    assert_int_equal(record(&request), -1);
    assert_non_null(strstr(failure_message(), "--force"));
    assert_null(check_file());
}

static void a_lost_lease_fails_and_keeps_the_file(void **state G_GNUC_UNUSED)
{
    last_flush = 12;
    at_last_flush = fake_expire;
    assert_int_equal(record(&request), -1);
    assert_non_null(strstr(failure_message(), "incomplete"));
    assert_note("the recorder failed");
}

static void it_stops_at_the_size_limit(void **state G_GNUC_UNUSED)
{
    struct stat status;

    request.max_size = 12000;
    assert_int_equal(record(&request), 0);
    assert_int_equal(stat(path, &status), 0);
    assert_in_range(status.st_size, request.max_size / 2, request.max_size);
    assert_note("--max-size");
}

static void a_failed_write_keeps_the_chunks_before(void **state G_GNUC_UNUSED)
{
    struct rlimit old;

    getrlimit(RLIMIT_FSIZE, &old);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){8000, old.rlim_max});

    int status = record(&request);

    setrlimit(RLIMIT_FSIZE, &old);
    assert_int_equal(status, -1);
    assert_non_null(strstr(failure_message(), "cannot write"));
    assert_note("cut off");
}

static void assert_old_file_stands_alone(void)
{
    g_autofree char *text = NULL;
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    assert_string_equal(text, "old");
    assert_non_null(g_dir_read_name(dir));
    assert_null(g_dir_read_name(dir));
}

static void force_replaces_only_once_recording_begins(void **state G_GNUC_UNUSED)
{
    assert_true(g_file_set_contents(path, "old", -1, NULL));
    request.output_flags = OUTPUT_REPLACE;
    request.command = (char *[]){"/nonexistent/command", NULL};
    assert_int_equal(record(&request), -1);
    assert_old_file_stands_alone();

    request.command = NULL;
    request.max_size = 100;
    assert_int_equal(record(&request), -1);
    assert_old_file_stands_alone();

    request.max_size = UINT64_MAX;
    last_flush = flushes + 5;
    at_last_flush = interrupt;
    assert_int_equal(record(&request), 0);
    assert_null(check_file());
}

static void a_command_gives_its_status_or_leaves_no_file(void **state G_GNUC_UNUSED)
{
    request.command = (char *[]){"/nonexistent/command", NULL};
    assert_int_equal(record(&request), -1);
    assert_int_equal(failure_status(), 127);
    assert_false(g_file_test(path, G_FILE_TEST_EXISTS));

    request.command = (char *[]){"sh", "-c", "exit 3", NULL};
    assert_int_equal(record(&request), 3);
    assert_null(check_file());
}

static void a_terminal_gets_a_progress_line(void **state G_GNUC_UNUSED)
{
    int screen, terminal, old_stderr = dup(STDERR_FILENO);
    g_autoptr(GString) shown = g_string_new(NULL);
    char bytes[256];
    ssize_t length;

    assert_int_equal(openpty(&screen, &terminal, NULL, NULL, NULL), 0);
    last_flush = 5;
    at_last_flush = interrupt;
    dup2(terminal, STDERR_FILENO);

    int status = record(&request);

    dup2(old_stderr, STDERR_FILENO);
    close(old_stderr);
    close(terminal);
    while ((length = read(screen, bytes, sizeof(bytes))) > 0)
        g_string_append_len(shown, bytes, length);
    close(screen);
    assert_int_equal(status, 0);
    assert_true(g_regex_match_simple("\rRecording: [0-9.]+ s, [1-9][0-9,]* records, 0 lost, [1-9]",
                                     shown->str, 0, 0));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(ctrl_c_ends_it_cleanly),
        TEST(a_lost_lease_fails_and_keeps_the_file),
        TEST(it_stops_at_the_size_limit),
        TEST(a_failed_write_keeps_the_chunks_before),
        TEST(force_replaces_only_once_recording_begins),
        TEST(a_command_gives_its_status_or_leaves_no_file),
        TEST(a_terminal_gets_a_progress_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
