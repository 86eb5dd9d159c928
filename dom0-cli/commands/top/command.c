/* SPDX-License-Identifier: GPL-2.0-or-later */
/* xcmiss top: each domain's rates, interval after interval. */
#include <unistd.h>

#include "base/fail.h"
#include "base/options.h"
#include "commands/commands.h"
#include "commands/top/top.h"
#include "session/session.h"

#define DEFAULT_DELAY_NS NS_PER_SECOND
#define PROMETHEUS_DELAY_NS (5 * NS_PER_SECOND)
#define HOST_LIFETIME_US (3 * G_USEC_PER_SEC)
#define LAPSE_NOTE "xcmiss was held up for too long, so one interval is left out"

static const struct foreign_option xentop_options[] = {
    {'n', "networks", "xcmiss does not measure networks. xentop can run beside it"},
    {'x', "vbds", "xcmiss does not measure disks. xentop can run beside it"},
    {'r', "repeat-header", "each table has one header, and --format json names every figure"},
    {'p', "pcpus", "for physical CPUs, use 'xcmiss record' and 'xcmiss report --by cpu'"},
    {'z', "dom0-first", "rows are in the order of their misses, and --domain 0 shows dom0 alone"},
    {'V', "version", "use 'xcmiss --version'"},
    {0},
};

static int parse(struct top *top, int argc, char **argv)
{
    bool vcpus = false;
    const struct option_spec options[] = {
        {"batch", 'b', OPTION_FLAG, &top->batch, NULL,
         "print one table after another, with no full screen"},
        {"delay", 'd', OPTION_DURATION, &top->delay_ns, "SECONDS",
         "time between updates (default 1; 5 for prometheus)"},
        {"iterations", 'i', OPTION_COUNT, &top->iterations, "N", "stop after N intervals"},
        EVENTS_OPTION(&top->events),
        DOMAIN_OPTION(&top->glob),
        BY_OPTION(&top->by, "domain|vcpu"),
        {"vcpus", 'v', OPTION_FLAG, &vcpus, NULL, "the same as --by vcpu"},
        {"full-name", 'f', OPTION_FLAG, &top->full_names, NULL,
         "never shorten a name to make room for figures"},
        FORMAT_OPTION(&top->format, "text|json|csv|prometheus"),
        OUTPUT_OPTION(&top->path),
        FORCE_OPTION(&top->force),
        {0},
    };
    struct command_line line = {
        .synopsis = "[OPTION...]",
        .description =
            "Show each domain's cache misses, live, as xentop shows its CPU time. Press h\n"
            "to see what the keys do and what the columns mean.\n\n"
            "Examples:\n"
            "  xcmiss top                                   # watch every domain\n"
            "  xcmiss top -i 60 --domain 'web*' -o web.csv  # log some domains for a minute\n"
            "  xcmiss top --format prometheus -o xen.prom   # keep a file for node_exporter",
        .options = options,
        .foreign_tool = "xentop",
        .foreign = xentop_options,
    };

    if (options_parse(&line, argc, argv) < 0)
        return -1;
    if (vcpus)
        top->by = BY_VCPU;
    if (!top->delay_ns)
        top->delay_ns = top->format == FORMAT_PROMETHEUS ? PROMETHEUS_DELAY_NS : DEFAULT_DELAY_NS;
    if (top->delay_ns < NS_PER_MS)
        return fail_usage("--delay: each interval interrupts every CPU, so the least is 1ms");
    top->batch |=
        top->format != FORMAT_TEXT || top->path || !isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO);
    return 0;
}

/* Pools and their settings seldom change, and cost more to get than the totals. */
static int refresh_host(struct top *top)
{
    if (g_get_monotonic_time() < top->host_expires)
        return 0;
    host_unref(top->host);
    if (!(top->host = monitor_host_brief(top->monitor)))
        return -1;

    g_autofree char *old = top->heading;

    top->heading = host_heading(top->host);
    top->heading_printed &= !g_strcmp0(old, top->heading);
    top->host_expires = g_get_monotonic_time() + HOST_LIFETIME_US;
    return 0;
}

/* The counters are cumulative, so the first write after a full disk makes up for those that failed.
 */
static int export(struct top *top, const struct summary *summary)
{
    bool failed =
        prometheus_export(&top->prometheus, summary, top->host, top->path, top->force) < 0;

    if (failed && (!top->path || top->intervals == top->iterations))
        return -1;
    if (failed && !top->export_failing)
        notice("%s. Counting goes on, and each interval tries again", failure_message());
    if (!failed && top->export_failing)
        notice("%s is current again", top->path);
    top->export_failing = failed;
    return 0;
}

static int present(struct top *top, const struct summary *summary)
{
    GHashTable *domains = monitor_domains(top->monitor);

    if (top->format == FORMAT_TEXT)
        places_update(top->places, monitor_session(top->monitor)->hypervisor, top->host,
                      summary->usage, domains);
    if (top->screen) {
        past_add(top->past, summary, domains, top->places);
        if (!screen_paused(top->screen))
            rows_update(&top->rows, summary, top->places);
        screen_draw(top->screen, top->heading, NULL);
        return 0;
    }
    if (top->intervals == 1 && top->glob && !summary->domains->len)
        notice("no domain matches '%s' yet", top->glob);
    if (top->format == FORMAT_PROMETHEUS)
        return export(top, summary);
    return batch_print(top, summary);
}

static int end_interval(struct top *top)
{
    GHashTable *domains = monitor_domains(top->monitor);
    const struct usage *usage = &top->usage;
    struct summary summary;

    if (monitor_read(top->monitor, &top->usage, false) < 0)
        return -1;
    if (refresh_host(top) < 0)
        return -1;
    top->intervals++;
    if (top->format == FORMAT_PROMETHEUS) {
        prometheus_add(&top->prometheus, usage, domains);
        usage = &top->prometheus.usage;
    }
    /* The screen has the vCPUs' rows ready for its key. */
    summary_init(&summary, usage, monitor_events(top->monitor), domains, top->glob,
                 top->screen ? BY_VCPU : top->by);

    int result = present(top, &summary);

    summary_free(&summary);
    return result;
}

/* Returns 0 at the deadline, and 1 if the user has had enough. */
static int await(struct top *top, gint64 deadline)
{
    int result;

    while ((result = monitor_wait(top->monitor, deadline, top->wake_fd)) > 0) {
        if (measurement_over(&top->measurement) ||
            (top->screen && !screen_handle_input(top->screen)))
            break;
        if (top->screen)
            screen_draw(top->screen, top->heading, NULL);
    }
    return result;
}

static int rejoin(struct top *top)
{
    monitor_close(top->monitor);
    if (!(top->monitor = monitor_open(top->events, NULL, NULL)))
        return -1;
    if (top->screen)
        screen_draw(top->screen, top->heading, LAPSE_NOTE);
    else
        notice(LAPSE_NOTE);
    return 0;
}

static int watch(struct top *top)
{
    gint64 delay = top->delay_ns / NS_PER_US, deadline = top->began;

    while (!top->iterations || top->intervals < top->iterations) {
        gint64 now = g_get_monotonic_time();

        /* Intervals keep their beat, unless that would make one much too short. */
        deadline = deadline + delay / 2 < now ? now + delay : deadline + delay;

        int result = await(top, deadline);

        if (result > 0)
            break;
        if (result == 0 && end_interval(top) == 0)
            continue;
        if (!monitor_lapsed(top->monitor))
            return -1;
        if (rejoin(top) < 0)
            return -1;
        deadline = 0;
    }
    return top->output.stream ? output_commit(&top->output) : 0;
}

static int open_output(struct top *top)
{
    if (top->format == FORMAT_PROMETHEUS)
        return prometheus_export(NULL, NULL, NULL, top->path, top->force);
    return output_open(&top->output, top->path, OUTPUT_STREAM | (top->force ? OUTPUT_REPLACE : 0));
}

static int start(struct top *top)
{
    if (!(top->monitor = monitor_open(top->events, NULL, NULL)))
        return -1;
    top->began = g_get_monotonic_time();
    if (open_output(top) < 0)
        return -1;
    if (refresh_host(top) < 0)
        return -1;
    if (measurement_begin(&top->measurement, 0, NULL, false) < 0)
        return -1;

    rows_init(&top->rows);
    top->places = places_new();
    top->past = past_new();
    top->screen = top->batch ? NULL : screen_open(&top->rows, top->past, top->by, top->full_names);
    top->wake_fd = top->screen ? screen_fd(top->screen, top->measurement.fd) : top->measurement.fd;
    if (top->screen)
        screen_draw(top->screen, top->heading, NULL);
    return 0;
}

int command_top(int argc, char **argv)
{
    struct top top = {0};

    if (parse(&top, argc, argv) < 0)
        return -1;
    usage_init(&top.usage);
    prometheus_init(&top.prometheus);
    output_hold_sigpipe(true);

    int result = start(&top) < 0 ? -1 : watch(&top);

    screen_close(top.screen);
    monitor_close(top.monitor);
    output_discard(&top.output);
    rows_free(&top.rows);
    places_free(top.places);
    past_free(top.past);
    prometheus_free(&top.prometheus);
    usage_free(&top.usage);
    host_unref(top.host);
    g_free(top.heading);
    output_hold_sigpipe(false);
    return result;
}
