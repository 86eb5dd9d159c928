/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/experiment.h"

#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "base/nearest.h"
#include "base/text.h"
#include "base/units.h"
#include "commands/ab/keys.h"
#include "commands/ab/lines.h"
#include "grub/entry.h"

enum {
    DEFAULT_PAIRS = 10,
    DEFAULT_TIMEOUT_SECONDS = 3600,
    MAX_NAME = 200,
};

static void section_clear(void *data)
{
    struct section *section = data;

    g_strfreev(section->setup);
    g_strfreev(section->teardown);
    g_strfreev(section->guests);
}

void experiment_free(struct experiment *experiment)
{
    section_clear(&experiment->general);
    g_array_unref(experiment->variants);
    g_array_unref(experiment->workloads);
    g_free(experiment);
}

/* The result is valid until the next is added. */
static struct section *add_section(GArray *list, const char *kind, const char *name, unsigned line)
{
    struct section section = {name, text_keep(g_strdup_printf("[%s %s]", kind, name)),
                              .line = line};

    g_array_append_val(list, section);
    return section_at(list, list->len - 1);
}

/* A variant's name is also that of its folder. */
static int check_name(const GArray *list, const char *kind, const char *name)
{
    g_autofree char *printable = text_printable(name);

    if (!*name)
        return fail("this heading needs a name: [%s NAME]", kind);
    if (strlen(name) > MAX_NAME || strcmp(name, printable) != 0 ||
        g_regex_match_simple("/|^\\.|\\.(json|txt)$", name, 0, 0))
        return fail("a name has at most %d bytes, no / or control character, no dot at its start, "
                    "and no .json or .txt at its end",
                    MAX_NAME);
    if (list->len == MAX_SECTIONS)
        return fail("the limit is %d of [%s]", MAX_SECTIONS, kind);
    array_foreach (const struct section, other, list)
        if (!g_ascii_strcasecmp(name, other->name))
            return fail("line %u has %s already: rename one", other->line, other->title);
    return 0;
}

static struct section *open_section(struct experiment *experiment, const struct line *line,
                                    enum section_kind *kind)
{
    const char *meant = nearest(line->kind, section_kinds);
    GArray *list;

    for (*kind = 0; section_kinds[*kind] && strcmp(line->kind, section_kinds[*kind]) != 0;)
        ++*kind;
    list = *kind == SECTION_VARIANT ? experiment->variants : experiment->workloads;

    if (!section_kinds[*kind] && meant) {
        fail("there is no section '%s': did you mean '%s'?", line->kind, meant);
    } else if (!section_kinds[*kind]) {
        fail("there is no section '%s': use [experiment], [variant NAME] or [workload NAME]",
             line->kind);
    } else if (*kind == SECTION_EXPERIMENT && experiment->general.line) {
        fail("line %u has [experiment] already: join the two", experiment->general.line);
    } else if (*kind == SECTION_EXPERIMENT) {
        experiment->general.line = line->number;
        return &experiment->general;
    } else if (!check_name(list, line->kind, line->name)) {
        return add_section(list, line->kind, line->name, line->number);
    }
    return NULL;
}

static int read_sections(struct experiment *experiment)
{
    g_autoptr(GArray) lines = lines_read(experiment->path);
    enum section_kind kind = SECTION_EXPERIMENT;
    struct section *section = NULL;
    uint32_t seen = 0;

    array_foreach (const struct line, line, lines) {
        int status;

        if (line->kind) {
            section = open_section(experiment, line, &kind);
            seen = 0;
            status = section ? 0 : -1;
        } else if (section) {
            status = key_set(section, kind, line->key, line->value, &seen);
        } else {
            status = fail("'%s' needs a heading above it, such as [experiment]", line->key);
        }
        if (status)
            return fail_at(experiment->path, line->number);
    }
    return lines ? 0 : -1;
}

/* The first variant against itself. */
static void make_aa(GArray *variants)
{
    struct section copy = *section_at(variants, 0);

    copy.name = text_keep(g_strconcat(copy.name, "-again", NULL));
    copy.title = text_keep(g_strdup_printf("[variant %s]", copy.name));
    copy.setup = g_strdupv(copy.setup);
    copy.teardown = g_strdupv(copy.teardown);
    g_array_set_size(variants, 1);
    g_array_append_val(variants, copy);
}

static int complete_variant(const struct experiment *experiment, struct section *variant)
{
    const struct section *general = &experiment->general;
    char *xen_args = g_strjoin(" ", general->xen_args ?: "", variant->xen_args ?: "", NULL);
    g_autofree char *folder = NULL;

    variant->timeout_ns = variant->timeout_ns ?: general->timeout_ns;
    variant->scheduler = variant->scheduler ?: general->scheduler;
    variant->xen = variant->xen ?: general->xen;
    variant->xen_args = text_keep(g_strstrip(xen_args));

    if (!variant->xen && experiment->reboots)
        return fail("has no 'xen', but another variant has: name a build for each");
    if (!variant->xen)
        return *variant->xen_args ? fail("has 'xen-args', which need a build: add xen = DIR") : 0;
    if (g_str_has_prefix(variant->xen, "~/"))
        folder = g_build_filename(g_get_home_dir(), variant->xen + 2, NULL);
    else
        folder = g_canonicalize_filename(variant->xen, experiment->directory);
    if (entry_check_xen_args(variant->xen_args) || xen_build_read(folder, &variant->build))
        return fail("cannot boot: %s", failure_message());
    return 0;
}

static bool same_commands(char **a, char **b)
{
    return a && b ? g_strv_equal((const char **)a, (const char **)b) : a == b;
}

static int check_distinct(const GArray *variants, const struct section *variant)
{
    for (const struct section *other = section_at(variants, 0); other < variant; other++)
        if (!g_strcmp0(variant->build.id, other->build.id) &&
            !strcmp(variant->xen_args, other->xen_args) &&
            same_commands(variant->setup, other->setup) &&
            same_commands(variant->teardown, other->teardown))
            return fail("has the same build%s%s, settings and commands as %s: make them differ, or "
                        "use --aa to measure the noise",
                        other->build.id ? " " : "", other->build.id ?: "", other->title);
    return 0;
}

static int complete_workload(const struct experiment *experiment, struct section *workload)
{
    workload->timeout_ns = workload->timeout_ns ?: experiment->general.timeout_ns;
    if (!workload->run)
        return fail("has no command: add run = COMMAND");
    if (workload->score && !workload->better)
        return fail("has a score: add better = higher, or better = lower");
    if (workload->better && !workload->score)
        return fail("has 'better' but no score: add score = PATTERN");
    if (!workload->background && experiment->general.duration_ns)
        return fail(
            "ends a run when it finishes, and so does 'duration': drop the duration, or add "
            "background = yes");
    return 0;
}

static int fail_in(const struct experiment *experiment, const struct section *section)
{
    fail("%s %s", section->title, failure_message());
    return fail_at(experiment->path, section->line);
}

static int complete(struct experiment *experiment)
{
    GArray *variants = experiment->variants;
    bool ends = experiment->general.duration_ns;

    if (experiment->aa && variants->len)
        make_aa(variants);
    if (variants->len < 2)
        return fail("%s needs two [variant NAME] sections, or one with --aa", experiment->path);

    experiment->reboots = experiment->general.xen;
    array_foreach (const struct section, variant, variants)
        experiment->reboots |= variant->xen != NULL;
    array_foreach (struct section, variant, variants) {
        if (complete_variant(experiment, variant))
            return fail_in(experiment, variant);
        if (!experiment->aa && check_distinct(variants, variant))
            return fail_in(experiment, variant);
    }
    array_foreach (struct section, workload, experiment->workloads) {
        if (complete_workload(experiment, workload))
            return fail_in(experiment, workload);
        ends |= !workload->background;
    }
    if (!ends)
        return fail("%s does not say when a run ends: add a 'duration' under [experiment], or a "
                    "[workload NAME] that is not in the background",
                    experiment->path);
    return 0;
}

struct experiment *experiment_read(const char *path, bool aa)
{
    struct experiment *experiment = g_new0(struct experiment, 1);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    bool is_pipe = !g_file_test(path, G_FILE_TEST_IS_REGULAR) || g_str_has_prefix(path, "/dev/");

    *experiment = (struct experiment){
        .path = g_intern_string(path),
        .directory = text_keep(is_pipe ? g_get_current_dir() : g_path_get_dirname(absolute)),
        .general = {.title = "[experiment]",
                    .pairs = DEFAULT_PAIRS,
                    .seed = NO_SEED,
                    .timeout_ns = DEFAULT_TIMEOUT_SECONDS * NS_PER_SECOND},
        .variants = g_array_new(false, false, sizeof(struct section)),
        .workloads = g_array_new(false, false, sizeof(struct section)),
        .aa = aa,
    };
    g_array_set_clear_func(experiment->variants, section_clear);

    int status = read_sections(experiment);

    if (!status && !complete(experiment))
        return experiment;
    experiment_free(experiment);
    return NULL;
}

bool experiment_names_guest(const struct experiment *experiment, const char *name)
{
    char **guests = experiment->general.guests;

    array_foreach (const struct section, workload, experiment->workloads)
        if (!g_strcmp0(name, workload->domain))
            return true;
    return guests && g_strv_contains((const char **)guests, name);
}

json_t *experiment_definition(const struct experiment *experiment)
{
    json_t *names = json_array();
    json_t *definition = json_pack("{s:b, s:o}", "--aa", experiment->aa, "the variants", names);

    keys_describe(&experiment->general, definition);
    array_foreach (const struct section, variant, experiment->variants) {
        json_array_append_new(names, json_string(variant->name));
        keys_describe(variant, definition);
    }
    array_foreach (const struct section, workload, experiment->workloads)
        keys_describe(workload, definition);
    return definition;
}
