/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/progress.h"

#include "base/fail.h"
#include "comparison/compare.h"

unsigned progress_missing(const struct runner *runner, unsigned from)
{
    unsigned missing = 0;

    for (unsigned i = from; i < runner->plan->len; i++)
        missing += !folder_has_run(&runner->folder, plan_at(runner->plan, i));
    return missing;
}

unsigned progress_next(const struct runner *runner, unsigned from)
{
    while (from < runner->plan->len && folder_has_run(&runner->folder, plan_at(runner->plan, from)))
        from++;
    return from;
}

static double figure(const struct folder *folder, const char *key)
{
    return json_number_value(json_object_get(folder->state, key));
}

void progress_restart(struct folder *folder)
{
    json_object_set_new(folder->state, "step_began", json_real(g_get_real_time() / 1e6));
}

int progress_count(struct folder *folder)
{
    double seconds = MAX(g_get_real_time() / 1e6 - figure(folder, "step_began"), 0);

    json_object_set_new(folder->state, "timed_seconds",
                        json_real(figure(folder, "timed_seconds") + seconds));
    json_object_set_new(folder->state, "timed_steps", json_real(figure(folder, "timed_steps") + 1));
    progress_restart(folder);
    return folder_save_state(folder);
}

void progress_announce(struct runner *runner, unsigned index, unsigned left)
{
    const struct planned_run *run = plan_at(runner->plan, index);
    const struct section *general = &runner->experiment->general;
    double timed = figure(&runner->folder, "timed_steps");
    double each = timed ? figure(&runner->folder, "timed_seconds") / timed
                        : (general->warmup_ns + general->duration_ns) / 1e9;
    g_autofree char *estimate =
        g_strdup_printf(", %s %s left", timed ? "about" : "at least", show_time(each * left).text);

    folder_say(&runner->folder, "run %u of %u: %s, pair %u%s", index + 1, runner->plan->len,
               run->variant->name, run->pair, each ? estimate : "");
}

static int store_result(struct folder *folder, const struct comparison *comparison)
{
    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    compare_write(comparison, FORMAT_TEXT, out);
    fclose(out);
    return folder_write(folder, "ab-result.txt", text);
}

int progress_conclude(struct runner *runner, enum format format)
{
    char *paths[] = {runner->folder.path, NULL};
    struct comparison *comparison = compare_paths(paths, &(struct compare_options){0});
    int status = -1;

    if (comparison) {
        compare_write(comparison, format, stdout);
        status = store_result(&runner->folder, comparison);
        comparison_free(comparison);
    }
    return progress_check_complete(runner) ? -1 : status;
}

int progress_check_complete(const struct runner *runner)
{
    unsigned missing = progress_missing(runner, 0);

    if (missing)
        return fail(
            "%u of %u runs failed, and are left out: see the .failed files in '%s'. The same "
            "command tries them again",
            missing, runner->plan->len, runner->folder.path);
    return 0;
}
