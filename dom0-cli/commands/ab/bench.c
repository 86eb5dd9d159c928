/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/bench.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/json.h"
#include "base/process.h"
#include "commands/ab/leftovers.h"

enum {
    SHOWN_COMMAND = 100,
    SHOWN_LINES = 20,
    SHOWN_BYTES = 4000,
    SETTLE_SECONDS = 5, /* For a guest that a teardown has told to shut down. */
};

int bench_open(struct bench *bench)
{
    *bench = (struct bench){.host_lock = -1, .transcript = g_string_new(NULL)};
    return shell_open(&bench->shell);
}

void bench_close(struct bench *bench)
{
    g_clear_pointer(&bench->hypervisor, hypervisor_close);
    g_clear_pointer(&bench->experiment, experiment_free);
    if (bench->host_lock >= 0)
        close(bench->host_lock);
    shell_close(&bench->shell);
    folder_close(&bench->folder);
    g_string_free(bench->transcript, true);
}

int bench_claim_host(struct bench *bench, const char *lock_path)
{
    bench->hypervisor = hypervisor_open(NULL);
    if (!bench->hypervisor)
        return -1;
    bench->host_lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (bench->host_lock >= 0 && !flock(bench->host_lock, LOCK_EX | LOCK_NB))
        return 0;
    if (errno == EWOULDBLOCK)
        return fail("another 'xcmiss ab' is at work on this host: wait for it, or stop it");
    return fail("cannot lock %s: %s", lock_path, strerror(errno));
}

const char *boot_id(void)
{
    static char *id;

    if (!id)
        g_file_get_contents("/proc/sys/kernel/random/boot_id", &id, NULL, NULL);
    return id ? g_strchomp(id) : "";
}

int bench_check_interrupt(struct bench *bench)
{
    shell_poll(&bench->shell, 0);
    return bench->shell.interruptions ? fail("interrupted: the same command resumes") : 0;
}

char *bench_collect(struct bench *bench, struct job *job)
{
    char *output;

    job_stop(&bench->shell, job);
    output = g_utf8_make_valid(job->output->str, job->output->len);
    g_string_append_printf(bench->transcript, "$ %s\n%s%s", job->command, output,
                           !*output || g_str_has_suffix(output, "\n") ? "" : "\n");
    return output;
}

int bench_blame(struct bench *bench, const struct section *section, const struct job *job)
{
    size_t size = MIN(job->output->len, SHOWN_BYTES);
    g_autofree char *end = g_utf8_make_valid(job->output->str + job->output->len - size, size);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(end), "\n", -1);
    glong first_line = g_utf8_strlen(job->command, strcspn(job->command, "\n"));
    g_autofree char *command = g_utf8_substring(job->command, 0, MIN(first_line, SHOWN_COMMAND));
    unsigned count = g_strv_length(lines);

    for (unsigned i = count - MIN(count, SHOWN_LINES); i < count; i++)
        folder_say(&bench->folder, "  | %s", g_strchomp(lines[i]));
    fail("%s '%s%s' %s", section->title, command, strcmp(command, job->command) ? "..." : "",
         failure_message());
    return RUN_FAILED;
}

/* Gives up once there have been more interruptions than `tolerated`. */
static int run_command(struct bench *bench, const struct section *section, const char *command,
                       unsigned tolerated)
{
    struct shell *shell = &bench->shell;
    gint64 deadline = g_get_monotonic_time() + section->timeout_ns / NS_PER_US;
    struct job *job = job_start(shell, command, bench->experiment->directory);
    bool ended;
    int status;

    if (!job)
        return -1;
    while (!job->ended && shell->interruptions <= tolerated && g_get_monotonic_time() < deadline)
        shell_poll(shell, deadline);
    ended = job->ended;
    g_free(bench_collect(bench, job));

    if (ended)
        status = process_check(job->wait_status);
    else if (shell->interruptions > tolerated)
        status = fail("was interrupted");
    else
        status =
            fail("timed out after %s (see 'timeout')", show_time(section->timeout_ns / 1e9).text);
    if (status)
        status = bench_blame(bench, section, job);
    job_free(shell, job);
    return status;
}

static json_t *undo_list(const struct bench *bench)
{
    return json_object_get(bench->folder.state, "undo");
}

size_t bench_depth(const struct bench *bench)
{
    return json_array_size(undo_list(bench));
}

int bench_enter(struct bench *bench, const struct section *section)
{
    g_autoptr(Host) host = hypervisor_describe(bench->hypervisor, true);
    int status;

    if (!host)
        return -1;
    json_array_append_new(undo_list(bench),
                          json_pack("{s:s?, s:s, s:o}", "variant", section->name, "boot_id",
                                    boot_id(), "host", host_to_json(host, HOST_WHOLE)));
    status = folder_save_state(&bench->folder);
    for (char **command = section->setup; !status && command && *command; command++) {
        status = run_command(bench, section, *command, 0);
        status = bench_check_interrupt(bench) ?: status;
    }
    return status;
}

/* NULL if the file has lost that variant since. */
static const struct section *find_section(const struct experiment *experiment, const char *variant)
{
    for (unsigned i = 0; variant && i < experiment->variants->len; i++)
        if (!strcmp(variant, ((struct section *)experiment->variants->pdata[i])->name))
            return experiment->variants->pdata[i];
    return variant ? NULL : &experiment->general;
}

/* Every command gets its turn, until a second Ctrl-C. */
static int run_teardown(struct bench *bench, const struct section *section)
{
    int status = 0;

    for (char **command = section ? section->teardown : NULL; command && *command; command++) {
        if (bench->shell.interruptions > 1 || run_command(bench, section, *command, 1)) {
            if (bench->shell.interruptions <= 1)
                folder_say(&bench->folder, "%s", failure_message());
            status = fail("the teardown of %s did not succeed: put the host right, then resume",
                          section->title);
        }
    }
    return status;
}

static int restore(struct bench *bench, json_t *stored, const struct section *section)
{
    g_autoptr(Host) before = host_from_json(stored);
    gint64 deadline = g_get_monotonic_time() + SETTLE_SECONDS * G_USEC_PER_SEC;
    bool is_variant = section && section->name;
    g_autoptr(Host) changed = hypervisor_describe(bench->hypervisor, true);

    if (!changed)
        return -1;
    if (is_variant)
        leftovers_follow_names(before, changed);
    if (hypervisor_restore(bench->hypervisor, before))
        return -1;

    while (is_variant && section->setup) {
        g_autoptr(Host) after = hypervisor_describe(bench->hypervisor, true);

        if (!after)
            return -1;
        if (!leftovers_check(before, after, bench->experiment))
            break;
        if (g_get_monotonic_time() > deadline || bench->shell.interruptions)
            return fail(
                "after a run of %s, %s, which would bias the other variants: undo that now, "
                "and from then on in a 'teardown'",
                section->title, failure_message());
        shell_poll(&bench->shell, g_get_monotonic_time() + G_USEC_PER_SEC / 4);
    }
    return 0;
}

/* Of two failures, the first is shown now and the second is passed on. */
static int both(struct bench *bench, int first, const char *first_message, int second)
{
    if (first && second)
        folder_say(&bench->folder, "%s", first_message);
    else if (first)
        fail("%s", first_message);
    return second ?: first;
}

/* Undoes the latest bench_enter, even one of a process that crashed: teardown, then settings. */
static int leave(struct bench *bench)
{
    size_t top = bench_depth(bench) - 1;
    json_t *undo = json_array_get(undo_list(bench), top);
    const struct section *section = find_section(bench->experiment, text_at(undo, "variant"));
    int status = run_teardown(bench, section);
    g_autofree char *message = g_strdup(failure_message());

    /* Settings do not outlive a boot, and domain ids mean nothing after one. */
    if (!g_strcmp0(text_at(undo, "boot_id"), boot_id()))
        status =
            both(bench, status, message, restore(bench, json_object_get(undo, "host"), section));
    json_array_remove(undo_list(bench), top);
    return folder_save_state(&bench->folder) ?: status;
}

int bench_unwind(struct bench *bench, size_t depth, int status)
{
    while (bench_depth(bench) > depth) {
        g_autofree char *message = g_strdup(failure_message());

        status = both(bench, status, message, leave(bench));
    }
    return status;
}
