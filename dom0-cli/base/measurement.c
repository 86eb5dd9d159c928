/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/measurement.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/file.h"
#include "base/process.h"
#include "base/units.h"

static int wake_fd = -1;
static volatile sig_atomic_t stop_signal, signal_to_forward;

static void on_signal(int number, siginfo_t *info, void *context G_GNUC_UNUSED)
{
    static gint64 first;
    int saved_errno = errno;

    if (number != SIGCHLD) {
        gint64 now = g_get_monotonic_time();

        /* Not at once: timeout(1) and sudo deliver one signal twice. */
        if (stop_signal && now - first > G_USEC_PER_SEC)
            output_die(number);
        if (!stop_signal)
            first = now;
        stop_signal = number;
        /* A terminal has signalled the command as well. */
        if (info->si_code != SI_KERNEL)
            signal_to_forward = number;
    }
    eventfd_write(wake_fd, 1);
    errno = saved_errno;
}

static int catch_signals(void)
{
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP};
    struct sigaction hangup;

    if (wake_fd < 0)
        wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake_fd < 0)
        return fail("cannot wait for signals: %s", strerror(errno));
    stop_signal = signal_to_forward = 0;
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGCHLD, &action, NULL);
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN) /* Under nohup it is. */
        sigaction(SIGHUP, &action, NULL);
    return 0;
}

int measurement_check(uint64_t duration_ns, char **command)
{
    return duration_ns && command ? fail_usage("give either -d or a command, not both") : 0;
}

int measurement_begin(struct measurement *measurement, uint64_t duration_ns, char **command,
                      bool stdout_taken)
{
    struct process_options options = {.out = stdout_taken ? STDERR_FILENO : 0};

    *measurement = (struct measurement){.deadline = G_MAXINT64, .has_end = duration_ns || command};
    if (catch_signals() < 0)
        return -1;
    measurement->fd = wake_fd;
    if (duration_ns)
        measurement->deadline = g_get_monotonic_time() + duration_ns / NS_PER_US;
    return command ? process_start(&measurement->child, command, &options) : 0;
}

static void follow_child(struct measurement *measurement)
{
    int number = signal_to_forward, status;

    if (number) {
        signal_to_forward = 0;
        kill(measurement->child, number);
    }
    if (waitpid(measurement->child, &status, WNOHANG) != measurement->child)
        return;
    measurement->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    measurement->child = 0;
    measurement->deadline = 0;
}

bool measurement_over(struct measurement *measurement)
{
    eventfd_t ignored;

    eventfd_read(measurement->fd, &ignored);
    measurement->signal = stop_signal;
    if (measurement->child)
        follow_child(measurement);
    return !measurement->child &&
           (measurement->signal || g_get_monotonic_time() >= measurement->deadline);
}

int measurement_cut_short(const struct measurement *measurement)
{
    return measurement->has_end ? measurement->signal : 0;
}

int measurement_end(struct measurement *measurement)
{
    while (measurement->child && !measurement_over(measurement))
        poll(&(struct pollfd){.fd = measurement->fd, .events = POLLIN}, 1, -1);
    return measurement->status;
}
