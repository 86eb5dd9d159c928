/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/resume.h"

#include <stdlib.h>

#include "base/fail.h"
#include "base/json.h"
#include "base/process.h"
#include "commands/ab/guests.h"
#include "commands/ab/progress.h"
#include "commands/ab/reboot.h"
#include "commands/ab/sequence.h"
#include "commands/ab/service.h"
#include "commands/ab/setup.h"
#include "commands/ab/source.h"
#include "grub/grub.h"

/* The index of the run that this boot is for, checked against what has booted; or -1. */
static int find_run(struct runner *runner)
{
    json_t *boot = json_object_get(runner->folder.state, "boot");
    unsigned index = integer_at(boot, "step");

    if (!boot)
        return fail(
            "the host went down during a run, so its Xen may have crashed: nothing was recorded of "
            "that run. To resume, repeat the command that began the experiment");
    if (index >= runner->plan->len)
        return fail("'pairs' has been lowered, so this run is no longer needed: repeat the command "
                    "that began the experiment to finish it");
    if (!reboot_verify(runner, plan_at(runner->plan, index)->variant))
        return index;
    folder_store_failure(&runner->folder, plan_at(runner->plan, index), "");
    return -1;
}

static int check_unchanged(const struct runner *runner)
{
    json_auto_t *definition = experiment_definition(runner->experiment);
    const char *path = runner->experiment->path;
    uint64_t seed = runner->experiment->general.seed;

    if (!json_equal(definition, json_object_get(runner->folder.state, "definition")))
        return fail("%s, or a build that it names, has changed since the experiment began", path);
    /* With no run yet, the folder would take the new seed, and with it another order. */
    if (seed != NO_SEED && seed != folder_saved_seed(runner->folder.path))
        return fail("the seed in %s has changed since the experiment began", path);
    return 0;
}

static int resume(struct runner *runner, const json_t *job)
{
    if (text_at(job, "path")) {
        g_setenv("PATH", text_at(job, "path"), true);
        runner_set_variable(runner, "PATH", text_at(job, "path"));
    }
    if (runner_claim_host(runner, HOST_FILES))
        return grub_booted_build("/")
                   ? -1
                   : fail("the host fell back to its default entry: %s", failure_message());
    setup_recover_host(runner);
    runner->experiment =
        experiment_read(text_at(job, "file") ?: "", json_is_true(json_object_get(job, "aa")));
    if (!runner->experiment || check_unchanged(runner))
        return -1;
    if (sequence_prepare(runner))
        return -1;
    if (source_use_running_xen(&runner->folder, runner->experiment, NULL))
        return -1;

    int index = find_run(runner);

    if (index < 0)
        return -1;
    if (guests_check_running(runner, false))
        return fail("after the boot, %s", failure_message());
    if (reservation_take(&runner->reservation, runner->hypervisor,
                         runner->experiment->general.events))
        return -1;
    if (sequence_run(runner, index, index + 1))
        return -1;

    unsigned next = progress_next(runner, index + 1);

    return next < runner->plan->len ? reboot_into(runner, next) : 0;
}

static int open_job(struct runner *runner, const json_t *job)
{
    const char *output = text_at(job, "output");

    if (runner_open(runner))
        return -1;
    if (!output)
        return fail("no experiment is rebooting this host");
    if (g_file_test(output, G_FILE_TEST_IS_DIR))
        return folder_open(&runner->folder, output);
    return service_remove("/") ? -1 : fail("the experiment's folder '%s' has gone", output);
}

/* However the experiment has ended, the host must not stay on one of its builds unnoticed. */
static int leave_build(struct runner *runner, bool may_reboot)
{
    if (!reboot_is_ours(runner))
        return 0;
    if (may_reboot && !reboot_into_default(runner))
        return 0;
    if (may_reboot)
        folder_say(&runner->folder, "%s", failure_message());
    folder_say(
        &runner->folder,
        "the host still runs one of the experiment's builds: reboot it to return to its own Xen");
    return -1;
}

static int finish(struct runner *runner, int status)
{
    if (status) {
        fail("the experiment has stopped: %s", failure_message());
        reboot_abandon(runner);
    } else if (reboot_uninstall(runner)) {
        status = -1;
    } else {
        status = progress_conclude(runner, FORMAT_TEXT);
    }
    if (status)
        folder_say(&runner->folder, "%s", failure_message());
    fflush(stdout);
    if (leave_build(runner, runner->host_lock >= 0 && !runner->shell.interruptions))
        status = -1;
    return status ? EXIT_FAILURE : 0;
}

int resume_after_boot(void)
{
    json_auto_t *job = service_job("/");
    struct runner runner;
    int status = open_job(&runner, job);

    if (status)
        return runner_close(&runner, status);
    status = resume(&runner, job);
    /* The state names a boot for as long as one is to come. */
    if (status || !json_object_get(runner.folder.state, "boot"))
        status = finish(&runner, status);
    return runner_close(&runner, status);
}

int resume_cancel(void)
{
    json_auto_t *job = service_job("/");
    struct runner runner;

    /* Where the service is running, this makes it put the host back and remove itself. */
    if (job)
        process_run(NULL, "systemctl", "stop", SERVICE_NAME, NULL);
    if (job && service_remove("/"))
        return -1;

    int status = open_job(&runner, job);

    if (!status)
        status = reboot_uninstall(&runner);
    if (!status) {
        folder_say(&runner.folder,
                   "cancelled: to resume, repeat the command that began the experiment");
        leave_build(&runner, false);
    }
    return runner_close(&runner, status);
}
