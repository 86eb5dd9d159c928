/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/run.h"

#include <sys/utsname.h>

#include "base/fail.h"
#include "base/json.h"
#include "base/process.h"
#include "commands/ab/score.h"
#include "commands/ab/setup.h"
#include "model/run.h"
#include "session/monitor.h"

struct active_run {
    struct runner *runner;
    const struct planned_run *planned;
    const GArray *workloads;
    struct job *jobs[MAX_SECTIONS]; /* One for each workload, once it has started. */
    char *outputs[MAX_SECTIONS];    /* The same, once it has been collected. */
    struct monitor *monitor;
    struct host *host;
    json_t *json;
    GArray *scores; /* struct score */
    bool domain_ran[MAX_SECTIONS];
};

#define workload_at(run, index) section_at((run)->workloads, index)

/* The pools of the guests that the file names; failing those, of any guest; else dom0's. */
static bool pool_matters(const struct active_run *run, const struct host_pool *pool)
{
    int best = 0, here = 0;

    array_foreach (const struct host_domain, domain, run->host->domains) {
        bool named = experiment_names_guest(run->runner->experiment, domain->name);
        int rank = named ? 3 : 1 + (domain->id != 0);

        best = MAX(best, rank);
        if (domain->pool == pool->id)
            here = MAX(here, rank);
    }
    return here == best;
}

static int check_scheduler(const struct active_run *run)
{
    const struct section *variant = run->planned->variant;

    array_foreach (const struct host_pool, pool, run->host->pools) {
        if (variant->scheduler && pool_matters(run, pool) &&
            g_ascii_strcasecmp(variant->scheduler, pool->scheduler))
            return fail("%s expects the scheduler %s, but %s runs %s: boot Xen with sched=%s, or "
                        "move the guests to a cpupool that has it",
                        variant->title, variant->scheduler, pool->name, pool->scheduler,
                        variant->scheduler);
    }
    return 0;
}

static int start_workloads(struct active_run *run, bool background)
{
    for (unsigned i = 0; i < run->workloads->len; i++) {
        if (workload_at(run, i)->background != background)
            continue;
        run->jobs[i] = job_start(&run->runner->shell, workload_at(run, i)->run,
                                 run->runner->experiment->directory);
        if (!run->jobs[i])
            return -1;
    }
    return 0;
}

static const char *collect(struct active_run *run, unsigned index)
{
    if (!run->outputs[index])
        run->outputs[index] = runner_collect(run->runner, run->jobs[index]);
    return run->outputs[index];
}

static int fail_workload(struct active_run *run, unsigned index)
{
    collect(run, index);
    return runner_fail_job(run->runner, workload_at(run, index), run->jobs[index]);
}

/* Lowers `wake` to the first time-out among the foreground jobs that still run. */
static int check_jobs(struct active_run *run, gint64 start, gint64 *wake)
{
    for (unsigned i = 0; i < run->workloads->len; i++) {
        const struct section *workload = workload_at(run, i);
        const struct job *job = run->jobs[i];
        gint64 deadline = start + workload->timeout_ns / NS_PER_US;

        if (!job)
            continue;
        if (job->ended && process_check(job->wait_status))
            return fail_workload(run, i);
        if (job->ended && workload->background) {
            fail("ended before the run did: a background workload must last until it is stopped");
            return fail_workload(run, i);
        }
        if (job->ended || workload->background)
            continue;
        if (g_get_monotonic_time() >= deadline) {
            fail("timed out after %s (see 'timeout')", show_time(workload->timeout_ns / 1e9).text);
            return fail_workload(run, i);
        }
        *wake = MIN(*wake, deadline);
    }
    return 0;
}

/* Starts workloads. Waits until `ns` have passed, and those in the foreground have ended. */
static int run_phase(struct active_run *run, bool background, uint64_t ns)
{
    gint64 start = g_get_monotonic_time(), end = start + ns / NS_PER_US;

    if (start_workloads(run, background))
        return -1;
    for (;;) {
        gint64 wake = g_get_monotonic_time() < end ? end : G_MAXINT64;
        int status = runner_check_interrupt(run->runner);

        if (!status)
            status = check_jobs(run, start, &wake);
        if (status || wake == G_MAXINT64)
            return status;
        if (monitor_wait(run->monitor, wake, run->runner->shell.fd) < 0)
            return -1;
    }
}

static int measure(struct active_run *run, struct usage *usage)
{
    const struct section *general = &run->runner->experiment->general;
    struct summary summary;
    int status = run_phase(run, true, general->warmup_ns);

    if (status)
        return status;
    run->host = monitor_host(run->monitor);
    if (!run->host || check_scheduler(run))
        return -1;
    /* This first read drops the warm-up's counts. */
    if (monitor_read(run->monitor, usage, false))
        return -1;
    gint64 started = g_get_real_time();
    status = run_phase(run, false, general->duration_ns);
    if (status)
        return status;
    if (monitor_read(run->monitor, usage, true))
        return -1;

    summary_init(&summary, usage, monitor_events(run->monitor), monitor_domains(run->monitor), NULL,
                 BY_DOMAIN);
    run->json = run_json(&(struct run){&summary, run->host, .started = show_utc(started).text});
    for (unsigned i = 0; i < run->workloads->len; i++)
        array_foreach (const struct row, row, summary.domains)
            run->domain_ran[i] |= !g_strcmp0(workload_at(run, i)->domain, row->domain->name);
    summary_free(&summary);
    return 0;
}

/* `source` is the workload itself, or one of its named scores. */
static int add_score(struct active_run *run, unsigned index, const struct section *source)
{
    const struct section *workload = workload_at(run, index);
    struct score score = {.domain = workload->domain,
                          .workload = workload->name,
                          .name = source == workload ? NULL : source->name,
                          .unit = source->unit,
                          .better = g_strcmp0(source->better, "lower") ? 1 : -1};

    if (!source->score)
        return 0;
    if (score_find(source->score, collect(run, index), &score.value))
        return fail_workload(run, index);
    g_array_append_val(run->scores, score);
    return 0;
}

static int add_scores(struct active_run *run)
{
    for (unsigned i = 0; i < run->workloads->len; i++) {
        const struct section *workload = workload_at(run, i);

        if (workload->domain && !run->domain_ran[i]) {
            fail("is for the domain '%s', but none of that name ran: see 'xl list'",
                 workload->domain);
            return fail_workload(run, i);
        }
        if (add_score(run, i, workload))
            return RUN_FAILED;
        array_foreach (const struct section, score, workload->named_scores)
            if (add_score(run, i, score))
                return RUN_FAILED;
    }
    return 0;
}

static void add_experiment(struct active_run *run)
{
    const struct experiment *experiment = run->runner->experiment;
    const struct section *variant = run->planned->variant;
    g_autofree char *setup = variant->setup ? g_strjoinv("; ", variant->setup) : NULL;
    g_autoptr(GPtrArray) domains = g_ptr_array_new();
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
                           .primary = experiment->general.primary,
                           .domains = (const char **)domains->pdata,
                           .sweep = experiment->aa ? NULL : variant->sweep_name,
                           .value = variant->value,
                           .dom0_kernel = dom0.release,
                       },
                       run->scores);
}

/* Counting starts before the warm-up, so that its own start is over when the measurement begins. */
static int run_workloads(struct active_run *run)
{
    struct usage usage;
    int status;

    run->monitor = monitor_open(run->runner->experiment->general.events, NULL, NULL);
    if (!run->monitor)
        return -1;
    usage_init(&usage);
    status = measure(run, &usage);
    usage_free(&usage);
    monitor_close(run->monitor);
    if (!status)
        status = add_scores(run);
    if (!status)
        add_experiment(run);

    for (unsigned i = 0; i < run->workloads->len; i++) {
        if (run->jobs[i])
            collect(run, i);
        job_free(&run->runner->shell, run->jobs[i]);
        g_free(run->outputs[i]);
    }
    return status;
}

int run_make(struct runner *runner, const struct planned_run *planned)
{
    const struct experiment *experiment = runner->experiment;
    const struct section *variant =
        experiment->aa ? section_at(experiment->variants, 0) : planned->variant;
    g_autoptr(GArray) scores = g_array_new(false, false, sizeof(struct score));
    struct active_run run = {
        .scores = scores, .runner = runner, .planned = planned, .workloads = experiment->workloads};
    size_t depth = setup_depth(runner);
    int status;

    g_string_truncate(runner->transcript, 0);
    runner_set_variable(runner, "XCMISS_VARIANT", variant->name);
    runner_set_variable(runner, "XCMISS_PAIR", show_integer(planned->pair).text);
    runner_set_variable(runner, "XCMISS_VALUE", variant->value);
    status = setup_begin(runner, planned->variant);
    if (!status)
        status = run_workloads(&run);
    status = setup_undo(runner, depth, status);
    runner_set_variable(runner, "XCMISS_VARIANT", NULL);
    runner_set_variable(runner, "XCMISS_PAIR", NULL);
    runner_set_variable(runner, "XCMISS_VALUE", NULL);

    if (!status)
        status = folder_store_run(&runner->folder, planned, run.json, runner->transcript->str);
    else if (!runner->shell.interruptions &&
             folder_store_failure(&runner->folder, planned, runner->transcript->str))
        status = -1;
    host_unref(run.host);
    json_decref(run.json);
    return status;
}
