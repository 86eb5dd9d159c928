/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/runner.h"

#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "base/json.h"
#include "base/process.h"
#include "commands/ab/progress.h"
#include "commands/ab/reboot.h"
#include "commands/ab/service.h"
#include "commands/ab/trial.h"
#include "grub/grub.h"
#include "session/monitor.h"

enum {
    FAILURES_IN_A_ROW = 3 /* Of one variant, after which the experiment stops. */
};

static const struct step *step_at(const GArray *steps, unsigned index)
{
    return &g_array_index(steps, struct step, index);
}

static GArray *saved_plan(const struct bench *bench)
{
    return plan_steps(bench->experiment, integer_at(bench->folder.state, "seed"));
}

/* Finds an unpatched Xen or a wrong event before any command has run. */
static int check_counting(const struct bench *bench)
{
    struct monitor *monitor = monitor_open(bench->experiment->general.events, NULL, NULL);

    if (!monitor)
        return -1;
    monitor_close(monitor);
    return 0;
}

/* Undoes what a process that was killed, or whose host went down, had set up. */
static void recover(struct bench *bench)
{
    if (!bench_depth(bench))
        return;
    folder_say(&bench->folder, "putting back what an earlier 'xcmiss ab' left changed");
    /* A teardown may well fail here, finding half of its work done. */
    if (bench_unwind(bench, 0, 0))
        folder_say(&bench->folder, "going on, although %s", failure_message());
}

static int prepare(struct bench *bench)
{
    struct shell *shell = &bench->shell;

    shell->environment =
        g_environ_setenv(shell->environment, "XCMISS_OUTPUT", bench->folder.path, true);
    recover(bench);
    return folder_adopt(&bench->folder, bench->experiment);
}

/* Without builds of its own, an experiment must stay on the Xen that it began on. */
static int check_same_xen(struct bench *bench, bool begun)
{
    g_autoptr(Host) host = hypervisor_describe(bench->hypervisor, false);
    json_auto_t *now = host_to_json(host, HOST_XEN);

    if (!host)
        return -1;
    if (begun && json_object_get(bench->folder.state, "xen") &&
        !agree_at(bench->folder.state, now, "xen"))
        return fail(
            "the runs in '%s' were made on another Xen build or boot line: boot that one to "
            "resume, or give -o a new folder",
            bench->folder.path);
    json_object_update(bench->folder.state, now);
    return 0;
}

static bool keeps_failing(const struct bench *bench, const struct step *step)
{
    for (unsigned back = 1; back < FAILURES_IN_A_ROW; back++)
        if (step->pair <= back ||
            folder_has_run(&bench->folder, &(struct step){step->pair - back, step->variant}))
            return false;
    return true;
}

static int run_step(struct bench *bench, const GArray *steps, unsigned index, unsigned left)
{
    const struct step *step = step_at(steps, index);
    int status;

    progress_announce(bench, steps, index, left);
    status = trial_run(bench, step);
    if (!status)
        return progress_count(&bench->folder);
    if (status < 0)
        return -1;
    progress_restart(&bench->folder);
    folder_say(&bench->folder, "run failed: %s", failure_message());
    if (keeps_failing(bench, step))
        return fail("%s failed %d times in a row: see %s/%s/%03u.failed. The same command resumes",
                    step->variant->title, FAILURES_IN_A_ROW, bench->folder.path,
                    step->variant->name, step->pair);
    return 0;
}

/* Makes the missing runs from `from` up to `to`, within the experiment's setup and teardown. */
static int run_steps(struct bench *bench, const GArray *steps, unsigned from, unsigned to)
{
    unsigned left = progress_missing(&bench->folder, steps, from);
    int status = bench_enter(bench, &bench->experiment->general) ? -1 : 0;

    if (!bench->experiment->reboots)
        progress_restart(&bench->folder);
    for (unsigned i = from; !status && i < to; i++)
        if (!folder_has_run(&bench->folder, step_at(steps, i)))
            status = bench_check_interrupt(bench) ?: run_step(bench, steps, i, left--);
    return bench_unwind(bench, 0, status);
}

/* The first step from `from` on that has no run; steps->len if there is none. */
static unsigned next_missing(const struct bench *bench, const GArray *steps, unsigned from)
{
    while (from < steps->len && folder_has_run(&bench->folder, step_at(steps, from)))
        from++;
    return from;
}

static void say_disarmed(struct bench *bench)
{
    g_autofree char *reason = g_strdup(failure_message());

    if (reboot_disarm(bench))
        folder_say(&bench->folder, "%s", failure_message());
    fail("%s", reason);
}

static int start_rebooting(struct bench *bench, const GArray *steps, unsigned missing)
{
    unsigned first = next_missing(bench, steps, 0);

    json_object_set_new(bench->folder.state, "reboots_left", json_integer(missing + 1));
    folder_say(
        &bench->folder,
        "this takes %u reboots. Progress goes to %s/ab-log.txt; 'xcmiss ab --cancel' stops it",
        missing + 1, bench->folder.path);
    progress_restart(&bench->folder);
    if (!reboot_into(bench, step_at(steps, first), first))
        return 0;
    say_disarmed(bench);
    return -1;
}

static int start(struct bench *bench, const struct runner_options *options)
{
    g_autoptr(GArray) steps = NULL;
    unsigned missing;
    bool reboots;

    bench->experiment = experiment_read(options->file, options->aa);
    if (!bench->experiment)
        return -1;
    reboots = bench->experiment->reboots;
    if (reboots && !options->allow_reboot)
        return fail_usage("the variants are Xen builds, so each run reboots this host: add "
                          "--allow-reboot if it may, or --dry-run to see the plan");
    if (bench_claim_host(bench, options->host_lock) ||
        (reboots ? reboot_check(bench, options->output) : check_counting(bench)) ||
        folder_open(&bench->folder, options->output) || prepare(bench))
        return -1;

    steps = saved_plan(bench);
    missing = progress_missing(&bench->folder, steps, 0);
    if (missing && missing < steps->len)
        folder_say(&bench->folder, "resuming: %u of %u runs are done", steps->len - missing,
                   steps->len);
    if (missing && reboots)
        return start_rebooting(bench, steps, missing);
    if (missing &&
        (check_same_xen(bench, missing < steps->len) || run_steps(bench, steps, 0, steps->len)))
        return -1;
    return progress_conclude(bench, steps, options->format);
}

static int finish(struct bench *bench, int status)
{
    if (status && bench->folder.state)
        folder_log(&bench->folder, failure_message());
    bench_close(bench);
    return status;
}

int runner_start(const struct runner_options *options)
{
    struct bench bench;

    return finish(&bench, bench_open(&bench) ?: start(&bench, options));
}

/* The step that this boot is for, checked against what has booted. */
static int arrive(struct bench *bench, const GArray *steps, unsigned *index)
{
    json_t *boot = json_object_get(bench->folder.state, "boot");
    g_autofree char *reason = NULL;

    if (!boot)
        return fail("the host went down during a run, so its Xen may have crashed: nothing was "
                    "recorded of that run. The command that began the experiment resumes it");
    *index = integer_at(boot, "step");
    if (*index >= steps->len)
        return fail("the experiment now has fewer pairs: the command that began it concludes it");
    if (!reboot_verify(bench, step_at(steps, *index)))
        return 0;
    reason = g_strconcat("Failed: ", failure_message(), "\n", NULL);
    folder_store_failure(&bench->folder, step_at(steps, *index), reason);
    return -1;
}

static int conclude_and_go_home(struct bench *bench, const GArray *steps)
{
    int status = reboot_disarm(bench) ?: progress_conclude(bench, steps, FORMAT_TEXT);

    if (status)
        folder_say(&bench->folder, "%s", failure_message());
    fflush(stdout);
    return reboot_home(bench) ?: status;
}

static int resume(struct bench *bench, const json_t *job)
{
    const char *path = text_at(job, "path");
    g_autofree char *booted = grub_booted_build("/");
    json_auto_t *definition = NULL;
    g_autoptr(GArray) steps = NULL;
    unsigned index = 0;

    if (path) {
        setenv("PATH", path, true);
        bench->shell.environment = g_environ_setenv(bench->shell.environment, "PATH", path, true);
    }
    bench->experiment =
        experiment_read(text_at(job, "file") ?: "", json_is_true(json_object_get(job, "aa")));
    if (!bench->experiment)
        return -1;
    if (bench_claim_host(bench, HOST_LOCK))
        return booted ? -1 : fail("the host fell back to its default entry: %s", failure_message());
    definition = experiment_definition(bench->experiment);
    if (!json_equal(definition, json_object_get(bench->folder.state, "definition")))
        return fail("%s, or a build that it names, has changed since the experiment began",
                    bench->experiment->path);

    uint64_t seed = bench->experiment->general.seed;
    /* With no run yet, the folder would take the new seed, and with it another order. */
    if (seed != NO_SEED && seed != folder_saved_seed(bench->folder.path))
        return fail("the seed in %s has changed since the experiment began",
                    bench->experiment->path);
    steps = saved_plan(bench);
    if (prepare(bench) || arrive(bench, steps, &index) || run_steps(bench, steps, index, index + 1))
        return -1;
    index = next_missing(bench, steps, index + 1);
    return index < steps->len ? reboot_into(bench, step_at(steps, index), index)
                              : conclude_and_go_home(bench, steps);
}

static int open_job_folder(struct bench *bench, const json_t *job)
{
    const char *output = text_at(job, "output");

    if (!output)
        return fail("no experiment is rebooting this host");
    if (!g_file_test(output, G_FILE_TEST_IS_DIR))
        return service_remove("/") ?: fail("the experiment's folder '%s' has gone", output);
    return folder_open(&bench->folder, output);
}

int runner_resume(void)
{
    json_auto_t *job = service_job("/");
    struct bench bench;

    if (bench_open(&bench) || open_job_folder(&bench, job))
        return finish(&bench, -1);
    if (!resume(&bench, job))
        return finish(&bench, 0);
    fail("the experiment has stopped: %s", failure_message());
    say_disarmed(&bench);
    return finish(&bench, -1);
}

int runner_cancel(void)
{
    json_auto_t *job = service_job("/");
    struct bench bench;

    /* Where the service is running, this makes it put the host back and disarm itself. */
    if (job)
        process_run(NULL, "systemctl", "stop", SERVICE_NAME, NULL);
    if (bench_open(&bench) || (job && service_remove("/")) || open_job_folder(&bench, job) ||
        reboot_disarm(&bench))
        return finish(&bench, -1);
    folder_say(&bench.folder, "cancelled: the command that began the experiment resumes it");
    return finish(&bench, 0);
}
