/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/source.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "commands/ab/scripts.h"
#include "grub/grub.h"

#define EXPERIMENT_FILE SOURCE_FOLDER "/experiment.ini"
#define BUILDS SOURCE_FOLDER "/ab-builds"

static const char *source_of(const char *folder)
{
    return text_keep(g_build_filename(folder, SOURCE_FOLDER, NULL));
}

static int store_build(const struct folder *folder, const struct xen_build *build)
{
    static const char *const files[] = {"xen.gz", "build-id", "config", "origin", "changes.patch"};
    g_autofree char *from = g_path_get_dirname(build->image);

    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *original = g_build_filename(from, files[i], NULL);
        g_autofree char *copy = g_build_filename(folder->path, BUILDS, build->id, files[i], NULL);

        if (!access(original, F_OK) && access(copy, F_OK) && file_copy(original, copy))
            return -1;
    }
    return 0;
}

static int store_scripts(struct folder *folder, const struct experiment *experiment)
{
    g_autoptr(GPtrArray) files = scripts_named_files(experiment, experiment->directory);
    const char *source = source_of(folder->path);

    for (unsigned i = 0; i < files->len; i++) {
        const char *name = files->pdata[i];
        const char *text = script_text(experiment->directory, name);
        const char *stored = script_text(source, name);
        g_autofree char *copy = g_build_filename(source, name, NULL);

        if (!text || text == stored)
            continue;
        if (stored && folder_has_runs(folder))
            folder_say(folder,
                       "%s has changed since the earlier runs: if that affects the results, start "
                       "again in a new folder",
                       name);
        if (file_write(copy, text, -1))
            return -1;
        chmod(copy, 0755);
    }
    return 0;
}

int source_store(struct folder *folder, struct experiment *experiment)
{
    if (folder_write(folder, EXPERIMENT_FILE, experiment->text))
        return -1;
    array_foreach (const struct section, variant, experiment->variants)
        if (variant->xen && store_build(folder, &variant->build))
            return -1;
    if (store_scripts(folder, experiment))
        return -1;
    if (experiment->folder && experiment->directory == source_of(experiment->folder))
        experiment->directory = source_of(folder->path);
    json_object_set_new(folder->state, "directory", json_string(experiment->directory));
    return folder_save_state(folder);
}

static int store_running_xen(const char *build, const char *build_id)
{
    g_autoptr(Grub) grub = grub_open("/");
    g_autofree char *image = g_build_filename(build, "xen.gz", NULL);
    g_autofree char *id_file = g_build_filename(build, "build-id", NULL);
    const char *running = grub ? grub_running_image(grub) : NULL;

    if (!running || file_copy(running, image))
        return -1;
    return file_write(id_file, build_id, -1);
}

int source_use_running_xen(struct folder *folder, struct experiment *experiment,
                           const char *build_id)
{
    g_autofree char *build = g_build_filename(folder->path, BUILDS, "running", NULL);

    if (section_at(experiment->variants, 0)->xen)
        return 0;
    if (build_id && !folder_has_runs(folder) && store_running_xen(build, build_id))
        return -1;
    array_foreach (struct section, variant, experiment->variants)
        if (xen_build_read(build, &variant->build))
            return -1;
    return 0;
}

int source_open(struct experiment *experiment)
{
    const char *typed = experiment->path;

    experiment->folder = text_keep(realpath(typed, NULL));
    experiment->path = text_keep(g_build_filename(typed, EXPERIMENT_FILE, NULL));
    if (!experiment->folder || access(experiment->path, F_OK))
        return fail("'%s' is a folder without " EXPERIMENT_FILE ": name the experiment's file",
                    typed);
    experiment->folder_state = folder_load_state(experiment->folder);
    return experiment->folder_state ? 0 : -1;
}

static bool has_stored_scripts(const struct experiment *experiment, const char *directory)
{
    const char *source = source_of(experiment->folder);
    g_autoptr(GPtrArray) files = scripts_named_files(experiment, source);

    for (unsigned i = 0; i < files->len; i++) {
        const char *stored = script_text(source, files->pdata[i]);

        if (stored && stored != script_text(directory, files->pdata[i]))
            return false;
    }
    return g_file_test(directory, G_FILE_TEST_IS_DIR);
}

void source_inherit(struct experiment *experiment)
{
    const json_t *state = experiment->folder_state;
    const char *original = text_at(state, "directory");

    experiment->aa |= json_is_true(json_object_get(json_object_get(state, "definition"), "--aa"));
    if (experiment->general.seed == NO_SEED)
        experiment->general.seed = integer_at(state, "seed");
    /* The original folder is better, since it also has the files that are no scripts. */
    if (original && has_stored_scripts(experiment, original))
        experiment->directory = g_intern_string(original);
    else
        experiment->directory = source_of(experiment->folder);
}

char *source_build_folder(const struct experiment *experiment, const struct section *variant)
{
    const json_t *definition = json_object_get(experiment->folder_state, "definition");
    const struct section *named = experiment->aa ? section_at(experiment->variants, 0) : variant;
    g_autofree char *key = g_strconcat(named->title, " xen", NULL);
    const char *id = text_at(definition, key);

    return id ? g_build_filename(experiment->folder, BUILDS, id, NULL) : NULL;
}
