/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/run.h"

#include <sys/utsname.h>

#include "base/fail.h"
#include "base/json.h"
#include "commands/ab/schedulers.h"
#include "commands/ab/setup.h"
#include "commands/ab/watch.h"
#include "commands/ab/workloads.h"
#include "comparison/choice.h"
#include "model/run.h"
#include "recording/recorder.h"

struct active_run {
    struct runner *runner;
    const struct planned_run *planned;
    struct workloads workloads;
    struct watch watch;
    struct monitor *monitor; /* NULL in the warm-up. */
    bool records;
    struct recorder recorder; /* With a monitor of its own, so that a run is the same without it. */
    struct output recording;
    struct host *host;
    struct usage usage;
    json_t *json;
};

/* `end` is that of a run with a duration. */
static int wait_measuring(struct active_run *run, gint64 wake, gint64 end)
{
    int fd = run->runner->shell.fd;

    wake = watch_next(&run->watch, wake);
    if (!run->records)
        return monitor_wait(run->monitor, wake, fd);
    if (recorder_wait(&run->recorder, wake, end, fd))
        return -1;
    return monitor_wait(run->monitor, 0, -1);
}

/* Starts the warm-up's workloads or the measurement's, and waits for its end. */
static int run_phase(struct active_run *run, uint64_t ns)
{
    gint64 start = g_get_monotonic_time(), end = start + ns / NS_PER_US;

    if (workloads_start(&run->workloads, !run->monitor))
        return -1;
    for (;;) {
        gint64 wake = g_get_monotonic_time() < end ? end : G_MAXINT64;
        int status = runner_check_interrupt(run->runner);

        if (!status)
            status = workloads_check(&run->workloads, start, &wake);
        if (!status && run->monitor)
            status = watch_check(&run->watch, run->workloads.jobs, wake == G_MAXINT64);
        if (status || wake == G_MAXINT64)
            return status;
        if (!run->monitor)
            shell_poll(&run->runner->shell, wake);
        else if (wait_measuring(run, wake, ns ? end : G_MAXINT64) < 0)
            return -1;
    }
}

static int check_domain_ran(const struct active_run *run, const struct summary *summary,
                            const char *name)
{
    bool found = false;

    array_foreach (const struct row, row, summary->domains) {
        if (g_strcmp0(name, row->domain->name))
            continue;
        if (row->tally.cpu_ns || !watch_never_ran(&run->watch, name))
            return 0;
        found = true;
    }
    if (found)
        return fail("is for the domain '%s', which was paused or had ended: see 'xl list'", name);
    return fail("is for the domain '%s', but none of that name ran: see 'xl list'", name);
}

static int summarize(struct active_run *run, gint64 started)
{
    const GArray *workloads = run->runner->experiment->workloads;
    struct summary summary;
    int status = 0;

    summary_init(&summary, &run->usage, monitor_events(run->monitor), monitor_domains(run->monitor),
                 NULL, BY_DOMAIN);
    run->json = run_json(&(struct run){&summary, run->host, .started = show_utc(started).text});
    for (unsigned i = 0; !status && i < workloads->len; i++) {
        const char *domain = section_at(workloads, i)->domain;

        if (domain && check_domain_ran(run, &summary, domain))
            status = workloads_fail(&run->workloads, i);
    }
    summary_free(&summary);
    return status;
}

static int prepare_recording(struct active_run *run)
{
    const char *path = folder_recording_path(&run->runner->folder, run->planned);
    g_autofree char *parent = g_path_get_dirname(path);

    run->recorder = (struct recorder){.period_ns = DEFAULT_PERIOD_NS, .max_size = UINT64_MAX};
    if (make_folder(parent))
        return -1;
    if (output_open(&run->recording, path, OUTPUT_REPLACE))
        return -1;
    return recorder_prepare(&run->recorder, run->runner->reservation.held);
}

static int begin_counting(struct active_run *run)
{
    if (run->records && monitor_begin(run->recorder.monitor))
        return -1;
    if (run->records && recorder_begin(&run->recorder, &run->recording, run->host))
        return -1;
    if (monitor_track_shares(run->monitor))
        return -1;
    return monitor_begin(run->monitor);
}

static int end_counting(struct active_run *run)
{
    if (monitor_read(run->monitor, &run->usage, true))
        return -1;
    if (!run->records)
        return 0;
    return recorder_end(&run->recorder, 0) ? -1 : output_commit(&run->recording);
}

static int measure(struct active_run *run)
{
    const struct experiment *experiment = run->runner->experiment;

    run->monitor = monitor_prepare(run->runner->reservation.held, NULL, NULL);
    run->host = run->monitor ? monitor_host(run->monitor) : NULL;
    if (!run->host || schedulers_check_running(experiment, run->planned->variant, run->host))
        return -1;
    if (run->records && prepare_recording(run))
        return -1;
    /* Takes in a SIGCONT from before the measurement, which does it no harm. */
    shell_poll(&run->runner->shell, 0);
    if (watch_begin(&run->watch, run->runner, run->planned->variant, run->host))
        return RUN_FAILED;
    if (begin_counting(run))
        return -1;

    gint64 started = g_get_real_time();
    int status = run_phase(run, experiment->general.duration_ns);

    if (status)
        return status;
    return end_counting(run) ? -1 : summarize(run, started);
}

static void add_experiment(struct active_run *run, const GArray *scores)
{
    const struct experiment *experiment = run->runner->experiment;
    const struct section *variant = run->planned->variant;
    g_autofree char *setup = variant->setup ? g_strjoinv("; ", variant->setup) : NULL;
    g_autoptr(GPtrArray) domains = g_ptr_array_new();
    const char *typed = experiment->general.primary;
    g_auto(GStrv) primary = typed ? measure_list_split(typed) : NULL;
    struct utsname dom0;

    array_foreach (const struct section, workload, experiment->workloads)
        if (workload->domain && !g_ptr_array_find(domains, workload->domain, NULL))
            g_ptr_array_add(domains, (char *)workload->domain);
    g_ptr_array_add(domains, NULL);
    uname(&dom0);
    run_add_experiment(run->json,
                       &(struct run_experiment){
                           .id = text_at(run->runner->folder.state, "id"),
                           .variant = variant->name,
                           .setup = setup,
                           .pair = run->planned->pair,
                           .primary = (const char **)primary,
                           .domains = (const char **)domains->pdata,
                           .sweep = experiment->aa ? NULL : variant->sweep_name,
                           .value = variant->value,
                           .dom0_kernel = dom0.release,
                           .recording = run->records ? folder_recording_name(run->planned) : NULL,
                       },
                       scores);
}

static int warm_up_and_measure(struct active_run *run)
{
    g_autoptr(GArray) scores = g_array_new(false, false, sizeof(struct score));
    int status = run_phase(run, run->runner->experiment->general.warmup_ns);

    usage_init(&run->usage);
    if (!status)
        status = measure(run);
    g_clear_pointer(&run->monitor, monitor_close);
    recorder_free(&run->recorder);
    output_discard(&run->recording);
    if (!status)
        status = workloads_score(&run->workloads, scores);
    if (!status)
        add_experiment(run, scores);
    workloads_stop(&run->workloads);
    watch_free(&run->watch);
    usage_free(&run->usage);
    host_unref(run->host);
    return status;
}

/* From the variant's setup to its teardown. The result goes to `json`, or is added to it. */
static int run_with_events(struct runner *runner, const struct planned_run *planned,
                           const char *events, json_t **json)
{
    struct active_run run = {.runner = runner,
                             .planned = planned,
                             .workloads.runner = runner,
                             .records = runner->experiment->general.record && !*json};
    size_t depth = setup_depth(runner);
    int status = reservation_switch(&runner->reservation, events);

    if (!status)
        status = setup_begin(runner, planned->variant);
    if (!status)
        status = warm_up_and_measure(&run);
    if (*json)
        run_add_repeat(*json, run.json);
    else
        *json = run.json;
    return setup_undo(runner, depth, status);
}

int run_make(struct runner *runner, const struct planned_run *planned)
{
    const struct experiment *experiment = runner->experiment;
    const struct section *variant =
        experiment->aa ? section_at(experiment->variants, 0) : planned->variant;
    const GPtrArray *groups = runner->reservation.groups;
    json_auto_t *json = NULL;
    int status = 0;

    g_string_truncate(runner->transcript, 0);
    runner_set_variable(runner, "XCMISS_VARIANT", variant->name);
    runner_set_variable(runner, "XCMISS_PAIR", show_integer(planned->pair).text);
    runner_set_variable(runner, "XCMISS_VALUE", variant->value);
    for (unsigned i = 0; !status && i < groups->len; i++)
        status = run_with_events(runner, planned, groups->pdata[i], &json);

    if (!status)
        return folder_store_run(&runner->folder, planned, json, runner->transcript->str);
    if (runner->shell.interruptions)
        return status;
    return folder_store_failure(&runner->folder, planned, runner->transcript->str) ? -1 : status;
}
