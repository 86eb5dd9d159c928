/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/scripts.h"

#include <sys/stat.h>

#define MAX_SCRIPT_SIZE (1 << 20)

const char *script_text(const char *directory, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, directory);
    g_autofree char *text = NULL;
    struct stat status;

    if (stat(path, &status) || !S_ISREG(status.st_mode) || status.st_size > MAX_SCRIPT_SIZE)
        return NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || strlen(text) != (size_t)status.st_size)
        return NULL;
    if (g_str_has_prefix(text, "#!") || g_str_has_suffix(name, ".sh") ||
        g_str_has_suffix(name, ".py"))
        return g_intern_string(text);
    return NULL;
}

char **script_words(const char *command)
{
    return g_strsplit_set(command, " \t\r\n;|&()<>=,\"'`", -1);
}

static void add_commands(GPtrArray *commands, char **list)
{
    for (; list && *list; list++)
        g_ptr_array_add(commands, *list);
}

GPtrArray *scripts_commands(const struct experiment *experiment)
{
    GPtrArray *commands = g_ptr_array_new();

    add_commands(commands, experiment->general.setup);
    add_commands(commands, experiment->general.teardown);
    array_foreach (const struct section, variant, experiment->variants) {
        add_commands(commands, variant->setup);
        add_commands(commands, variant->teardown);
    }
    array_foreach (const struct section, workload, experiment->workloads)
        g_ptr_array_add(commands, (char *)workload->run);
    return commands;
}

/* The word as a plain relative path, if it names something below `directory`. */
static const char *named_file(const char *word, const char *directory)
{
    g_autofree char *from_root = g_canonicalize_filename(word, "/");
    g_autofree char *path = g_build_filename(directory, word, NULL);

    if (*word == '/' || strstr(word, "..") || !from_root[1] || !g_utf8_validate(word, -1, NULL))
        return NULL;
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_intern_string(from_root + 1) : NULL;
}

GPtrArray *scripts_named_files(const struct experiment *experiment, const char *directory)
{
    g_autoptr(GPtrArray) texts = scripts_commands(experiment);
    GPtrArray *files = g_ptr_array_new();

    for (unsigned i = 0; i < texts->len; i++) {
        g_auto(GStrv) words = script_words(texts->pdata[i]);

        for (char **word = words; *word; word++) {
            const char *name = **word ? named_file(*word, directory) : NULL;

            if (!name || g_ptr_array_find(files, name, NULL))
                continue;
            g_ptr_array_add(files, (char *)name);

            const char *text = script_text(directory, name);

            if (text)
                g_ptr_array_add(texts, (char *)text);
        }
    }
    return files;
}
