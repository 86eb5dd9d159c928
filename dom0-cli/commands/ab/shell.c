/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/shell.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/process.h"

enum {
    KEPT_OUTPUT = 4 << 20,
    PIPE_CAPACITY = 64 << 10,
    /* A daemon, such as the one that `xl create` leaves, needs a moment to quit the group. */
    DETACH_MS = 100,
    GRACE_MS = 3000,
};

static int watch(const struct shell *shell, int fd)
{
    return epoll_ctl(shell->fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN});
}

int shell_open(struct shell *shell)
{
    struct sigaction hangup;
    sigset_t caught;

    sigemptyset(&caught);
    sigaddset(&caught, SIGCHLD);
    sigaddset(&caught, SIGCONT);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGQUIT);
    sigaddset(&caught, SIGTERM);
    sigaddset(&caught, SIGPIPE);
    /* Respect nohup. */
    if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
        sigaddset(&caught, SIGHUP);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &caught, NULL);

    *shell = (struct shell){
        .fd = epoll_create1(EPOLL_CLOEXEC),
        .signals = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK),
        .environment = g_get_environ(),
        .jobs = g_ptr_array_new(),
    };
    /* What a command leaves behind becomes our child, so that we can tell when it has gone. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (watch(shell, shell->signals))
        return fail("cannot watch commands: %s", strerror(errno));
    return 0;
}

void shell_close(struct shell *shell)
{
    if (!shell->jobs)
        return;
    close(shell->fd);
    close(shell->signals);
    g_strfreev(shell->environment);
    g_clear_pointer(&shell->jobs, g_ptr_array_unref);
}

static void close_pipe(const struct shell *shell, struct job *job)
{
    if (job->pipe < 0)
        return;
    epoll_ctl(shell->fd, EPOLL_CTL_DEL, job->pipe, NULL);
    close(job->pipe);
    job->pipe = -1;
}

/* One read, so that a command that never stops printing cannot hold us. */
static ssize_t take_output(const struct shell *shell, struct job *job)
{
    char buffer[PIPE_CAPACITY];
    ssize_t size = job->pipe < 0 ? -1 : read(job->pipe, buffer, sizeof(buffer));

    if (size == 0)
        close_pipe(shell, job);
    if (size > 0)
        g_string_append_len(job->output, buffer, size);
    if (job->output->len > 2 * KEPT_OUTPUT)
        g_string_erase(job->output, 0, job->output->len - KEPT_OUTPUT);
    return size;
}

static void take_signals(struct shell *shell)
{
    struct signalfd_siginfo info;

    while (read(shell->signals, &info, sizeof(info)) > 0) {
        gint64 now = g_get_monotonic_time();
        bool repeatable = info.ssi_signo != SIGPIPE && info.ssi_signo != SIGHUP;

        shell->continuations += info.ssi_signo == SIGCONT;
        if (info.ssi_signo == SIGCHLD || info.ssi_signo == SIGCONT)
            continue;
        if (!shell->interruptions || (repeatable && now - shell->interrupted_at > G_USEC_PER_SEC)) {
            shell->interruptions++;
            shell->interrupted_at = now;
        }
    }
}

static void reap(struct shell *shell)
{
    int status;

    for (GPid pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        for (unsigned i = 0; i < shell->jobs->len; i++) {
            struct job *job = shell->jobs->pdata[i];

            if (job->pid == pid && !job->ended) {
                job->ended = true;
                job->wait_status = status;
            } else if (job->guard == pid) {
                job->guard = 0;
            }
        }
    }
}

void shell_poll(struct shell *shell, gint64 deadline)
{
    gint64 left = deadline - g_get_monotonic_time();
    struct epoll_event event;

    if (left > 0)
        epoll_wait(shell->fd, &event, 1, MIN(left / 1000 + 1, G_MAXINT));
    take_signals(shell);
    reap(shell);
    for (unsigned i = 0; i < shell->jobs->len; i++)
        take_output(shell, shell->jobs->pdata[i]);
}

/* A process that kills the job's group when its pipe closes, as it does if we are killed. */
static int start_guard(struct job *job)
{
    int ends[2];
    char byte;

    if (pipe2(ends, O_CLOEXEC))
        return fail("%s", strerror(errno));
    job->guard = fork();
    if (job->guard == 0) {
        setsid();
        dup2(ends[0], STDIN_FILENO);
        closefrom(STDOUT_FILENO);
        if (read(STDIN_FILENO, &byte, 1) == 0)
            kill(-job->pid, SIGKILL);
        _exit(0);
    }
    close(ends[0]);
    job->guard_pipe = ends[1];
    return job->guard < 0 ? fail("%s", strerror(errno)) : 0;
}

static int spawn(const struct shell *shell, struct job *job, const char *directory)
{
    char *argv[] = {"/bin/sh", "-c", "--", job->command, NULL};
    int ends[2];

    if (pipe2(ends, O_CLOEXEC))
        return fail("%s", strerror(errno));
    job->pipe = ends[0];
    fcntl(job->pipe, F_SETFL, O_NONBLOCK);

    struct process_options options = {ends[1], ends[1], shell->environment, directory, true};
    int status = process_start(&job->pid, argv, &options);

    close(ends[1]);
    if (status)
        return -1;
    return watch(shell, job->pipe) ? fail("%s", strerror(errno)) : start_guard(job);
}

struct job *job_start(struct shell *shell, const char *command, const char *directory)
{
    struct job *job = g_new(struct job, 1);

    *job = (struct job){
        .command = g_strdup(command), .output = g_string_new(NULL), .pipe = -1, .guard_pipe = -1};
    g_ptr_array_add(shell->jobs, job);
    if (!spawn(shell, job, directory))
        return job;
    job_free(shell, job);
    fail("cannot start a command in '%s': %s", directory, failure_message());
    return NULL;
}

static bool await_group(struct shell *shell, const struct job *job, int milliseconds)
{
    gint64 deadline = g_get_monotonic_time() + milliseconds * 1000LL;

    while (!kill(-job->pid, 0)) {
        if (g_get_monotonic_time() >= deadline)
            return false;
        shell_poll(shell, g_get_monotonic_time() + 10000);
    }
    return true;
}

void job_stop(struct shell *shell, struct job *job)
{
    if (job->pid > 0 && !await_group(shell, job, job->ended ? DETACH_MS : 0)) {
        kill(-job->pid, SIGTERM);
        if (!await_group(shell, job, GRACE_MS)) {
            kill(-job->pid, SIGKILL);
            await_group(shell, job, GRACE_MS);
        }
    }
    job->pid = 0;
    if (job->guard > 0) {
        kill(job->guard, SIGKILL);
        waitpid(job->guard, NULL, 0);
        job->guard = 0;
    }
    for (int reads = 0; reads < KEPT_OUTPUT / PIPE_CAPACITY && take_output(shell, job) > 0;)
        reads++;
    close_pipe(shell, job);
}

void job_free(struct shell *shell, struct job *job)
{
    if (!job)
        return;
    job_stop(shell, job);
    if (job->guard_pipe >= 0)
        close(job->guard_pipe);
    g_ptr_array_remove(shell->jobs, job);
    g_string_free(job->output, true);
    g_free(job->command);
    g_free(job);
}
