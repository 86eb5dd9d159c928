/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/sequence.h"

#include "base/fail.h"
#include "base/json.h"
#include "commands/ab/partial.h"
#include "commands/ab/progress.h"
#include "commands/ab/reboot.h"
#include "commands/ab/run.h"
#include "commands/ab/setup.h"
#include "commands/ab/source.h"
#include "session/monitor.h"

#define FAILURES_IN_A_ROW 3 /* Of one variant, after which the experiment stops. */

/* Finds an unpatched Xen or a wrong event before any command has run. */
static int check_counting(const struct runner *runner)
{
    struct monitor *monitor = monitor_open(runner->experiment->general.events, NULL, NULL);

    if (!monitor)
        return -1;
    monitor_close(monitor);
    return 0;
}

int sequence_recover(struct runner *runner)
{
    runner_set_variable(runner, "XCMISS_OUTPUT", runner->folder.path);
    if (setup_depth(runner))
        folder_say(&runner->folder, "putting back what an earlier 'xcmiss ab' left changed");
    /* A teardown may well fail here, finding half of its work done. */
    if (setup_undo(runner, 0, 0))
        folder_say(&runner->folder, "going on, although %s", failure_message());
    return 0;
}

int sequence_prepare(struct runner *runner)
{
    if (folder_adopt(&runner->folder, runner->experiment))
        return -1;
    runner->plan = plan_runs(runner->experiment, integer_at(runner->folder.state, "seed"));
    return source_store(&runner->folder, runner->experiment);
}

/* Without builds of its own, an experiment must stay on the Xen that it began on. */
static int check_same_xen(struct runner *runner, bool begun)
{
    g_autoptr(Host) host = hypervisor_describe(runner->hypervisor, false);
    json_auto_t *now = host_to_json(host, HOST_XEN);

    if (!host)
        return -1;
    if (begun && json_object_get(runner->folder.state, "xen") &&
        !agree_at(runner->folder.state, now, "xen"))
        return fail(
            "the runs in '%s' were made on another Xen build or boot line: boot that one to "
            "resume, or give -o a new folder",
            runner->folder.path);
    json_object_update(runner->folder.state, now);
    return 0;
}

static bool keeps_failing(const struct runner *runner, const struct planned_run *run)
{
    for (unsigned back = 1; back < FAILURES_IN_A_ROW; back++)
        if (run->pair <= back ||
            folder_has_run(&runner->folder, &(struct planned_run){run->pair - back, run->variant}))
            return false;
    return true;
}

static int run_one(struct runner *runner, unsigned index, unsigned left)
{
    const struct planned_run *run = plan_at(runner->plan, index);

    if (runner_check_interrupt(runner))
        return -1;
    progress_announce(runner, index, left);

    int status = run_make(runner, run);

    if (status != RUN_FAILED)
        return status ? -1 : progress_count(&runner->folder);
    progress_restart(&runner->folder);
    folder_say(&runner->folder, "run failed: %s", failure_message());
    if (keeps_failing(runner, run))
        return fail("%s failed %d times in a row: see %s/%s/%03u.failed. The same command resumes",
                    run->variant->title, FAILURES_IN_A_ROW, runner->folder.path, run->variant->name,
                    run->pair);
    return 0;
}

int sequence_run(struct runner *runner, unsigned from, unsigned to)
{
    unsigned left = progress_missing(runner, from);
    int status = setup_begin(runner, &runner->experiment->general) ? -1 : 0;

    if (!runner->experiment->reboots)
        progress_restart(&runner->folder);
    for (unsigned i = from; !status && i < to; i++)
        if (!folder_has_run(&runner->folder, plan_at(runner->plan, i)))
            status = run_one(runner, i, left--);
    return setup_undo(runner, 0, status);
}

static int start_rebooting(struct runner *runner, unsigned missing)
{
    g_autoptr(Host) host = hypervisor_describe(runner->hypervisor, false);

    if (!host || source_use_running_xen(&runner->folder, runner->experiment, host->xen.build_id))
        return -1;
    json_object_set_new(runner->folder.state, "reboots_left", json_integer(missing + 1));
    folder_say(
        &runner->folder,
        "this takes %u reboots. Progress goes to %s/ab-log.txt; 'xcmiss ab --cancel' stops it",
        missing + 1, runner->folder.path);
    progress_restart(&runner->folder);
    return reboot_into(runner, progress_next(runner, 0)) ? reboot_abandon(runner) : 0;
}

static int open_folder(struct runner *runner, const struct sequence_options *options)
{
    if (folder_open(&runner->folder, options->output))
        return -1;
    if (runner->hypervisor && sequence_recover(runner))
        return -1;
    return sequence_prepare(runner);
}

static int make_one_pair(struct runner *runner, const struct sequence_options *options)
{
    if (partial_select(runner, options->pair, options->variants))
        return -1;
    if (progress_missing(runner, 0) && sequence_run(runner, 0, runner->plan->len))
        return -1;
    return progress_check_complete(runner);
}

static int make_all(struct runner *runner, enum format format)
{
    unsigned all = runner->plan->len, missing = progress_missing(runner, 0);

    if (missing && missing < all)
        folder_say(&runner->folder, "resuming: %u of %u runs are done", all - missing, all);
    if (missing && runner->experiment->reboots)
        return start_rebooting(runner, missing);
    if (missing && check_same_xen(runner, missing < all))
        return -1;
    if (missing && sequence_run(runner, 0, all))
        return -1;
    return progress_conclude(runner, format);
}

static int start(struct runner *runner, const struct sequence_options *options)
{
    runner->experiment = experiment_read(options->file, options->aa);
    if (!runner->experiment)
        return -1;
    if (options->prepare || options->conclude) {
        if (open_folder(runner, options))
            return -1;
        return options->prepare ? partial_list(runner) : progress_conclude(runner, options->format);
    }

    bool reboots = runner->experiment->reboots && !options->pair;

    if (reboots && !options->allow_reboot)
        return fail_usage(
            "the variants are Xen builds or boot options, so each run reboots this host: add "
            "--allow-reboot if it may, or --dry-run to see the plan");
    if (runner_claim_host(runner, options->host_lock))
        return -1;
    if (reboots ? reboot_check(runner, options->output) : check_counting(runner))
        return -1;
    if (open_folder(runner, options))
        return -1;
    return options->pair ? make_one_pair(runner, options) : make_all(runner, options->format);
}

int sequence_start(const struct sequence_options *options)
{
    struct runner runner;
    int status = runner_open(&runner);

    return runner_close(&runner, status ? -1 : start(&runner, options));
}
