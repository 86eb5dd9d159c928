/* SPDX-License-Identifier: GPL-2.0-or-later */
/* xcmiss profile: samples where an event happens, into a file for perf report. */
#include "base/array.h"
#include "base/fail.h"
#include "base/measurement.h"
#include "base/options.h"
#include "base/process.h"
#include "commands/commands.h"
#include "commands/profile/perf_file.h"
#include "commands/profile/sampler.h"
#include "commands/profile/shares.h"
#include "session/monitor.h"

struct settings {
    const char *event, *path;
    uint64_t period, duration_ns;
    char **command;
    GPtrArray *symbols;
    enum format format;
    bool force;
};

struct profile {
    struct sampling_plan plan;
    GPtrArray *symbols;
    struct monitor *monitor;
    struct host *host;
    struct sampler sampler;
    struct perf_file *file;
    struct shares shares;
};

static int parse(struct settings *settings, int argc, char **argv)
{
    const struct option_spec options[] = {
        {"events", 'e', OPTION_JOINED, &settings->event, "EVENT",
         "the one event to sample (default: llc-misses)"},
        VENDOR_TABLES_OPTION,
        {"period", 'c', OPTION_COUNT, &settings->period, "PERIOD",
         "events between samples (default: depends on the event)"},
        DURATION_OPTION(&settings->duration_ns),
        {"output", 'o', OPTION_STRING, &settings->path, "FILE",
         "write the samples to FILE (default: perf.data)"},
        FORCE_OPTION(&settings->force),
        {"symbols", 0, OPTION_LIST, settings->symbols, "DOMAIN=ELF",
         "read function names from ELF; may be repeated"},
        {"format", 0, OPTION_FORMAT, &settings->format, "text|json|csv",
         "output format of the table of each domain's share"},
        {0},
    };
    struct command_line line = {
        .synopsis = "[OPTION...] [-d SECONDS | -- COMMAND...]",
        .description =
            "Find out which code causes the misses, in every domain and in Xen. This takes\n"
            "samples for a time, while a command runs, or until Ctrl-C. It then prints each\n"
            "domain's share of them, and writes a file for Linux's 'perf report'.\n\n"
            "Examples:\n"
            "  xcmiss profile -d 10   # sample last-level misses; then run 'perf report'\n"
            "  xcmiss profile -d 10 --symbols web1=vmlinux --symbols xen=xen-syms",
        .options = options,
        .own_extension = ".data",
        .takes_command = true,
    };

    if (options_parse(&line, argc, argv) < 0)
        return -1;
    if (settings->period > MAX_PERIOD)
        return fail_usage("--period: the limit is %d", MAX_PERIOD);
    settings->command = line.command;
    return measurement_check(settings->duration_ns, settings->command);
}

/* Does all that can be refused, but for the start itself. */
static int prepare(struct profile *profile, const struct settings *settings)
{
    struct sampling_plan *plan = &profile->plan;
    struct xen_xcmiss_info pmu;

    profile->symbols = symbols_load(settings->symbols);
    if (!profile->symbols)
        return -1;
    if (perf_file_check(settings->path, settings->force) < 0)
        return -1;

    struct hypervisor *hypervisor = hypervisor_open(NULL);

    if (!hypervisor)
        return -1;
    if (!hypervisor_probe(hypervisor, &pmu))
        profile->host = hypervisor_describe(hypervisor, false);
    hypervisor_close(hypervisor);
    if (!profile->host || plan_sampling(plan, settings->event, settings->period, &pmu) < 0)
        return -1;
    if (symbols_check_xen(profile->symbols, profile->host->xen.build_id) < 0)
        return -1;
    profile->monitor = monitor_prepare_sparing(plan->counted, plan->counters);
    return profile->monitor ? monitor_begin(profile->monitor) : -1;
}

static int store_samples(struct profile *profile)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(struct xen_xcmiss_sample));

    if (sampler_fetch(&profile->sampler, samples) < 0)
        return -1;
    array_foreach (const struct xen_xcmiss_sample, sample, samples) {
        const struct domain *domain = NULL;

        if (sample->serial != IDLE_SERIAL &&
            !(domain = monitor_domain(profile->monitor, sample->serial, sample->domid)))
            return -1;
        if (perf_file_add(profile->file, sample, domain) < 0)
            return -1;
        shares_add(&profile->shares, sample);
    }
    return perf_file_checkpoint(profile->file);
}

static int follow(struct profile *profile, struct measurement *measurement)
{
    while (!measurement_over(measurement)) {
        gint64 due = MIN(measurement->deadline, g_get_monotonic_time() + FETCH_INTERVAL_US);

        if (monitor_wait(profile->monitor, due, measurement->fd) < 0)
            return -1;
        if (store_samples(profile) < 0)
            return -1;
    }
    return 0;
}

static void print(struct profile *profile, const struct usage *usage, enum format format)
{
    struct summary summary;

    summary_init(&summary, usage, monitor_events(profile->monitor),
                 monitor_domains(profile->monitor), NULL, BY_DOMAIN);
    shares_write(&profile->shares, &summary, profile->host, format, stdout);
    summary_free(&summary);
    symbols_review(profile->symbols);
}

/* Stops the sampler and closes the file, also after a failure, whose message then stands. */
static int finish(struct profile *profile, const struct settings *settings, bool failed)
{
    struct failure earlier = failure_keep();
    int result = sampler_stop(&profile->sampler, &profile->shares.losses);
    struct usage usage;

    usage_init(&usage);
    if (!failed && result >= 0)
        result = monitor_read(profile->monitor, &usage, true);
    if (!failed && result >= 0)
        result = store_samples(profile);
    if (profile->file &&
        perf_file_close(profile->file, profile->shares.losses.lost, profile->host) < 0)
        result = -1;
    if (!failed && result >= 0)
        print(profile, &usage, settings->format);
    usage_free(&usage);
    return failed ? fail_again(earlier) : result;
}

/* Returns the command's status. */
static int measure(struct profile *profile, const struct settings *settings)
{
    struct measurement measurement;

    if (sampler_start(&profile->sampler, monitor_session(profile->monitor), &profile->plan) < 0)
        return -1;

    int result = measurement_begin(&measurement, settings->duration_ns, settings->command,
                                   settings->format != FORMAT_TEXT);

    /* Only now, so that --force costs no old profile if there is to be no new one. */
    if (result >= 0)
        profile->file =
            perf_file_open(settings->path, settings->force, &profile->plan, profile->symbols);
    if (profile->file && !settings->duration_ns && !settings->command)
        notice("sampling until Ctrl-C");
    result = profile->file ? follow(profile, &measurement) : -1;
    if (measurement_cut_short(&measurement))
        notice("%s cut the profile short", signal_name(measurement.signal));
    result = finish(profile, settings, result < 0);

    int status = measurement_end(&measurement);

    return result < 0 ? -1 : status;
}

int command_profile(int argc, char **argv)
{
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    struct settings settings = {.event = "llc-misses", .path = "perf.data", .symbols = symbols};
    struct profile profile = {0};
    int status = -1;

    shares_init(&profile.shares, &profile.plan);
    if (parse(&settings, argc, argv) == 0 && prepare(&profile, &settings) == 0)
        status = measure(&profile, &settings);
    monitor_close(profile.monitor);
    host_unref(profile.host);
    g_clear_pointer(&profile.symbols, g_ptr_array_unref);
    shares_free(&profile.shares);
    return status;
}
