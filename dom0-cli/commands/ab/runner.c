/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/runner.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

enum {
    SHOWN_COMMAND = 100,
    SHOWN_LINES = 20,
    SHOWN_BYTES = 4000,
};

int runner_open(struct runner *runner)
{
    *runner = (struct runner){.host_lock = -1,
                              .program = realpath("/proc/self/exe", NULL),
                              .undo = json_array(),
                              .running_guests = json_object(),
                              .transcript = g_string_new(NULL)};
    return shell_open(&runner->shell);
}

int runner_close(struct runner *runner, int status)
{
    if (status < 0)
        folder_log(&runner->folder, failure_message());
    reservation_release(&runner->reservation);
    json_decref(runner->undo);
    json_decref(runner->running_guests);
    g_clear_pointer(&runner->plan, g_array_unref);
    g_clear_pointer(&runner->hypervisor, hypervisor_close);
    g_clear_pointer(&runner->experiment, experiment_free);
    if (runner->host_lock >= 0)
        close(runner->host_lock);
    shell_close(&runner->shell);
    folder_close(&runner->folder);
    g_string_free(runner->transcript, true);
    free(runner->program);
    return status;
}

int runner_claim_host(struct runner *runner, const char *host_files)
{
    g_autofree char *lock_path = g_strconcat(host_files, ".lock", NULL);

    runner->undo_path = text_keep(g_strconcat(host_files, ".undo", NULL));
    runner->hypervisor = hypervisor_open(NULL);
    if (!runner->hypervisor)
        return -1;
    runner->host_lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (runner->host_lock < 0)
        return fail_on_file("lock", lock_path);
    if (!flock(runner->host_lock, LOCK_EX | LOCK_NB))
        return 0;
    close(runner->host_lock);
    runner->host_lock = -1;
    return fail("another 'xcmiss ab' is at work on this host: wait for it, or stop it");
}

const char *boot_id(void)
{
    static char *id;

    if (!id)
        g_file_get_contents("/proc/sys/kernel/random/boot_id", &id, NULL, NULL);
    return id ? g_strchomp(id) : "";
}

void runner_set_variable(struct runner *runner, const char *name, const char *value)
{
    char ***all = &runner->shell.environment;

    *all = value ? g_environ_setenv(*all, name, value, true) : g_environ_unsetenv(*all, name);
}

int runner_check_interrupt(struct runner *runner)
{
    shell_poll(&runner->shell, 0);
    return runner->shell.interruptions ? fail("interrupted: repeat the same command to resume") : 0;
}

char *runner_collect(struct runner *runner, struct job *job)
{
    char *output;

    job_stop(&runner->shell, job);
    output = g_utf8_make_valid(job->output->str, job->output->len);
    g_string_append_printf(runner->transcript, "$ %s\n%s%s", job->command, output,
                           !*output || g_str_has_suffix(output, "\n") ? "" : "\n");
    return output;
}

int runner_fail_job(struct runner *runner, const struct section *section, const struct job *job)
{
    size_t size = MIN(job->output->len, SHOWN_BYTES);
    g_autofree char *end = g_utf8_make_valid(job->output->str + job->output->len - size, size);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(end), "\n", -1);
    glong first_line = g_utf8_strlen(job->command, strcspn(job->command, "\n"));
    g_autofree char *command = g_utf8_substring(job->command, 0, MIN(first_line, SHOWN_COMMAND));
    unsigned count = g_strv_length(lines);

    for (unsigned i = count - MIN(count, SHOWN_LINES); i < count; i++)
        folder_say(&runner->folder, "  | %s", g_strchomp(lines[i]));
    fail("%s '%s%s' %s", section->title, command, strcmp(command, job->command) ? "..." : "",
         failure_message());
    return RUN_FAILED;
}

int runner_command(struct runner *runner, const struct section *section, const char *command,
                   const char *directory, unsigned tolerated)
{
    struct shell *shell = &runner->shell;
    gint64 deadline = g_get_monotonic_time() + section->timeout_ns / NS_PER_US;
    struct job *job = job_start(shell, command, directory);
    bool ended;
    int status;

    if (!job)
        return -1;
    while (!job->ended && shell->interruptions <= tolerated && g_get_monotonic_time() < deadline)
        shell_poll(shell, deadline);
    ended = job->ended;
    g_free(runner_collect(runner, job));

    if (ended)
        status = process_check(job->wait_status);
    else if (shell->interruptions > tolerated)
        status = fail("was interrupted");
    else
        status =
            fail("timed out after %s (see 'timeout')", show_time(section->timeout_ns / 1e9).text);
    if (status)
        status = runner_fail_job(runner, section, job);
    job_free(shell, job);
    return status;
}
