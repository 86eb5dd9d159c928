/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From paths to the sides of a comparison. */
#include <string.h>

#include "base/fail.h"
#include "base/json.h"
#include "comparison/comparison.h"

static int load_sides(GPtrArray *sides, char *const *paths, const char *selection)
{
    for (; *paths; paths++) {
        struct side *side = side_load(*paths, selection);

        if (!side)
            return -1;
        g_ptr_array_add(sides, side);
        if (!side->runs->len)
            return fail("%s has no runs (*.json) and no recordings: give the folder that holds "
                        "them",
                        *paths);
    }
    sides_name(sides);
    return 0;
}

static json_t *read_variants(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "ab-state.json", NULL);
    json_auto_t *state = json_load_file(path, 0, NULL);
    json_t *variants = json_object_get(json_object_get(state, "definition"), "the variants");

    if (json_array_size(variants))
        return json_incref(variants);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        fail("%s names no variants: give their folders, the baseline's first", path);
    else
        fail_usage("a side is missing: '%s' is not an experiment's folder, so give at least one "
                   "more file or folder to compare it with",
                   folder);
    return NULL;
}

/* An experiment that is under way, or whose runs failed, may have variants with no runs. */
static int load_variants(GPtrArray *sides, GPtrArray *empty, const char *folder,
                         const char *selection)
{
    json_auto_t *variants = read_variants(folder);

    for (size_t i = 0; i < json_array_size(variants); i++) {
        const char *name = json_string_value(json_array_get(variants, i));

        if (!name || strchr(name, '/'))
            return fail("%s/ab-state.json is damaged: give the variants' folders, the baseline's "
                        "first",
                        folder);

        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct side *side = g_file_test(path, G_FILE_TEST_IS_DIR) ? side_load(path, selection)
                                                                  : side_new(path, selection);

        if (!side)
            return -1;
        side->name = g_strdup(name);
        if (side->runs->len) {
            g_ptr_array_add(sides, side);
            continue;
        }
        side_free(side);
        g_ptr_array_add(empty, (char *)g_intern_string(name));
        if (i == 0)
            return fail("the baseline of %s, %s, has no good run yet: 'xcmiss ab' makes the "
                        "missing runs",
                        folder, name);
    }
    if (variants && sides->len < 2)
        return fail("only the baseline of %s has good runs: 'xcmiss ab' makes the missing ones",
                    folder);
    return variants ? 0 : -1;
}

struct comparison *compare_paths(char *const *paths, const struct compare_options *options)
{
    g_autoptr(GPtrArray) sides = g_ptr_array_new_with_free_func((GDestroyNotify)side_free);
    g_autoptr(GPtrArray) empty = g_ptr_array_new();
    int status = paths[1] ? load_sides(sides, paths, options->domain)
                          : load_variants(sides, empty, paths[0], options->domain);

    if (status < 0)
        return NULL;

    struct comparison *comparison = comparison_new(g_steal_pointer(&sides), options);
    g_autofree char *names = names_text(empty, MOST_NAMES);

    if (comparison && empty->len)
        comparison_note(comparison,
                        "Some variants have no good run yet, so they are left out: %s. 'xcmiss ab' "
                        "makes the missing runs.",
                        names);
    return comparison;
}
