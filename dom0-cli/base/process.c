/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fail.h"

int process_start(GPid *pid, char *const *argv, const struct process_options *options)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;

    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    if (options->out)
        posix_spawn_file_actions_adddup2(&actions, options->out, STDOUT_FILENO);
    if (options->err)
        posix_spawn_file_actions_adddup2(&actions, options->err, STDERR_FILENO);
    if (options->directory)
        posix_spawn_file_actions_addchdir_np(&actions, options->directory);
    if (options->detached) {
        sigemptyset(&none);
        sigfillset(&all);
        posix_spawnattr_setsigmask(&attributes, &none);
        posix_spawnattr_setsigdefault(&attributes, &all);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK |
                                                  POSIX_SPAWN_SETSIGDEF);
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    }

    int error =
        posix_spawnp(pid, *argv, &actions, &attributes, argv, options->environment ?: environ);

    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (error == ENOEXEC)
        return fail_with(
            126, "cannot run '%s': it is not a program. If it is a script, it needs a #! line",
            *argv);
    if (error)
        return fail_with(error == ENOENT ? 127 : 126, "cannot run '%s': %s", *argv,
                         strerror(error));
    return 0;
}

int process_check(int wait_status)
{
    if (WIFSIGNALED(wait_status))
        return fail("was killed by signal %d", WTERMSIG(wait_status));
    if (WEXITSTATUS(wait_status))
        return fail("exited with status %d", WEXITSTATUS(wait_status));
    return 0;
}

/* Closes the file. */
static char *take_text(int fd)
{
    off_t size = MAX(lseek(fd, 0, SEEK_END), 0);
    char *text = g_malloc0(size + 1);

    if (pread(fd, text, size, 0) < 0)
        *text = '\0';
    close(fd);
    return g_strstrip(text);
}

int process_run(char **output, const char *program, ...)
{
    /* Plain `su` leaves /usr/sbin off the PATH. */
    g_autofree char *path =
        g_find_program_in_path(program) ?: g_strconcat("/usr/sbin/", program, NULL);
    struct process_options options = {.out = memfd_create("out", MFD_CLOEXEC),
                                      .err = memfd_create("err", MFD_CLOEXEC)};
    char *argv[8] = {path};
    va_list arguments;
    int wait_status = 0;
    GPid pid;

    va_start(arguments, program);
    for (size_t i = 1; (argv[i] = va_arg(arguments, char *)); i++)
        g_assert(i + 1 < G_N_ELEMENTS(argv));
    va_end(arguments);

    int status = process_start(&pid, argv, &options);

    if (!status && waitpid(pid, &wait_status, 0) < 0)
        status = fail("cannot wait for %s: %s", program, strerror(errno));

    g_autofree char *printed = take_text(options.out);
    g_autofree char *complaint = take_text(options.err);

    if (!status && process_check(wait_status))
        return fail("%s failed: %s", program, *complaint ? complaint : failure_message());
    if (!status && output)
        *output = g_steal_pointer(&printed);
    return status;
}

const char *signal_name(int number)
{
    g_autofree char *name = g_strconcat("SIG", sigabbrev_np(number), NULL);

    return g_intern_string(name);
}
