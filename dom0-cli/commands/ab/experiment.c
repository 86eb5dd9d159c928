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
#include "commands/ab/source.h"
#include "commands/ab/variants.h"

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
    g_strfreev(section->sweep);
    g_clear_pointer(&section->named_scores, g_array_unref);
}

GArray *section_list_new(void)
{
    GArray *list = g_array_new(false, false, sizeof(struct section));

    g_array_set_clear_func(list, section_clear);
    return list;
}

void experiment_free(struct experiment *experiment)
{
    section_clear(&experiment->general);
    g_array_unref(experiment->variants);
    g_array_unref(experiment->workloads);
    json_decref(experiment->folder_state);
    g_free(experiment);
}

/* A variant's name is also that of its folder. */
static int check_name(const GArray *list, const char *kind, const char *name)
{
    g_autofree char *printable = text_printable(name);

    if (!*name)
        return fail("this heading needs a name: [%s NAME]", kind);
    if (strlen(name) > MAX_NAME || strcmp(name, printable) != 0 ||
        g_regex_match_simple("/|^\\.|\\.(json|txt)$", name, 0, 0))
        return fail(
            "this name cannot be used. A name may have at most %d bytes, must not contain a / or a "
            "control character, and must not start with a dot or end in .json or .txt",
            MAX_NAME);
    if (!strcmp(name, SOURCE_FOLDER))
        return fail("xcmiss uses this name for a folder of its own in the results: choose another");
    if (list->len == MAX_SECTIONS)
        return fail("the limit is %d sections of the kind [%s]", MAX_SECTIONS, kind);
    array_foreach (const struct section, other, list)
        if (!g_ascii_strcasecmp(name, other->name))
            return fail("line %u has %s already: rename one", other->line, other->title);
    return 0;
}

struct section *section_add(GArray *list, const char *kind, const char *name, unsigned line)
{
    struct section section = {name, text_keep(g_strdup_printf("[%s %s]", kind, name)),
                              .line = line};

    if (check_name(list, kind, name))
        return NULL;
    g_array_append_val(list, section);
    return section_at(list, list->len - 1);
}

static int set_score_key(struct section *workload, const struct line *line)
{
    if (!workload->named_scores)
        workload->named_scores = section_list_new();
    array_foreach (struct section, score, workload->named_scores)
        if (!g_ascii_strcasecmp(score->name, line->name))
            return key_set(score, SECTION_WORKLOAD, line->key, line->value);

    struct section *score = section_add(workload->named_scores, "score", line->name, line->number);

    if (!score)
        return -1;
    score->title = text_keep(g_strdup_printf("%s %s", workload->title, line->name));
    return key_set(score, SECTION_WORKLOAD, line->key, line->value);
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
        fail("line %u has [experiment] already: put all its keys under one heading",
             experiment->general.line);
    } else if (*kind == SECTION_EXPERIMENT) {
        experiment->general.line = line->number;
        return &experiment->general;
    } else {
        return section_add(list, line->kind, line->name, line->number);
    }
    return NULL;
}

static int read_sections(struct experiment *experiment)
{
    g_autoptr(GArray) lines = lines_parse(experiment->path, experiment->text);
    enum section_kind kind = SECTION_EXPERIMENT;
    struct section *section = NULL;

    array_foreach (const struct line, line, lines) {
        int status;

        if (line->kind) {
            section = open_section(experiment, line, &kind);
            status = section ? 0 : -1;
        } else if (kind == SECTION_WORKLOAD && *line->name) {
            status = set_score_key(section, line);
        } else if (section) {
            status = key_set(section, kind, line->key, line->value);
        } else {
            status = fail("'%s' needs a heading above it, such as [experiment]", line->key);
        }
        if (status)
            return fail_at(experiment->path, line->number);
    }
    return lines ? 0 : -1;
}

/* `suffix` is what follows the keys of this score. */
static int check_score(const struct section *score, const char *suffix)
{
    if (score->score && !score->better)
        return fail("has a score: add better%s = higher, or better%s = lower", suffix, suffix);
    if (!score->score && (score->better || score->unit))
        return fail("has '%s%s' but no score: add score%s = PATTERN",
                    score->better ? "better" : "unit", suffix, suffix);
    return 0;
}

static int complete_workload(const struct experiment *experiment, struct section *workload)
{
    workload->timeout_ns = workload->timeout_ns ?: experiment->general.timeout_ns;
    if (!workload->run)
        return fail("has no command: add run = COMMAND");
    if (check_score(workload, ""))
        return -1;
    array_foreach (const struct section, score, workload->named_scores)
        if (check_score(score, text_keep(g_strconcat(".", score->name, NULL))))
            return -1;
    if (!workload->background && experiment->general.duration_ns)
        return fail("ends the run when it finishes, which conflicts with 'duration': drop the "
                    "duration, or add background = yes to this workload");
    return 0;
}

int fail_in(const struct experiment *experiment, const struct section *section)
{
    fail("%s %s", section->title, failure_message());
    return fail_at(experiment->path, section->line);
}

static int complete(struct experiment *experiment)
{
    bool ends = experiment->general.duration_ns;

    if (variants_complete(experiment))
        return -1;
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

static int load(struct experiment *experiment)
{
    if (g_file_test(experiment->path, G_FILE_TEST_IS_DIR) && source_open(experiment))
        return -1;
    experiment->text = lines_load(experiment->path);
    if (!experiment->text || read_sections(experiment))
        return -1;
    if (experiment->folder)
        source_inherit(experiment);
    return complete(experiment);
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
        .variants = section_list_new(),
        .workloads = section_list_new(),
        .aa = aa,
    };
    if (load(experiment))
        g_clear_pointer(&experiment, experiment_free);
    return experiment;
}

bool experiment_names_guest(const struct experiment *experiment, const char *name)
{
    char **guests = experiment->general.guests;

    array_foreach (const struct section, workload, experiment->workloads)
        if (!g_strcmp0(name, workload->domain))
            return true;
    return guests && g_strv_contains((const char **)guests, name);
}

json_t *experiment_guests(const struct experiment *experiment)
{
    json_t *names = json_object();

    for (char **guest = experiment->general.guests; guest && *guest; guest++)
        json_object_set_new(names, *guest, json_true());
    array_foreach (const struct section, workload, experiment->workloads)
        json_object_set_new(names, workload->domain, json_true());
    return names;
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
    array_foreach (const struct section, workload, experiment->workloads) {
        keys_describe(workload, definition);
        array_foreach (const struct section, score, workload->named_scores)
            keys_describe(score, definition);
    }
    return definition;
}
