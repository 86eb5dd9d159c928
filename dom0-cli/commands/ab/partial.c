/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/partial.h"

#include "base/fail.h"
#include "base/json.h"
#include "commands/ab/scripts.h"
#include "render/escape.h"

int partial_list(const struct runner *runner)
{
    const struct experiment *experiment = runner->experiment;
    g_autoptr(GPtrArray) named = scripts_named_files(experiment, experiment->directory);
    json_t *missing = json_array(), *files = json_array();

    for (unsigned i = 0; i < named->len; i++)
        json_array_append_new(files, json_string(named->pdata[i]));
    array_foreach (const struct planned_run, run, runner->plan) {
        const struct section *variant = run->variant;

        if (folder_has_run(&runner->folder, run))
            continue;
        json_array_append_new(missing,
                              json_pack("{si si ss ss? ss? ss}", "pair", run->pair, "number",
                                        (int)(run - plan_at(runner->plan, 0)) + 1, "variant",
                                        variant->name, "xen", variant->build.image, "release",
                                        variant->build.release, "xen_args", variant->xen_args));
    }
    write_json(stdout,
               json_pack("{si sI sb ss? so si so}", "schema", 1, "seed",
                         integer_at(runner->folder.state, "seed"), "reboots", experiment->reboots,
                         "directory", text_at(runner->folder.state, "directory"), "files", files,
                         "runs", runner->plan->len, "missing", missing));
    return 0;
}

static int check_booted(const struct host *host, const struct section *variant)
{
    g_auto(GStrv) wanted = g_strsplit_set(variant->xen_args, " \t", -1);
    g_auto(GStrv) booted = g_strsplit(host->xen.boot_line ?: "", " ", -1);

    if (variant->xen && g_strcmp0(variant->build.id, host->xen.build_id))
        return fail("%s has build id %s, but the running Xen has %s: boot that build",
                    variant->title, variant->build.id, host->xen.build_id ?: "none");
    for (char **option = wanted; *option; option++)
        if (**option && !g_strv_contains((const char **)booted, *option))
            return fail("%s needs %s, which Xen's boot line lacks: boot with it", variant->title,
                        *option);
    return 0;
}

int partial_select(struct runner *runner, uint64_t pair, const GPtrArray *variants)
{
    g_autoptr(Host) host = hypervisor_describe(runner->hypervisor, false);
    g_autoptr(GArray) whole = runner->plan;

    runner->plan = g_array_new(false, false, sizeof(struct planned_run));
    array_foreach (const struct planned_run, run, whole) {
        bool wanted = !variants->len ||
                      g_ptr_array_find_with_equal_func((GPtrArray *)variants, run->variant->name,
                                                       g_str_equal, NULL);

        if (run->pair != pair || !wanted)
            continue;
        if (!host || check_booted(host, run->variant))
            return -1;
        g_array_append_val(runner->plan, *run);
    }
    if (runner->plan->len < MAX(variants->len, 1))
        return fail_usage("the experiment has no such run: --dry-run shows its pairs and variants");
    return 0;
}
