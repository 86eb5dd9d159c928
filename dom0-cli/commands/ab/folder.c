/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

#define STATE_FILE "ab-state.json"

enum {
    STATE_VERSION = 1
};

json_t *folder_load_state(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, STATE_FILE, NULL);
    json_auto_t *state = NULL;
    json_int_t seed;
    const char *id;
    json_t *undo;
    int version;

    if (access(path, F_OK))
        return json_pack("{s:i, s:[]}", "version", STATE_VERSION, "undo");
    state = json_load_file(path, 0, NULL);
    if (!json_unpack(state, "{s:i}", "version", &version) && version > STATE_VERSION)
        fail("%s is from a later xcmiss: use that one, or another folder", path);
    else if (json_unpack(state, "{s:i, s:s, s:I, s:o}", "version", &version, "id", &id, "seed",
                         &seed, "undo", &undo) ||
             !g_uuid_string_is_valid(id) || !json_is_array(undo))
        fail("%s is damaged or unreadable: use another folder ('xcmiss compare' still reads the "
             "runs in this one)",
             path);
    else
        return json_incref(state);
    return NULL;
}

int folder_open(struct folder *folder, const char *path)
{
    *folder = (struct folder){0};
    if (make_folder(path))
        return -1;
    folder->path = realpath(path, NULL);
    folder->lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->lock < 0 || !folder->path)
        return fail_on_file("open", path);
    if (flock(folder->lock, LOCK_EX | LOCK_NB))
        return fail("another 'xcmiss ab' is at work in '%s': wait for it, or stop it", path);
    folder->state = folder_load_state(folder->path);
    return folder->state ? 0 : -1;
}

void folder_close(struct folder *folder)
{
    if (folder->lock > 0)
        close(folder->lock);
    free(folder->path);
    json_decref(folder->state);
}

uint64_t folder_saved_seed(const char *path)
{
    json_auto_t *state = folder_load_state(path);
    json_t *seed = json_object_get(state, "seed");

    return seed ? (uint64_t)json_integer_value(seed) : NO_SEED;
}

int folder_write(struct folder *folder, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(folder->path, name, NULL);

    return file_write(path, text, -1);
}

static int write_json_file(struct folder *folder, const char *name, const json_t *value)
{
    g_autofree char *json = json_dumps(value, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    g_autofree char *text = g_strconcat(json, "\n", NULL);

    return json ? folder_write(folder, name, text) : fail("cannot encode %s", name);
}

int folder_save_state(struct folder *folder)
{
    return write_json_file(folder, STATE_FILE, folder->state);
}

static bool holds_runs(const struct folder *folder, const char *variant)
{
    g_autofree char *path = g_build_filename(folder->path, variant ?: ".", NULL);
    g_autoptr(GDir) dir = variant ? g_dir_open(path, 0, NULL) : NULL;
    const char *name;

    while (dir && (name = g_dir_read_name(dir)))
        if (g_str_has_suffix(name, ".json"))
            return true;
    return false;
}

/* The first of a definition's variants that has runs here, or NULL. */
static const char *variant_with_runs(const struct folder *folder, const json_t *definition)
{
    json_t *name;
    size_t i;

    json_array_foreach (json_object_get(definition, "the variants"), i, name)
        if (holds_runs(folder, json_string_value(name)))
            return json_string_value(name);
    return NULL;
}

bool folder_has_runs(const struct folder *folder)
{
    return variant_with_runs(folder, json_object_get(folder->state, "definition"));
}

static const char *first_difference(json_t *a, json_t *b)
{
    const char *key;
    json_t *value;

    json_object_foreach (a, key, value)
        if (!json_equal(value, json_object_get(b, key)))
            return key;
    return NULL;
}

static int check_unchanged(const struct folder *folder, json_t *then, json_t *now, uint64_t seed)
{
    const char *changed = first_difference(now, then);

    if (!changed)
        changed = first_difference(then, now);
    if (!changed && seed != NO_SEED && seed != (uint64_t)integer_at(folder->state, "seed"))
        changed = "the seed";
    if (changed)
        return fail(
            "%s has changed since the runs in '%s' were made: undo the change to resume, or "
            "give -o a new folder",
            changed, folder->path);
    return 0;
}

int folder_adopt(struct folder *folder, const struct experiment *experiment)
{
    json_auto_t *now = experiment_definition(experiment);
    json_t *then = json_object_get(folder->state, "definition");
    uint64_t seed = experiment->general.seed;

    if (variant_with_runs(folder, then))
        return check_unchanged(folder, then, now, seed);
    if (variant_with_runs(folder, now))
        return fail("'%s/%s' holds runs that are not this experiment's: give -o a new folder",
                    folder->path, variant_with_runs(folder, now));
    if (json_equal(then, now) && !check_unchanged(folder, then, now, seed))
        return 0;

    /* With no run to keep, a mended file simply starts afresh. */
    json_object_set_new(folder->state, "id", json_string(text_keep(g_uuid_string_random())));
    json_object_set_new(folder->state, "seed",
                        json_integer(seed == NO_SEED ? g_random_int() : seed));
    json_object_set(folder->state, "definition", now);
    json_object_del(folder->state, "xen");
    return folder_save_state(folder);
}

static char *run_file(const struct planned_run *run, const char *suffix)
{
    return g_strdup_printf("%s/%03u.%s", run->variant->name, run->pair, suffix);
}

int folder_store_run(struct folder *folder, const struct planned_run *run, const json_t *json,
                     const char *transcript)
{
    g_autofree char *log = run_file(run, "log"), *name = run_file(run, "json");

    return folder_write(folder, log, transcript) ? -1 : write_json_file(folder, name, json);
}

int folder_store_failure(struct folder *folder, const struct planned_run *run,
                         const char *transcript)
{
    g_autofree char *name = run_file(run, "failed");
    g_autofree char *text = g_strdup_printf("%s\nFailed: %s\n", transcript, failure_message());

    unlink(folder_recording_path(folder, run));
    return folder_write(folder, name, text);
}

const char *folder_recording_name(const struct planned_run *run)
{
    return text_keep(g_strdup_printf("recordings/%03u.xcm", run->pair));
}

const char *folder_recording_path(const struct folder *folder, const struct planned_run *run)
{
    return text_keep(
        g_build_filename(folder->path, run->variant->name, folder_recording_name(run), NULL));
}

bool folder_has_run(const struct folder *folder, const struct planned_run *run)
{
    g_autofree char *name = run_file(run, "json");

    return !faccessat(folder->lock, name, F_OK, 0);
}

void folder_log(struct folder *folder, const char *line)
{
    g_autofree char *path = g_build_filename(folder->path ?: "", "ab-log.txt", NULL);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%F %T");
    g_autofree char *printable = text_printable(line);
    FILE *log = folder->state ? fopen(path, "ae") : NULL;

    if (!log)
        return;
    fprintf(log, "%s  %s\n", time, printable);
    fclose(log);
}

void folder_say(struct folder *folder, const char *format, ...)
{
    g_autofree char *line = NULL;
    va_list arguments;

    va_start(arguments, format);
    line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    notice("%s", line);
    folder_log(folder, line);
}
