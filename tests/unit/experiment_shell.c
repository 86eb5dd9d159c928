/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Commands end with all that they started, however they or we come to an end. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/process.h"
#include "commands/ab/shell.h"
#include "support/scratch.h"

static struct shell shell;

static void await_end(const struct job *job)
{
    while (!job->ended)
        shell_poll(&shell, G_MAXINT64);
}

/* The process id that the job prints first. */
static GPid await_pid(const struct job *job)
{
    while (!g_str_has_suffix(job->output->str, "\n"))
        shell_poll(&shell, G_MAXINT64);
    return strtol(job->output->str, NULL, 10);
}

static void output_and_status_arrive(void **state G_GNUC_UNUSED)
{
    struct job *job = job_start(&shell, "cat; pwd; echo two >&2; exit 3", "/usr");

    await_end(job);
    job_stop(&shell, job);
    assert_string_equal(job->output->str, "/usr\ntwo\n");
    assert_int_equal(process_check(job->wait_status), -1);
    assert_string_equal(failure_message(), "exited with status 3");
    job_free(&shell, job);
    assert_null(job_start(&shell, "true", "/no/such/folder"));
}

static void a_flood_keeps_its_end(void **state G_GNUC_UNUSED)
{
    struct job *job = job_start(&shell, "head -c 40000000 /dev/zero; echo last", ".");

    await_end(job);
    job_stop(&shell, job);
    assert_in_range(job->output->len, 4 << 20, 8 << 20);
    assert_string_equal(job->output->str + job->output->len - 5, "last\n");
    job_free(&shell, job);
}

static void what_a_command_leaves_ends_with_it(void **state G_GNUC_UNUSED)
{
    struct job *job = job_start(&shell, "trap '' TERM; sleep 1000 & echo $!", ".");
    GPid left = await_pid(job);

    await_end(job);
    assert_int_equal(kill(left, 0), 0);
    job_free(&shell, job);
    assert_int_equal(kill(left, 0), -1);
}

static void commands_end_when_we_are_killed(void **state G_GNUC_UNUSED)
{
    GPid victim = fork();
    int status;

    if (!victim) {
        shell_open(&shell);
        scratch_write("pid", "%d", await_pid(job_start(&shell, "sleep 1000 & echo $!; wait", ".")));
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(victim, &status, 0), victim);
    assert_true(WIFSIGNALED(status));
    victim = strtol(scratch_read("pid"), NULL, 10);
    assert_true(victim > 0);
    while (!kill(victim, 0))
        shell_poll(&shell, g_get_monotonic_time() + 10000);
}

static void a_burst_of_signals_is_one_interruption(void **state G_GNUC_UNUSED)
{
    assert_int_equal(shell.interruptions, 0);
    raise(SIGINT);
    raise(SIGTERM);
    shell_poll(&shell, G_MAXINT64);
    assert_int_equal(shell.interruptions, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_and_status_arrive),
        cmocka_unit_test(a_flood_keeps_its_end),
        cmocka_unit_test(what_a_command_leaves_ends_with_it),
        cmocka_unit_test(commands_end_when_we_are_killed),
        cmocka_unit_test(a_burst_of_signals_is_one_interruption),
    };
    int failures;

    alarm(120);
    failures = shell_open(&shell) ?: cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
    shell_close(&shell);
    return failures;
}
