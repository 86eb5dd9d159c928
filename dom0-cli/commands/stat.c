/* SPDX-License-Identifier: GPL-2.0-or-later */
/* xcmiss stat: each domain's totals over a stretch of time. */
#include "base/fail.h"
#include "base/file.h"
#include "base/json.h"
#include "base/measurement.h"
#include "base/options.h"
#include "base/process.h"
#include "commands/commands.h"
#include "model/run.h"
#include "render/totals.h"
#include "session/monitor.h"

struct settings {
    const char *events, *glob, *path;
    uint64_t duration_ns;
    char **command;
    enum format format;
    int by;
    bool force;
};

static int parse(struct settings *settings, int argc, char **argv)
{
    const struct option_spec options[] = {
        DURATION_OPTION(&settings->duration_ns),
        EVENTS_OPTION(&settings->events),
        DOMAIN_OPTION(&settings->glob),
        BY_OPTION(&settings->by, "domain|vcpu"),
        FORMAT_OPTION(&settings->format, "text|json|csv"),
        OUTPUT_OPTION(&settings->path),
        FORCE_OPTION(&settings->force),
        {0},
    };
    struct command_line line = {
        .synopsis = "[OPTION...] [-d SECONDS | -- COMMAND...]",
        .description = "Print the totals of every domain, those that are born or die meanwhile\n"
                       "included: for a time, while a command runs, or until Ctrl-C.",
        .options = options,
        .takes_command = true,
    };

    if (options_parse(&line, argc, argv) < 0)
        return -1;
    settings->command = line.command;
    return measurement_check(settings->duration_ns, settings->command);
}

static void print_table(const struct run *run, enum format format, FILE *out)
{
    g_autoptr(Table) table = totals_table(run->summary, NULL);
    g_autofree char *heading = host_heading(run->host);

    if (format != FORMAT_TEXT) {
        if (run->signal)
            table_add_constant(table, "interrupted", signal_name(run->signal));
        table_write(table, format, out);
        return;
    }
    fprintf(out, "%s\nTotals over %.3f s", heading, run->summary->elapsed_ns / 1e9);
    if (run->signal)
        fprintf(out, ", cut short by %s", signal_name(run->signal));
    fputs("\n\n", out);
    table_write(table, format, out);
    write_scheduling(run->summary, run->host, format, out);
}

static int print(const struct settings *settings, struct monitor *monitor,
                 const struct usage *usage, gint64 started, int signal, FILE *out)
{
    g_autoptr(Host) host = monitor_host(monitor);
    struct shown start = show_utc(started);
    struct summary summary;
    const struct run run = {&summary, host, .started = start.text, .signal = signal};

    if (!host)
        return -1;
    summary_init(&summary, usage, monitor_events(monitor), monitor_domains(monitor), settings->glob,
                 settings->by);
    if (settings->glob && !summary.domains->len)
        notice("no domain matches '%s'", settings->glob);
    if (settings->format == FORMAT_JSON)
        write_json(out, run_json(&run));
    else
        print_table(&run, settings->format, out);
    summary_free(&summary);
    return 0;
}

/* Returns the command's status. */
static int measure(const struct settings *settings, struct monitor *monitor, FILE *out)
{
    gint64 started = g_get_real_time();
    struct usage usage;
    struct measurement measurement;
    int result = 0;

    if (measurement_begin(&measurement, settings->duration_ns, settings->command,
                          out == stdout && settings->format != FORMAT_TEXT) < 0)
        return -1;
    if (!settings->duration_ns && !settings->command)
        notice("counting until Ctrl-C");
    while (result >= 0 && !measurement_over(&measurement))
        result = monitor_wait(monitor, measurement.deadline, measurement.fd);

    usage_init(&usage);
    if (result >= 0)
        result = monitor_read(monitor, &usage, true);
    if (result >= 0)
        result =
            print(settings, monitor, &usage, started, measurement_cut_short(&measurement), out);
    usage_free(&usage);

    int status = measurement_end(&measurement);

    return result < 0 ? -1 : status;
}

int command_stat(int argc, char **argv)
{
    struct settings settings = {0};
    struct output output;

    if (parse(&settings, argc, argv) < 0)
        return -1;
    if (output_open(&output, settings.path, settings.force ? OUTPUT_REPLACE : 0) < 0)
        return -1;

    struct monitor *monitor = monitor_open(settings.events, NULL, NULL);
    int status = monitor ? measure(&settings, monitor, output.stream) : -1;

    monitor_close(monitor);
    if (status >= 0 && output_commit(&output) < 0)
        status = -1;
    output_discard(&output);
    return status;
}
