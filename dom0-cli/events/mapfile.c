/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "events/mapfile.h"

#include <stdlib.h>
#include <string.h>

#include "base/fail.h"
#include "base/file.h"
#include "events/models.h"

#define MAPFILE "mapfile.csv"

/* perf's map has the first four columns. */
enum {
    COLUMN_CPU,
    COLUMN_VERSION,
    COLUMN_PATH,
    COLUMN_KIND,
    COLUMN_CORE_TYPE,
    COLUMN_NATIVE_MODEL,
    COLUMN_ROLE,
};

/* Intel's files lie this far below the map: SPR/events/sapphirerapids_core.json. */
enum {
    DEEPEST_FILE = 3
};

/* The pattern is a regular expression for VENDOR-FAMILY-MODEL, or for that and -STEPPING. */
static bool names_cpu(const char *pattern, const struct xen_xcmiss_info *pmu)
{
    const char *vendor = pmu->vendor == XEN_XCMISS_VENDOR_AMD ? "AuthenticAMD" : "GenuineIntel";
    g_autofree char *whole = g_strdup_printf("^(%s)(-[0-9A-F]+)?$", pattern);
    g_autofree char *cpu =
        g_strdup_printf("%s-%u-%X-%X", vendor, pmu->family, pmu->model, pmu->stepping);

    return g_regex_match_simple(whole, cpu, 0, 0);
}

static bool is_for(char **columns, const struct xen_xcmiss_info *pmu, bool atom)
{
    unsigned count = g_strv_length(columns);

    if (count <= COLUMN_KIND)
        return false;

    bool for_all = !strcmp(columns[COLUMN_KIND], "core");
    bool for_type = count > COLUMN_ROLE && !strcmp(columns[COLUMN_KIND], "hybridcore") &&
                    !strcmp(columns[COLUMN_ROLE], atom ? "Atom" : "Core");

    return (for_all || for_type) && names_cpu(columns[COLUMN_CPU], pmu);
}

/* The file or folder of the first row for this CPU. The caller frees it. */
static char *look_up(const char *root, const struct xen_xcmiss_info *pmu, bool atom)
{
    g_autofree char *map = g_build_filename(root, MAPFILE, NULL), *text = NULL;

    if (file_read(map, &text, NULL) < 0)
        return NULL;

    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) columns = g_strsplit(*line, ",", -1);

        if (is_for(columns, pmu, atom))
            return g_build_filename(root, columns[COLUMN_PATH], NULL);
    }
    fail("%s has no table for %s: get newer tables, and check that they are for this CPU's vendor",
         map, cpu_model_name(pmu));
    return NULL;
}

/* The folder with the map, which is `path` or not far above it; or NULL. The caller frees it. */
static char *find_root(const char *path)
{
    g_autofree char *folder = g_strdup(path);

    for (unsigned depth = 0; depth <= DEEPEST_FILE; depth++) {
        g_autofree char *map = g_build_filename(folder, MAPFILE, NULL);

        if (g_file_test(map, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&folder);

        g_autofree char *below = folder;

        folder = g_path_get_dirname(below);
    }
    return NULL;
}

static bool is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);

    return !strncmp(path, folder, length) && (!path[length] || path[length] == '/');
}

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *json_files(const char *path)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

    if (!folder)
        g_ptr_array_add(files, g_strdup(path));
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_suffix(name, ".json"))
            g_ptr_array_add(files, g_build_filename(path, name, NULL));
    g_ptr_array_sort(files, compare_paths);
    return files;
}

GPtrArray *mapfile_choose(const char *path, const struct xen_xcmiss_info *pmu, bool atom)
{
    g_autofree char *given = realpath(path, NULL);

    if (!given) {
        fail_on_file("read", path);
        return NULL;
    }

    g_autofree char *root = find_root(given);

    if (!root)
        return json_files(given);

    g_autofree char *chosen = look_up(root, pmu, atom);

    if (!chosen)
        return NULL;
    if (is_within(chosen, given))
        return json_files(chosen);
    if (is_within(given, chosen))
        return json_files(given);
    fail("%s is not for these cores of %s: give %s, whose " MAPFILE " chooses the table", path,
         cpu_model_name(pmu), root);
    return NULL;
}
