/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/checks.h"

#include "base/fail.h"
#include "base/process.h"
#include "commands/ab/schedulers.h"
#include "commands/ab/scripts.h"
#include "comparison/choice.h"
#include "comparison/compare.h"
#include "events/local.h"
#include "events/portable.h"
#include "events/spelling.h"
#include "grub/origin.h"

/* A boot option that every Xen has, by which we know that we can read the image. */
#define COMMON_OPTION "loglvl"

static int check_commands(const struct experiment *experiment)
{
    g_autoptr(GPtrArray) commands = scripts_commands(experiment);
    g_autoptr(GHashTable) checked = g_hash_table_new(g_str_hash, g_str_equal);

    for (unsigned i = 0; i < commands->len; i++) {
        char *command = commands->pdata[i];

        if (g_hash_table_add(checked, command) &&
            process_run(NULL, "sh", "-nc", "--", command, NULL))
            return fail("%s: the command '%.100s' cannot run: %s", experiment->path, command,
                        failure_message());
    }
    return 0;
}

/* On another CPU than this one, only a portable name can be seen to be mistyped. */
static bool looks_mistyped(const char *name)
{
    return g_regex_match_simple("^(?!r[[:xdigit:]]+$)[a-z0-9-]+$", name, G_REGEX_RAW, 0) &&
           !portable_find(name);
}

static int check_events(const struct experiment *experiment, const struct probe *probe)
{
    g_auto(GStrv) names = spelling_split(experiment->general.events ?: "");
    struct xen_xcmiss_info pmu;
    struct event_set set;

    local_cpu(&pmu);
    pmu = with_any_counters(probe ? &probe->pmu : &pmu);
    for (char **name = names; *name; name++)
        if ((probe || looks_mistyped(*name)) && events_resolve(*name, &pmu, &set))
            return fail_in(experiment, &experiment->general);
    return 0;
}

static int check_primary(const struct experiment *experiment)
{
    g_auto(GStrv) primaries = measure_list_split(experiment->general.primary ?: "");
    g_auto(GStrv) events = spelling_split(experiment->general.events ?: DEFAULT_EVENTS);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    struct spelling spelling;

    for (char **event = events; *event; event++) {
        bool has_label = !spelling_parse(*event, &spelling) && spelling.label;

        g_ptr_array_add(names, has_label ? (char *)spelling.label : *event);
    }
    array_foreach (const struct section, workload, experiment->workloads)
        array_foreach (const struct section, score, workload->named_scores)
            g_ptr_array_add(names, (char *)score->name);
    g_ptr_array_add(names, NULL);
    for (char **primary = primaries; *primary; primary++) {
        if (!primary_check(*primary, (const char **)names->pdata))
            continue;
        fail("primary: %s", failure_message());
        return fail_in(experiment, &experiment->general);
    }
    return 0;
}

/* An option may well be for one of the builds only. */
static bool some_build_has_option(const struct experiment *experiment, const char *name)
{
    array_foreach (const struct section, variant, experiment->variants)
        if (xen_build_has_string(&variant->build, name) ||
            !xen_build_has_string(&variant->build, COMMON_OPTION))
            return true;
    return false;
}

/* Xen ignores an option that it does not know, so two variants would be the same. */
static int check_options(const struct experiment *experiment, const struct section *variant,
                         GHashTable *checked)
{
    g_auto(GStrv) options = g_strsplit_set(variant->xen_args, " \t", -1);

    for (char **option = options; *option; option++) {
        (*option)[strcspn(*option, "=")] = '\0';

        const char *name =
            g_intern_string(*option + (g_str_has_prefix(*option, "no-") ? strlen("no-") : 0));

        if (*name && g_hash_table_add(checked, (char *)name) &&
            !some_build_has_option(experiment, name))
            return fail("has the boot option '%s', which its Xen does not know: check the spelling",
                        *option);
    }
    return 0;
}

static int check_build(const struct xen_build *build)
{
    if (!xen_build_has_string(build, "xcmiss") && xen_build_has_string(build, COMMON_OPTION))
        return fail("has a Xen that cannot count, as it lacks the xcmiss patches: build it with "
                    "'make xen'");
    return 0;
}

static int check_sources(const struct section *variant, const struct section *baseline)
{
    if (!variant->build.image || !baseline->build.image)
        return 0;

    g_autofree char *folder = g_path_get_dirname(variant->build.image);
    g_autofree char *other = g_path_get_dirname(baseline->build.image);

    if (origin_check_alike(folder, other))
        return fail("and %s have builds that differ in more than your patch, as %s. To compare "
                    "them as they are, set 'mixed-sources = yes' under [experiment]",
                    baseline->title, failure_message());
    return 0;
}

int checks_run(const struct experiment *experiment, const struct probe *probe)
{
    g_autoptr(GHashTable) checked = g_hash_table_new(NULL, NULL);

    if (check_commands(experiment) || check_events(experiment, probe) || check_primary(experiment))
        return -1;
    array_foreach (const struct section, variant, experiment->variants) {
        if (schedulers_check_names(variant) || schedulers_check_boot(experiment, variant, NULL))
            return fail_in(experiment, variant);
        if (check_options(experiment, variant, checked))
            return fail_in(experiment, variant);
        if (g_hash_table_add(checked, (char *)variant->build.image) && check_build(&variant->build))
            return fail_in(experiment, variant);
        if (!experiment->general.mixed_sources &&
            check_sources(variant, section_at(experiment->variants, 0)))
            return fail_in(experiment, variant);
    }
    return 0;
}
