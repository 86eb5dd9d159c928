/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each setup in force has a record of all that undoing it takes. The records are in a file of the
 * host's, where any later process finds them. The folder lists them too, for after a crash of the
 * host, when only teardowns are left to do.
 */
#include "commands/ab/setup.h"

#include "base/fail.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "commands/ab/changes.h"

#define SETTLE_SECONDS 5 /* For a guest that a teardown has told to shut down. */

static const char *const variables[] = {"XCMISS_OUTPUT", "XCMISS_VARIANT", "XCMISS_PAIR",
                                        "XCMISS_VALUE", NULL};

size_t setup_depth(const struct runner *runner)
{
    return json_array_size(runner->undo);
}

static int save_for_host(const struct runner *runner)
{
    g_autofree char *text = json_dumps(runner->undo, JSON_COMPACT);

    return setup_depth(runner) ? file_write(runner->undo_path, text, -1)
                               : delete_file(runner->undo_path);
}

static int save(struct runner *runner)
{
    json_t *record;
    size_t i;

    if (save_for_host(runner))
        return -1;
    if (!runner->folder.state)
        return 0;

    json_t *list = json_array();

    json_array_foreach (runner->undo, i, record)
        json_array_append_new(list, json_pack("{s:s?, s:s?}", "variant", text_at(record, "variant"),
                                              "boot_id", text_at(record, "boot_id")));
    json_object_set_new(runner->folder.state, "undo", list);
    return folder_save_state(&runner->folder);
}

static json_t *add_record(struct runner *runner, const struct section *section, const char *boot)
{
    json_t *environment = json_object();

    for (const char *const *name = variables; *name; name++)
        json_object_set_new(environment, *name,
                            json_string(g_environ_getenv(runner->shell.environment, *name)));

    json_t *record = json_pack(
        "{s:s?, s:s?, s:s, s:b, s:o*, s:I, s:o*, s:o, s:o}", "variant", section->name, "boot_id",
        boot, "title", section->title, "has_setup", section->setup != NULL, "teardown",
        json_texts((const char **)section->teardown), "timeout_ns", (json_int_t)section->timeout_ns,
        "directory", json_string(text_keep(g_strescape(runner->experiment->directory, NULL))),
        "environment", environment, "guests", experiment_guests(runner->experiment));

    json_array_append_new(runner->undo, record);
    return record;
}

static int note_host(struct runner *runner, json_t *record, const char *key)
{
    g_autoptr(Host) host = hypervisor_describe(runner->hypervisor, true);

    return host ? json_object_set_new(record, key, host_to_json(host, HOST_WHOLE)) : -1;
}

static int run_setup(struct runner *runner, const struct section *section)
{
    for (char **command = section->setup; *command; command++) {
        int status = runner_command(runner, section, *command, runner->experiment->directory, 0);

        if (runner_check_interrupt(runner))
            return -1;
        if (status)
            return status;
    }
    return 0;
}

int setup_begin(struct runner *runner, const struct section *section)
{
    json_t *record = add_record(runner, section, boot_id());

    if (note_host(runner, record, "host"))
        return -1;
    if (save(runner))
        return -1;
    if (!section->setup)
        return 0;

    int status = run_setup(runner, section);

    if (note_host(runner, record, "after_setup"))
        return -1;
    return save_for_host(runner) ? -1 : status;
}

/* Every command gets its turn, until a second Ctrl-C. */
static int run_teardown(struct runner *runner, const json_t *record)
{
    struct section section = {.title = text_at(record, "title"),
                              .timeout_ns = integer_at(record, "timeout_ns")};
    const char *directory = text_keep(g_strcompress(text_at(record, "directory") ?: ""));
    char **own_environment = runner->shell.environment;
    bool failed = false;
    json_t *command;
    size_t i;

    runner->shell.environment = g_strdupv(own_environment);
    for (const char *const *name = variables; *name; name++)
        runner_set_variable(runner, *name, text_at(json_object_get(record, "environment"), *name));
    /* The file's folder may have gone since a process was killed, and most commands need none. */
    if (!g_file_test(directory, G_FILE_TEST_IS_DIR))
        directory = "/";
    json_array_foreach (json_object_get(record, "teardown"), i, command) {
        if (runner->shell.interruptions > 1) {
            failed = true;
        } else if (runner_command(runner, &section, json_string_value(command), directory, 1)) {
            folder_say(&runner->folder, "%s", failure_message());
            failed = true;
        }
    }
    g_strfreev(runner->shell.environment);
    runner->shell.environment = own_environment;
    if (failed)
        return fail("the teardown of %s did not succeed: undo its setup by hand, then repeat the "
                    "same command to resume",
                    section.title);
    return 0;
}

static int await_undone(struct runner *runner, const struct changes *changes, const char *title)
{
    gint64 deadline = g_get_monotonic_time() + SETTLE_SECONDS * G_USEC_PER_SEC;

    for (;;) {
        g_autoptr(Host) now = hypervisor_describe(runner->hypervisor, true);

        if (!now)
            return -1;
        if (!changes_check_undone(changes, now))
            return 0;
        if (g_get_monotonic_time() > deadline || runner->shell.interruptions)
            return fail("after a run of %s, %s, which would bias the other variants: undo that by "
                        "hand, and add a 'teardown' that undoes it after each run",
                        title, failure_message());
        shell_poll(&runner->shell, g_get_monotonic_time() + G_USEC_PER_SEC / 4);
    }
}

static int restore(struct runner *runner, const json_t *record, struct host *before_teardown)
{
    bool has_setup = json_is_true(json_object_get(record, "has_setup"));
    json_t *after = json_object_get(record, has_setup ? "after_setup" : "host");
    g_autoptr(Host) before = host_from_json(json_object_get(record, "host"));
    /* A setup that was killed has no description of its end. */
    g_autoptr(Host) after_setup = after ? host_from_json(after) : host_ref(before_teardown);
    g_autoptr(Host) now = hypervisor_describe(runner->hypervisor, true);
    struct changes changes = {before, after_setup, before_teardown,
                              json_object_get(record, "guests")};
    g_autofree char *others = changes_keep_others(&changes);

    if (!now)
        return -1;
    if (others && text_at(record, "variant"))
        folder_say(
            &runner->folder,
            "the settings of %s have changed, but no setup changed them, so they are not put back",
            others);
    changes_follow_names(&changes, now);
    if (hypervisor_restore(runner->hypervisor, before))
        return -1;
    return has_setup && text_at(record, "variant")
               ? await_undone(runner, &changes, text_at(record, "title"))
               : 0;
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
    const json_t *record = json_array_get(runner->undo, top);
    g_autoptr(Host) before_teardown = hypervisor_describe(runner->hypervisor, true);
    int status = run_teardown(runner, record);
    struct failure kept = failure_keep();

    /* Settings do not outlive a boot, and domain ids mean nothing after one. */
    if (!g_strcmp0(text_at(record, "boot_id"), boot_id()) && json_object_get(record, "host"))
        status = combine(runner, status, kept,
                         before_teardown ? restore(runner, record, before_teardown) : -1);
    json_array_remove(runner->undo, top);
    return save(runner) ? -1 : status;
}

int setup_undo(struct runner *runner, size_t depth, int status)
{
    while (setup_depth(runner) > depth) {
        struct failure kept = failure_keep();

        status = combine(runner, status, kept, undo_last(runner));
    }
    return status;
}

static void recover(struct runner *runner)
{
    if (setup_depth(runner))
        folder_say(&runner->folder, "putting back what an earlier 'xcmiss ab' left changed");
    /* A teardown may well fail here, finding half of its work done. */
    if (setup_undo(runner, 0, 0))
        folder_say(&runner->folder, "going on, although %s", failure_message());
}

void setup_recover_host(struct runner *runner)
{
    json_auto_t *records = json_load_file(runner->undo_path, 0, NULL);

    json_array_extend(runner->undo, records);
    recover(runner);
}

static const struct section *find_section(const struct experiment *experiment, const char *variant)
{
    static const struct section lost = {.name = "",
                                        .title = "a variant that is no longer in the file"};

    array_foreach (const struct section, section, experiment->variants)
        if (!g_strcmp0(variant, section->name))
            return section;
    return variant ? &lost : &experiment->general;
}

void setup_recover_folder(struct runner *runner)
{
    json_t *entry;
    size_t i;

    json_array_foreach (json_object_get(runner->folder.state, "undo"), i, entry) {
        const char *boot = text_at(entry, "boot_id");
        json_t *host = json_object_get(entry, "host");

        /* The host's file had it. 0.1.0 had no such file, and kept the settings here. */
        if (!host && !g_strcmp0(boot, boot_id()))
            continue;

        json_t *record =
            add_record(runner, find_section(runner->experiment, text_at(entry, "variant")), boot);

        json_object_set(record, "host", host);
    }
    recover(runner);
}
