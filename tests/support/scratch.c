/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "support/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *home, *scratch;

int scratch_enter(void **state G_GNUC_UNUSED)
{
    home = g_get_current_dir();
    scratch = g_dir_make_tmp("xcmiss-test-XXXXXX", NULL);
    return scratch ? chdir(scratch) : -1;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *position G_GNUC_UNUSED)
{
    return remove(path);
}

int scratch_leave(void **state G_GNUC_UNUSED)
{
    int status = chdir(home) ?: nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);

    g_free(home);
    g_free(scratch);
    return status;
}

void scratch_write(const char *path, const char *format, ...)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *text = NULL;
    va_list arguments;

    va_start(arguments, format);
    text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (g_mkdir_with_parents(folder, 0755) ||
        !g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644, NULL) ||
        chmod(path, g_str_has_prefix(text, "#!") ? 0755 : 0644))
        g_error("cannot write %s", path);
}

const char *scratch_read(const char *path)
{
    g_autofree char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) ? g_intern_string(text) : "";
}

bool scratch_has(const char *path)
{
    struct stat status;

    return !lstat(path, &status);
}

void check_contains(const char *text, const char *part, const char *where)
{
    if (!strstr(text, part))
        g_error("%s: expected '%s' in:\n%s", where, part, text);
}
