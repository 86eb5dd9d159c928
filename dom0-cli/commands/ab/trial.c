/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/trial.h"

#include <string.h>

#include "base/fail.h"
#include "base/json.h"
#include "base/process.h"
#include "commands/ab/score.h"
#include "model/run.h"
#include "session/monitor.h"

struct trial {
    struct bench *bench;
    const struct step *step;
    const GPtrArray *workloads;
    struct job *jobs[MAX_SECTIONS]; /* One for each workload, once it has started. */
    char *outputs[MAX_SECTIONS];    /* The same, once it has been collected. */
    struct monitor *monitor;
    struct host *host;
    json_t *run;
    bool domain_ran[MAX_SECTIONS];
};

static const struct section *workload_at(const struct trial *trial, unsigned index)
{
    return trial->workloads->pdata[index];
}

/* The pools of the guests that the file names; failing those, of any guest; else dom0's. */
static bool pool_matters(const struct trial *trial, const struct host_pool *pool)
{
    int best = 0, here = 0;

    array_foreach (const struct host_domain, domain, trial->host->domains) {
        bool named = experiment_names_guest(trial->bench->experiment, domain->name);
        int rank = named ? 3 : domain->id ? 2 : 1;

        best = MAX(best, rank);
        if (domain->pool == pool->id)
            here = MAX(here, rank);
    }
    return here == best;
}

static int check_scheduler(const struct trial *trial)
{
    const struct section *variant = trial->step->variant;

    array_foreach (const struct host_pool, pool, trial->host->pools) {

        if (variant->scheduler && pool_matters(trial, pool) &&
            g_ascii_strcasecmp(variant->scheduler, pool->scheduler))
            return fail("%s expects the scheduler %s, but %s runs %s: boot Xen with sched=%s, or "
                        "move the guests to a cpupool that has it",
                        variant->title, variant->scheduler, pool->name, pool->scheduler,
                        variant->scheduler);
    }
    return 0;
}

static int start_workloads(struct trial *trial, bool background)
{
    for (unsigned i = 0; i < trial->workloads->len; i++) {
        if (workload_at(trial, i)->background != background)
            continue;
        trial->jobs[i] = job_start(&trial->bench->shell, workload_at(trial, i)->run,
                                   trial->bench->experiment->directory);
        if (!trial->jobs[i])
            return -1;
    }
    return 0;
}

static const char *collect(struct trial *trial, unsigned index)
{
    if (!trial->outputs[index])
        trial->outputs[index] = bench_collect(trial->bench, trial->jobs[index]);
    return trial->outputs[index];
}

static int blame(struct trial *trial, unsigned index)
{
    collect(trial, index);
    return bench_blame(trial->bench, workload_at(trial, index), trial->jobs[index]);
}

/* Lowers `wake` to the first time-out among the foreground jobs that still run. */
static int check_jobs(struct trial *trial, gint64 start, gint64 *wake)
{
    for (unsigned i = 0; i < trial->workloads->len; i++) {
        const struct section *workload = workload_at(trial, i);
        const struct job *job = trial->jobs[i];
        gint64 deadline = start + workload->timeout_ns / NS_PER_US;

        if (!job)
            continue;
        if (job->ended && process_check(job->wait_status))
            return blame(trial, i);
        if (job->ended && workload->background) {
            fail("ended before the run did: a background workload must last until it is stopped");
            return blame(trial, i);
        }
        if (job->ended || workload->background)
            continue;
        if (g_get_monotonic_time() >= deadline) {
            fail("timed out after %s (see 'timeout')", show_time(workload->timeout_ns / 1e9).text);
            return blame(trial, i);
        }
        *wake = MIN(*wake, deadline);
    }
    return 0;
}

/* Until `ns` have passed, and the foreground jobs that have started have ended. */
static int await(struct trial *trial, uint64_t ns)
{
    gint64 start = g_get_monotonic_time(), end = start + ns / NS_PER_US;

    for (;;) {
        gint64 wake = g_get_monotonic_time() < end ? end : G_MAXINT64;
        int status = bench_check_interrupt(trial->bench) ?: check_jobs(trial, start, &wake);

        if (status || wake == G_MAXINT64)
            return status;
        if (monitor_wait(trial->monitor, wake, trial->bench->shell.fd) < 0)
            return -1;
    }
}

static int measure(struct trial *trial, struct usage *usage)
{
    const struct section *general = &trial->bench->experiment->general;
    struct summary summary;
    int status = start_workloads(trial, true) ?: await(trial, general->warmup_ns);

    if (status)
        return status;
    trial->host = monitor_host(trial->monitor);
    /* This first read drops the warm-up's counts. */
    if (!trial->host || check_scheduler(trial) || monitor_read(trial->monitor, usage, false))
        return -1;
    gint64 started = g_get_real_time();
    status = start_workloads(trial, false) ?: await(trial, general->duration_ns);
    if (status || monitor_read(trial->monitor, usage, true))
        return status ?: -1;

    summary_init(&summary, usage, monitor_events(trial->monitor), monitor_domains(trial->monitor),
                 NULL, BY_DOMAIN);
    trial->run = run_json(&(struct run){&summary, trial->host, .started = show_utc(started).text});
    for (unsigned i = 0; i < trial->workloads->len; i++)
        array_foreach (const struct row, row, summary.domains)
            trial->domain_ran[i] |= !g_strcmp0(workload_at(trial, i)->domain, row->domain->name);
    summary_free(&summary);
    return 0;
}

static int add_scores(struct trial *trial)
{
    const struct section *variant = trial->step->variant;
    g_autofree char *setup = variant->setup ? g_strjoinv("; ", variant->setup) : NULL;
    g_autoptr(GArray) scores = g_array_new(FALSE, FALSE, sizeof(struct score));
    const char *id = text_at(trial->bench->folder.state, "id");

    for (unsigned i = 0; i < trial->workloads->len; i++) {
        const struct section *workload = workload_at(trial, i);
        struct score score = {workload->domain, workload->name,
                              .better = g_strcmp0(workload->better, "lower") ? 1 : -1};

        if (workload->domain && !trial->domain_ran[i]) {
            fail("is for the domain '%s', but none of that name ran: see 'xl list'",
                 workload->domain);
            return blame(trial, i);
        }
        if (!workload->score)
            continue;
        if (score_find(workload->score, collect(trial, i), &score.value))
            return blame(trial, i);
        g_array_append_val(scores, score);
    }
    run_add_experiment(
        trial->run, &(struct run_experiment){id, variant->name, setup, trial->step->pair}, scores);
    return 0;
}

/* Counting starts before the warm-up, so that its own start is over when the measurement begins. */
static int run_workloads(struct trial *trial)
{
    struct usage usage;
    int status;

    trial->monitor = monitor_open(trial->bench->experiment->general.events, NULL, NULL);
    if (!trial->monitor)
        return -1;
    usage_init(&usage);
    status = measure(trial, &usage);
    usage_free(&usage);
    monitor_close(trial->monitor);
    status = status ?: add_scores(trial);

    for (unsigned i = 0; i < trial->workloads->len; i++) {
        if (trial->jobs[i])
            collect(trial, i);
        job_free(&trial->bench->shell, trial->jobs[i]);
        g_free(trial->outputs[i]);
    }
    return status;
}

static void set_variable(struct shell *shell, const char *name, const char *value)
{
    shell->environment = value ? g_environ_setenv(shell->environment, name, value, true)
                               : g_environ_unsetenv(shell->environment, name);
}

int trial_run(struct bench *bench, const struct step *step)
{
    const struct experiment *experiment = bench->experiment;
    const struct section *first = experiment->variants->pdata[0];
    struct trial trial = {.bench = bench, .step = step, .workloads = experiment->workloads};
    size_t depth = bench_depth(bench);
    int status;

    g_string_truncate(bench->transcript, 0);
    set_variable(&bench->shell, "XCMISS_VARIANT", (experiment->aa ? first : step->variant)->name);
    set_variable(&bench->shell, "XCMISS_PAIR", show_integer(step->pair).text);
    status = bench_unwind(bench, depth, bench_enter(bench, step->variant) ?: run_workloads(&trial));
    set_variable(&bench->shell, "XCMISS_VARIANT", NULL);
    set_variable(&bench->shell, "XCMISS_PAIR", NULL);

    if (!status) {
        status = folder_store_run(&bench->folder, step, trial.run, bench->transcript->str);
    } else if (!bench->shell.interruptions) {
        g_string_append_printf(bench->transcript, "\nFailed: %s\n", failure_message());
        status = folder_store_failure(&bench->folder, step, bench->transcript->str) ?: status;
    }
    host_unref(trial.host);
    json_decref(trial.run);
    return status;
}
