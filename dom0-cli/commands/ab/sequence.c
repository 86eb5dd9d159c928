/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/sequence.h"

#include "base/fail.h"
#include "base/json.h"
#include "commands/ab/checks.h"
#include "commands/ab/partial.h"
#include "commands/ab/progress.h"
#include "commands/ab/reboot.h"
#include "commands/ab/run.h"
#include "commands/ab/setup.h"
#include "commands/ab/source.h"

#define FAILURES_IN_A_ROW 3 /* Of one variant, after which the experiment stops. */

int sequence_prepare(struct runner *runner)
{
    runner_set_variable(runner, "XCMISS_OUTPUT", runner->folder.path);
    if (runner->hypervisor)
        setup_recover_folder(runner);
    if (folder_adopt(&runner->folder, runner->experiment))
        return -1;
    runner->plan = plan_runs(runner->experiment, integer_at(runner->folder.state, "seed"));
    return source_store(&runner->folder, runner->experiment);
}

/* Without builds of its own, an experiment must stay on the Xen that it began on. */
static int check_same_xen(struct runner *runner, bool begun)
{
    g_autoptr(Host) host = hypervisor_describe(runner->hypervisor, false);
    json_t *state = runner->folder.state;
    json_auto_t *now = host_to_json(host, HOST_XEN);
    const json_t *xen_then = json_object_get(state, "xen");

    if (!host)
        return -1;
    if (begun && xen_then && !agree_at(state, now, "xen")) {
        /* Its Xen has an interface that this program cannot use. 0.1.0 noted none. */
        bool upgraded = MAX(integer_at(state, "interface"), 1) != XEN_XCMISS_ABI_VERSION;

        if (upgraded && !g_ascii_strcasecmp(host->cpu.vendor ?: "", "amd"))
            return fail(
                "the runs in '%s' were made by an older xcmiss, which on AMD did not count the "
                "prefetcher's misses, so new runs would not be comparable: give -o a new folder",
                runner->folder.path);
        if (!upgraded || !agree_at(xen_then, json_object_get(now, "xen"), "boot_line"))
            return fail(
                "the runs in '%s' were made on another Xen build or boot line: boot that one to "
                "resume, or give -o a new folder",
                runner->folder.path);
        folder_say(&runner->folder, "the earlier runs were made with an older xcmiss and Xen; the "
                                    "comparison lists both builds");
    }
    json_object_update(state, now);
    return json_object_set_new(state, "interface", json_integer(XEN_XCMISS_ABI_VERSION));
}

static bool keeps_failing(const struct runner *runner, const struct planned_run *run)
{
    for (unsigned back = 1; back < FAILURES_IN_A_ROW; back++)
        if (run->pair <= back ||
            folder_has_run(&runner->folder,
                           &(struct planned_run){run->pair - back, run->variant, 0}))
            return false;
    return true;
}

static int run_one(struct runner *runner, unsigned index, unsigned left)
{
    const struct planned_run *run = plan_at(runner->plan, index);

    if (runner_check_interrupt(runner))
        return -1;
    progress_announce(runner, index, left);
    g_usleep(run->delay_us);

    int status = run_make(runner, run);

    if (status != RUN_FAILED)
        return status ? -1 : progress_count(&runner->folder);
    progress_restart(&runner->folder);
    folder_say(&runner->folder, "run failed: %s", failure_message());
    if (keeps_failing(runner, run))
        return fail(
            "%s failed %d times in a row: see %s/%s/%03u.failed. Repeat the same command to resume",
            run->variant->title, FAILURES_IN_A_ROW, runner->folder.path, run->variant->name,
            run->pair);
    return 0;
}

int sequence_run(struct runner *runner, unsigned from, unsigned to)
{
    unsigned left = progress_missing(runner, from);
    int status = setup_begin(runner, &runner->experiment->general) ? -1 : 0;

    if (runner->reservation.groups->len > 1)
        folder_say(&runner->folder,
                   "the events do not fit the counters at once, so each run is made %u times",
                   runner->reservation.groups->len);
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

/* Changes nothing. `hypervisor` is there if this is the host that will run the experiment. */
static int check(struct runner *runner, const struct sequence_options *options)
{
    const struct experiment *experiment = runner->experiment;
    struct probe probe;

    if (!runner->hypervisor)
        return checks_run(experiment, NULL);
    probe_open(&probe);

    int status = checks_run(experiment, &probe);

    probe_close(&probe);
    if (status)
        return -1;
    /* Only variants with builds of their own can do without a Xen that counts. */
    if (probe.obstacle && !section_at(experiment->variants, 0)->xen)
        return fail_again(probe.failure);
    return experiment->reboots && !options->pair ? reboot_check(runner, options->output) : 0;
}

static int show_plan(struct runner *runner, const struct sequence_options *options)
{
    uint64_t seed = runner->experiment->general.seed;

    if (seed == NO_SEED && options->output)
        seed = folder_saved_seed(options->output);
    plan_print(runner->experiment, seed == NO_SEED ? g_random_int() : seed, stdout);
    if (seed == NO_SEED)
        puts("The real experiment will have another order. To fix the order, set 'seed' in the "
             "file.");
    runner->hypervisor = hypervisor_open(NULL);
    if (!runner->hypervisor)
        puts("The host was not checked: for that, run this as root in its dom0.");
    fflush(stdout);
    return check(runner, options);
}

static int open_folder(struct runner *runner, const struct sequence_options *options)
{
    return folder_open(&runner->folder, options->output) ? -1 : sequence_prepare(runner);
}

static int run_on_this_host(struct runner *runner, const struct sequence_options *options)
{
    const struct experiment *experiment = runner->experiment;
    bool reboots = experiment->reboots && !options->pair;

    if (reboots && !options->allow_reboot)
        return fail_usage("the variants are Xen builds or boot options, so each run reboots this "
                          "host: add --allow-reboot to permit that, or --dry-run to see the plan");
    if (runner_claim_host(runner, options->host_files))
        return -1;
    setup_recover_host(runner);
    if (check(runner, options))
        return -1;
    if (!reboots &&
        reservation_take(&runner->reservation, runner->hypervisor, experiment->general.events))
        return -1;
    if (open_folder(runner, options))
        return -1;
    return options->pair ? make_one_pair(runner, options) : make_all(runner, options->format);
}

static int start(struct runner *runner, const struct sequence_options *options)
{
    runner->experiment = experiment_read(options->file, options->aa);
    if (!runner->experiment)
        return -1;
    if (options->dry_run)
        return show_plan(runner, options);
    if (!options->prepare && !options->conclude)
        return run_on_this_host(runner, options);
    if (options->prepare && check(runner, options))
        return -1;
    if (open_folder(runner, options))
        return -1;
    return options->prepare ? partial_list(runner) : progress_conclude(runner, options->format);
}

int sequence_start(const struct sequence_options *options)
{
    struct runner runner;
    int status = runner_open(&runner);

    return runner_close(&runner, status ? -1 : start(&runner, options));
}
