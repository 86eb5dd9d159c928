/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "comparison/side.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "base/json_stream.h"
#include "recording/reader.h"
#include "recording/run.h"

struct side *side_new(const char *path, const char *selection)
{
    struct side *side = g_new(struct side, 1);

    *side = (struct side){
        .path = g_utf8_make_valid(path, -1),
        .selection = selection,
        .settings = settings_new(),
        .runs = g_ptr_array_new_with_free_func((GDestroyNotify)stored_run_free),
        .copies = g_hash_table_new(g_str_hash, g_str_equal),
        .pairs = g_hash_table_new(NULL, NULL),
        .parts = g_hash_table_new(NULL, NULL),
        .skipped = g_ptr_array_new_with_free_func(g_free),
    };
    return side;
}

void side_free(struct side *side)
{
    g_free(side->name);
    g_free(side->path);
    g_hash_table_unref(side->copies);
    g_hash_table_unref(side->pairs);
    g_hash_table_unref(side->parts);
    g_ptr_array_unref(side->runs);
    g_ptr_array_unref(side->skipped);
    settings_free(side->settings);
    g_free(side);
}

const struct stored_run *side_copy_of(const struct side *side, const struct stored_run *run)
{
    return g_hash_table_lookup(side->copies, run->identity);
}

bool side_is_uniform(const struct side *side)
{
    for (guint i = 1; i < side->runs->len; i++)
        if (strcmp(g_checksum_get_string(side_run(side, 0)->content),
                   g_checksum_get_string(side_run(side, i)->content)) != 0)
            return false;
    return side->runs->len > 1;
}

/* A script's runs with round times can be equal by chance; dropping one would bias the mean. */
static char *identity_of(const struct stored_run *run)
{
    g_autofree char *file = run->fine_grained ? g_strdup("") : realpath(run->path, NULL);

    return g_strconcat(g_checksum_get_string(run->content), file ?: run->path, NULL);
}

/* Another run of the side that is a piece of the same measurement, or NULL. */
static const struct stored_run *other_piece(const struct side *side, const struct stored_run *run)
{
    const struct stored_run *first = side_run(side, 0);

    if (run->first_interval && first->first_interval &&
        run->first_interval != first->first_interval)
        return first;
    return g_hash_table_lookup(side->parts, run->recording);
}

static void keep_first(const char **kept, const char *text)
{
    if (!*kept && text && *text)
        *kept = g_intern_string(text);
}

int side_add(struct side *side, struct stored_run *run)
{
    const struct stored_run *rival = g_hash_table_lookup(side->pairs, run->pair);

    stored_run_finish(run);
    run->identity = identity_of(run);
    if (side_copy_of(side, run)) {
        g_ptr_array_add(side->skipped, g_steal_pointer(&run->path));
        stored_run_free(run);
        return 0;
    }
    g_ptr_array_add(side->runs, run);
    side->seconds += (run->seconds - side->seconds) / side->runs->len;
    keep_first(&side->xen_version, run->host->xen.version);
    keep_first(&side->build_id, run->host->xen.build_id);
    keep_first(&side->cpu_brand, run->host->cpu.brand);
    if (rival)
        return fail("%s and %s both belong to %s: a side takes the runs of one variant",
                    rival->path, run->path, run->pair);
    if (other_piece(side, run))
        return fail("%s and %s are intervals of one measurement, so they are not independent runs: "
                    "repeat the measurement for each run",
                    other_piece(side, run)->path, run->path);
    if (run->recording)
        g_hash_table_insert(side->parts, (char *)run->recording, run);
    g_hash_table_insert(side->copies, run->identity, run);
    if (run->pair)
        g_hash_table_insert(side->pairs, (char *)run->pair, run);
    if (settings_add(side->settings, run) < 0)
        return -1;
    g_clear_pointer(&run->host, host_unref);
    g_clear_pointer(&run->host_at_end, host_unref);
    return 0;
}

/* The runs of one file, as they are read. The side has all but the last. */
struct reading {
    struct side *side;
    const char *path;
    struct stored_run *run;
    unsigned runs, objects;
    bool is_recording;
};

static int end_run(struct reading *reading)
{
    return side_add(reading->side, g_steal_pointer(&reading->run));
}

static int fail_in_object(const struct reading *reading)
{
    if (reading->objects > 1)
        return fail("%s: object %u: %s", reading->path, reading->objects, failure_message());
    return fail("%s: %s", reading->path, failure_message());
}

/* Adds to the last run, or starts another. */
static int take_json(struct reading *reading, json_t *json)
{
    g_autoptr(ReadRun) read = run_read(json);

    reading->objects++;
    if (!read)
        return fail_in_object(reading);
    if (reading->run && stored_run_ends_before(reading->run, read) && end_run(reading) < 0)
        return -1;
    if (!reading->run) {
        g_autofree char *place = g_strdup_printf("%s#%u", reading->path, ++reading->runs);

        reading->run =
            stored_run_new(reading->runs > 1 ? place : reading->path, reading->side->selection);
        reading->run->is_recording = reading->is_recording;
    }
    return stored_run_add(reading->run, read) < 0 ? fail_in_object(reading) : 0;
}

static int read_json_values(struct reading *reading, struct json_stream *stream)
{
    json_t *value;
    int status;

    while ((status = json_stream_next(stream, &value)) > 0) {
        json_auto_t *json = value;

        if (take_json(reading, json) < 0)
            return -1;
    }
    if (status < 0 && !reading->objects)
        return fail("%s: it is neither a recording nor a run in UTF-8 JSON, as 'xcmiss stat "
                    "--format json' writes (%s)",
                    reading->path, failure_message());
    if (status < 0)
        return fail("%s: what follows object %u is not JSON (%s): remove it", reading->path,
                    reading->objects, failure_message());
    if (!reading->objects)
        return fail("%s: it is empty: remove it, or repeat the run", reading->path);
    return 0;
}

static int read_json_file(struct reading *reading)
{
    FILE *file = fopen(reading->path, "re");

    if (!file)
        return fail("%s: %s", reading->path, strerror(errno));

    struct json_stream *stream = json_stream_new(file, run_read_ignores);
    int status = read_json_values(reading, stream);

    json_stream_free(stream);
    fclose(file);
    return status;
}

/* Only a regular file is probed: reading from a pipe would take its first bytes away. */
static bool is_recording_file(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && is_recording(path);
}

static int read_recording(struct reading *reading)
{
    json_auto_t *json = recording_run(reading->path);

    return json ? take_json(reading, json) : -1;
}

static int add_file(struct side *side, const char *path)
{
    struct reading reading = {.side = side, .path = path, .is_recording = is_recording_file(path)};
    int status = reading.is_recording ? read_recording(&reading) : read_json_file(&reading);

    if (status == 0)
        return end_run(&reading);
    g_clear_pointer(&reading.run, stored_run_free);
    return -1;
}

static bool has_run_suffix(const char *name)
{
    const char *suffix = strrchr(name, '.') ?: "";

    return !g_ascii_strcasecmp(suffix, ".json") || !g_ascii_strcasecmp(suffix, ".jsonl") ||
           !g_ascii_strcasecmp(suffix, ".xcm");
}

static int add_folder(struct side *side, const char *folder)
{
    g_autofree struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, versionsort), status = 0;

    if (count < 0)
        return fail("%s: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (!status && *name != '.' && (has_run_suffix(name) || is_recording_file(path)))
            status = add_file(side, path);
        free(entries[i]);
    }
    return status;
}

struct side *side_load(const char *path, const char *selection)
{
    struct side *side = side_new(path, selection);

    if ((g_file_test(path, G_FILE_TEST_IS_DIR) ? add_folder : add_file)(side, path) == 0)
        return side;
    side_free(side);
    return NULL;
}

/* The last `depth` parts of the path, less a run's suffix. */
static char *end_of_path(const char *path, unsigned depth)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_auto(GStrv) parts = g_strsplit(absolute, "/", -1);
    unsigned count = g_strv_length(parts);

    if (has_run_suffix(parts[count - 1]))
        *strrchr(parts[count - 1], '.') = '\0';

    g_autofree char *end = g_strjoinv("/", parts + count - MIN(depth, count));

    return g_utf8_make_valid(end, -1);
}

static bool name_by_depth(GPtrArray *sides, unsigned depth)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < sides->len; i++) {
        struct side *side = sides->pdata[i];

        g_free(side->name);
        side->name = end_of_path(side->path, depth);
        g_hash_table_add(taken, side->name);
    }
    return g_hash_table_size(taken) == sides->len;
}

void sides_name(GPtrArray *sides)
{
    for (unsigned depth = 1; depth <= 4; depth++)
        if (name_by_depth(sides, depth))
            return;
    for (guint i = 0; i < sides->len; i++) {
        struct side *side = sides->pdata[i];
        g_autofree char *end = end_of_path(side->path, 1);

        g_free(side->name);
        side->name = g_strdup_printf("%s (%u)", end, i + 1);
    }
}
