/* SPDX-License-Identifier: GPL-2.0-or-later */
/* xcmiss trace: a line for each vCPU switch, as it happens. */
#include <inttypes.h>

#include "base/fail.h"
#include "base/file.h"
#include "base/measurement.h"
#include "base/options.h"
#include "base/process.h"
#include "commands/commands.h"
#include "render/switches.h"
#include "session/monitor.h"

enum {
    PRINT_PERIOD_US = 100000
};

struct trace {
    const char *events, *glob, *path;
    uint64_t duration_ns;
    enum format format;
    bool force;

    struct monitor *monitor;
    struct output output;
    struct switches *switches;
    int signal; /* The one that cut it short. */
};

static int parse(struct trace *trace, int argc, char **argv)
{
    const struct option_spec options[] = {
        DURATION_OPTION(&trace->duration_ns),
        EVENTS_OPTION(&trace->events),
        DOMAIN_OPTION(&trace->glob),
        FORMAT_OPTION(&trace->format, "text|json|csv"),
        OUTPUT_OPTION(&trace->path),
        FORCE_OPTION(&trace->force),
        {0},
    };
    struct command_line line = {
        .synopsis = "[OPTION...]",
        .description =
            "Watch the scheduler at work. Each time a vCPU leaves a CPU, this prints how\n"
            "long it ran, why it stopped and what it counted, until you press Ctrl-C. A busy\n"
            "host switches faster than lines can be printed: use 'xcmiss record' there.\n\n"
            "Examples:\n"
            "  xcmiss trace -d 1 --domain web1   # one second of web1's switches",
        .options = options,
    };

    return options_parse(&line, argc, argv);
}

static int add_slices(void *context, unsigned cpu, uint64_t lost, const struct slice *slices,
                      size_t count)
{
    return switches_add(((struct trace *)context)->switches, cpu, lost, slices, count);
}

static int follow(struct trace *trace, struct usage *usage)
{
    uint64_t time_ns = 0;
    struct measurement measurement;

    if (measurement_begin(&measurement, trace->duration_ns, NULL, false) < 0)
        return -1;
    for (bool last = false; !last;) {
        gint64 next = g_get_monotonic_time() + PRINT_PERIOD_US;

        if (monitor_wait(trace->monitor, MIN(next, measurement.deadline), measurement.fd) < 0)
            return -1;
        last = measurement_over(&measurement);
        if (monitor_read(trace->monitor, usage, last) < 0)
            return -1;
        time_ns += usage->elapsed_ns;
        switches_print(trace->switches, time_ns);
        if (output_flush(&trace->output) < 0)
            return -1;
    }
    trace->signal = measurement_cut_short(&measurement);
    return 0;
}

static int print_switches(struct trace *trace)
{
    struct usage usage;

    trace->switches = switches_new(monitor_events(trace->monitor), monitor_domains(trace->monitor),
                                   trace->glob, trace->format, trace->output.stream);
    usage_init(&usage);

    int result = follow(trace, &usage);
    uint64_t lost = switches_finish(trace->switches);

    if (trace->signal && trace->format == FORMAT_TEXT)
        fprintf(trace->output.stream, "cut short by %s\n", signal_name(trace->signal));
    else if (trace->signal && trace->format == FORMAT_JSON)
        fprintf(trace->output.stream, "{\"interrupted\":\"%s\"}\n", signal_name(trace->signal));
    else if (trace->signal)
        notice("%s cut the trace short", signal_name(trace->signal));
    if (lost)
        notice("%" PRIu64 " records were lost, because they came faster than they were printed: "
               "narrow the trace with --domain, or use 'xcmiss record'",
               lost);
    usage_free(&usage);
    switches_free(trace->switches);
    return result < 0 ? -1 : output_commit(&trace->output);
}

int command_trace(int argc, char **argv)
{
    struct trace trace = {0};
    int result = -1;

    if (parse(&trace, argc, argv) < 0)
        return -1;
    output_hold_sigpipe(true);
    trace.monitor = monitor_open(trace.events, add_slices, &trace);
    if (trace.monitor && output_open(&trace.output, trace.path,
                                     OUTPUT_STREAM | (trace.force ? OUTPUT_REPLACE : 0)) == 0)
        result = print_switches(&trace);
    monitor_close(trace.monitor);
    output_discard(&trace.output);
    output_hold_sigpipe(false);
    return result;
}
