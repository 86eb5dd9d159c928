/* SPDX-License-Identifier: GPL-2.0-or-later */
/* xcmiss stat: each domain's totals over a stretch of time. */
#include <inttypes.h>

#include "base/fail.h"
#include "base/measurement.h"
#include "commands/commands.h"
#include "commands/stat/stat.h"
#include "session/monitor.h"

/* One run. */
struct counting {
    struct monitor *monitor;
    struct measurement measurement;
    gint64 started; /* Of the run or the interval, by the wall clock. */
    uint64_t elapsed_ns;
};

static int describe_host(struct stat_command *stat, struct monitor *monitor)
{
    /* Intervals may be short, and do not list the domains' settings. */
    if (stat->interval_ns && stat->host)
        return 0;
    host_unref(stat->host);
    stat->host = stat->interval_ns ? monitor_host_brief(monitor) : monitor_host(monitor);
    return stat->host ? 0 : -1;
}

static void present(struct stat_command *stat, struct counting *counting,
                    const struct summary *summary, bool last)
{
    struct shown start = show_utc(counting->started);
    const struct run run = {summary, stat->host, .started = start.text,
                            .interval = stat->interval_ns ? stat->printed + 1 : 0,
                            .signal = last ? measurement_cut_short(&counting->measurement) : 0};
    bool whole = !run.signal && !counting->measurement.status;

    if (stat->glob && !summary->domains->len && !stat->printed)
        notice("no domain matches '%s'", stat->glob);
    counting->elapsed_ns += summary->elapsed_ns;
    counting->started += (gint64)(summary->elapsed_ns / NS_PER_US);

    /* A run that did not do all its work would spoil the means. */
    if (stat->means && whole)
        means_add(stat->means, summary);
    else if (!stat->means || !means_runs(stat->means))
        stat_print(stat, &run, counting->elapsed_ns / 1e9);
}

/* A series is in its file as it grows, so that a later failure does not lose it. */
static int keep_series(struct stat_command *stat)
{
    if (!stat->printed || !(stat->interval_ns || stat->repeats))
        return 0;
    if (output_flush(&stat->output) < 0)
        return -1;
    return output_publish(&stat->output);
}

static int read_totals(struct stat_command *stat, struct counting *counting, bool last)
{
    struct monitor *monitor = counting->monitor;
    struct usage usage;
    struct summary summary;

    usage_init(&usage);

    int result = monitor_read(monitor, &usage, last);

    if (result >= 0)
        result = describe_host(stat, monitor);
    if (result >= 0) {
        summary_init(&summary, &usage, monitor_events(monitor), monitor_domains(monitor),
                     stat->glob, stat->by);
        present(stat, counting, &summary, last);
        summary_free(&summary);
    }
    usage_free(&usage);
    return result < 0 ? -1 : keep_series(stat);
}

static int count(struct stat_command *stat, struct counting *counting)
{
    struct measurement *measurement = &counting->measurement;
    gint64 interval = (gint64)(stat->interval_ns / NS_PER_US), began = g_get_monotonic_time();
    gint64 due = interval ? began + interval : G_MAXINT64;

    while (!measurement_over(measurement)) {
        gint64 now = g_get_monotonic_time();

        if (interval && now >= due) {
            if (read_totals(stat, counting, false) < 0)
                return -1;
            /* Intervals keep their beat, also where some have been missed. */
            due += ((now - due) / interval + 1) * interval;
        }
        if (monitor_wait(counting->monitor, MIN(due, measurement->deadline), measurement->fd) < 0)
            return -1;
    }
    return read_totals(stat, counting, true);
}

/* Returns the command's status. */
static int measure(struct stat_command *stat, struct counting *counting)
{
    bool for_programs = stat->format != FORMAT_TEXT || stat->separator;

    counting->started = g_get_real_time();
    if (measurement_begin(&counting->measurement, stat->duration_ns, stat->command,
                          stat->output.stream == stdout && for_programs) < 0)
        return -1;
    if (!stat->duration_ns && !stat->command)
        notice("counting until Ctrl-C");

    int result = count(stat, counting);
    int status = measurement_end(&counting->measurement);

    return result < 0 ? -1 : status;
}

/* Also sees a signal that has come since the run ended. */
static bool asked_to_stop(struct measurement *ended)
{
    measurement_over(ended);
    return ended->signal;
}

static struct monitor *open_monitor(const struct stat_command *stat)
{
    struct monitor *monitor = monitor_prepare(stat->events, NULL, NULL);

    if (monitor && monitor_track_shares(monitor) < 0)
        g_clear_pointer(&monitor, monitor_close);
    if (monitor && monitor_begin(monitor) < 0)
        g_clear_pointer(&monitor, monitor_close);
    return monitor;
}

/* Returns the status of the last command. */
static int repeat(struct stat_command *stat)
{
    struct counting counting = {0};
    uint64_t runs = 0;
    int status = 0;

    for (; !status && runs < MAX(stat->repeats, 1); runs++) {
        struct monitor *monitor = open_monitor(stat);

        if (runs && asked_to_stop(&counting.measurement)) {
            monitor_close(monitor);
            break;
        }
        counting = (struct counting){.monitor = monitor};
        status = monitor ? measure(stat, &counting) : -1;
        monitor_close(monitor);
    }
    if (runs < stat->repeats && status >= 0)
        notice("stopped after run %" PRIu64 " of %" PRIu64, runs, stat->repeats);
    if (stat->means && means_runs(stat->means))
        stat_print_means(stat);
    return keep_series(stat) < 0 ? -1 : status;
}

int command_stat(int argc, char **argv)
{
    struct stat_command stat = {0};

    if (stat_parse(&stat, argc, argv) < 0)
        return -1;

    if (output_open(&stat.output, stat.path, stat.force ? OUTPUT_REPLACE : 0) < 0)
        return -1;
    if (stat.repeats && (stat.format == FORMAT_TEXT || stat.separator))
        stat.means = means_new();

    int status = repeat(&stat);

    if (status >= 0 && output_commit(&stat.output) < 0)
        status = -1;
    output_discard(&stat.output);
    g_clear_pointer(&stat.means, means_free);
    host_unref(stat.host);
    return status;
}
