/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/setup.h"

#include "base/fail.h"
#include "base/json.h"
#include "commands/ab/leftovers.h"

#define SETTLE_SECONDS 5 /* For a guest that a teardown has told to shut down. */

static json_t *undo_list(const struct runner *runner)
{
    return json_object_get(runner->folder.state, "undo");
}

size_t setup_depth(const struct runner *runner)
{
    return json_array_size(undo_list(runner));
}

int setup_begin(struct runner *runner, const struct section *section)
{
    g_autoptr(Host) host = hypervisor_describe(runner->hypervisor, true);
    int status;

    if (!host)
        return -1;
    json_array_append_new(undo_list(runner),
                          json_pack("{s:s?, s:s, s:o}", "variant", section->name, "boot_id",
                                    boot_id(), "host", host_to_json(host, HOST_WHOLE)));
    status = folder_save_state(&runner->folder);
    for (char **command = section->setup; !status && command && *command; command++) {
        status = runner_command(runner, section, *command, 0);
        if (runner_check_interrupt(runner))
            return -1;
    }
    return status;
}

/* NULL if the file has lost that variant since. */
static const struct section *find_section(const struct experiment *experiment, const char *variant)
{
    array_foreach (const struct section, section, experiment->variants)
        if (!g_strcmp0(variant, section->name))
            return section;
    return variant ? NULL : &experiment->general;
}

/* Every command gets its turn, until a second Ctrl-C. */
static int run_teardown(struct runner *runner, const struct section *section)
{
    char **command = section ? section->teardown : NULL;
    bool failed = false;

    for (; command && *command && runner->shell.interruptions < 2; command++) {
        if (!runner_command(runner, section, *command, 1))
            continue;
        folder_say(&runner->folder, "%s", failure_message());
        failed = true;
    }
    if (failed || (command && *command))
        return fail("the teardown of %s did not succeed: put the host right, then resume",
                    section->title);
    return 0;
}

static int restore(struct runner *runner, json_t *stored, const struct section *section)
{
    g_autoptr(Host) before = host_from_json(stored);
    gint64 deadline = g_get_monotonic_time() + SETTLE_SECONDS * G_USEC_PER_SEC;
    bool is_variant = section && section->name;
    g_autoptr(Host) changed = hypervisor_describe(runner->hypervisor, true);

    if (!changed)
        return -1;
    if (is_variant)
        leftovers_follow_names(before, changed);
    if (hypervisor_restore(runner->hypervisor, before))
        return -1;

    while (is_variant && section->setup) {
        g_autoptr(Host) after = hypervisor_describe(runner->hypervisor, true);

        if (!after)
            return -1;
        if (!leftovers_check(before, after, runner->experiment))
            break;
        if (g_get_monotonic_time() > deadline || runner->shell.interruptions)
            return fail(
                "after a run of %s, %s, which would bias the other variants: undo that now, "
                "and from then on in a 'teardown'",
                section->title, failure_message());
        shell_poll(&runner->shell, g_get_monotonic_time() + G_USEC_PER_SEC / 4);
    }
    return 0;
}

/* Of two failures, the first is shown now and the second is passed on. */
static int combine(struct runner *runner, int first, struct failure kept, int second)
{
    if (first && second)
        folder_say(&runner->folder, "%s", kept.message);
    else if (first)
        fail_again(kept);
    return second ?: first;
}

/* First the teardown, then the settings. */
static int undo_last(struct runner *runner)
{
    size_t top = setup_depth(runner) - 1;
    json_t *undo = json_array_get(undo_list(runner), top);
    const struct section *section = find_section(runner->experiment, text_at(undo, "variant"));
    int status = run_teardown(runner, section);
    struct failure kept = failure_keep();

    /* Settings do not outlive a boot, and domain ids mean nothing after one. */
    if (!g_strcmp0(text_at(undo, "boot_id"), boot_id()))
        status =
            combine(runner, status, kept, restore(runner, json_object_get(undo, "host"), section));
    json_array_remove(undo_list(runner), top);
    return folder_save_state(&runner->folder) ? -1 : status;
}

int setup_undo(struct runner *runner, size_t depth, int status)
{
    while (setup_depth(runner) > depth) {
        struct failure kept = failure_keep();

        status = combine(runner, status, kept, undo_last(runner));
    }
    return status;
}
