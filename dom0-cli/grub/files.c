/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "grub/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"

static const char *cure(int error)
{
    return error == EACCES && geteuid() ? ": run as root" : "";
}

int write_durably(const char *path, const char *data, gssize size)
{
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    g_autoptr(GError) error = NULL;
    g_autofree char *target = realpath(path, NULL);
    struct stat status;
    int mode = 0644;

    /* custom.cfg may be a link, or hide GRUB's passwords. */
    if (target && !stat(target, &status))
        mode = status.st_mode & 0777;
    if (!g_file_set_contents_full(target ?: path, data, size, flags, mode, &error))
        return fail("%s%s", error->message, cure(error->code == G_FILE_ERROR_ACCES ? EACCES : 0));
    return 0;
}

int make_folder(const char *path)
{
    if (g_mkdir_with_parents(path, 0755))
        return fail("cannot create the folder '%s': %s%s", path, strerror(errno), cure(errno));
    return 0;
}

int delete_file(const char *path)
{
    if (unlink(path) && errno != ENOENT)
        return fail("cannot delete '%s': %s%s", path, strerror(errno), cure(errno));
    return 0;
}
