/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/variants.h"

#include "base/fail.h"
#include "base/text.h"
#include "commands/ab/source.h"
#include "grub/entry.h"

/* Adds a copy of `original`, under its name with "-SUFFIX" unless that is NULL. */
static struct section *add_copy(GArray *variants, const struct section *original,
                                const char *suffix)
{
    const char *name = text_keep(g_strjoin("-", original->name, suffix, NULL));
    struct section *copy = section_add(variants, "variant", name, original->line);

    if (!copy)
        return NULL;

    const char *title = copy->title;

    *copy = *original;
    copy->name = name;
    copy->title = title;
    copy->setup = g_strdupv(original->setup);
    copy->teardown = g_strdupv(original->teardown);
    copy->sweep = NULL;
    return copy;
}

static int expand_sweeps(struct experiment *experiment)
{
    g_autoptr(GArray) typed = experiment->variants;

    experiment->variants = section_list_new();
    array_foreach (const struct section, section, typed) {
        if (!section->sweep && !add_copy(experiment->variants, section, NULL))
            return fail_in(experiment, section);
        for (char **value = section->sweep; value && *value; value++) {
            struct section *variant = add_copy(experiment->variants, section, *value);

            if (!variant) {
                fail("cannot make a variant for '%s': %s", *value, failure_message());
                return fail_in(experiment, section);
            }
            variant->sweep_name = section->name;
            variant->value = g_intern_string(*value);
        }
    }
    return 0;
}

/* The first variant against itself. */
static int make_aa(struct experiment *experiment)
{
    struct section first = *section_at(experiment->variants, 0);

    g_array_set_size(experiment->variants, 1);
    return add_copy(experiment->variants, &first, "again") ? 0 : fail_in(experiment, &first);
}

/* No shell sees a boot line or a path, so a sweep's value is put in here. */
static int insert_value(const char **text, const char *value)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("\\$(?:XCMISS_VALUE\\b|\\{XCMISS_VALUE\\})", *text ?: "", 0, 0);

    if (g_strv_length(parts) < 2)
        return 0;
    if (!value)
        return fail("uses XCMISS_VALUE, but has no 'sweep': add one, such as sweep = 1, 2, 5");
    *text = text_keep(g_strjoinv(value, parts));
    return 0;
}

static int inherit(struct section *variant, const struct section *general)
{
    char *xen_args = g_strjoin(" ", general->xen_args ?: "", variant->xen_args ?: "", NULL);
    const char **texts[] = {&variant->scheduler, &variant->xen, &variant->xen_args};

    variant->timeout_ns = variant->timeout_ns ?: general->timeout_ns;
    variant->scheduler = variant->scheduler ?: general->scheduler;
    variant->xen = variant->xen ?: general->xen;
    variant->xen_args = text_keep(g_strstrip(xen_args));
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (insert_value(texts[i], variant->value))
            return -1;
    return entry_check_xen_args(variant->xen_args) ? fail("cannot boot: %s", failure_message()) : 0;
}

static int read_build(const struct experiment *experiment, struct section *variant)
{
    g_autofree char *folder = source_build_folder(experiment, variant);

    if (!variant->xen)
        return fail("has no 'xen', but another variant has: name a build for each");
    if (!folder && g_str_has_prefix(variant->xen, "~/"))
        folder = g_build_filename(g_get_home_dir(), variant->xen + 2, NULL);
    else if (!folder)
        folder = g_canonicalize_filename(variant->xen, experiment->directory);
    return xen_build_read(folder, &variant->build) ? fail("cannot boot: %s", failure_message()) : 0;
}

static bool same_commands(char **a, char **b)
{
    return a && b ? g_strv_equal((const char **)a, (const char **)b) : a == b;
}

static int check_distinct(const struct experiment *experiment, const struct section *variant)
{
    bool has_commands = variant->setup || experiment->workloads->len;

    for (const struct section *other = section_at(experiment->variants, 0); other < variant;
         other++) {
        if (has_commands && g_strcmp0(variant->value, other->value))
            continue;
        if (!g_strcmp0(variant->build.id, other->build.id) &&
            !strcmp(variant->xen_args, other->xen_args) &&
            same_commands(variant->setup, other->setup) &&
            same_commands(variant->teardown, other->teardown))
            return fail("has the same build%s%s, settings and commands as %s: make them differ, or "
                        "use --aa to measure the noise",
                        other->build.id ? " " : "", other->build.id ?: "", other->title);
    }
    return 0;
}

int variants_complete(struct experiment *experiment)
{
    bool has_builds = false;

    if (expand_sweeps(experiment))
        return -1;
    if (experiment->aa && experiment->variants->len && make_aa(experiment))
        return -1;
    if (experiment->variants->len < 2)
        return fail("%s needs two [variant NAME] sections to compare. One is enough if it has a "
                    "'sweep', or if you give --aa",
                    experiment->path);

    array_foreach (struct section, variant, experiment->variants) {
        if (inherit(variant, &experiment->general))
            return fail_in(experiment, variant);
        has_builds |= variant->xen != NULL;
        experiment->reboots |= variant->xen || *variant->xen_args;
    }
    array_foreach (struct section, variant, experiment->variants) {
        if (has_builds && read_build(experiment, variant))
            return fail_in(experiment, variant);
        if (!experiment->aa && check_distinct(experiment, variant))
            return fail_in(experiment, variant);
    }
    return 0;
}
