/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/service.h"

#include <glib.h>
#include <unistd.h>

#include "base/file.h"

#define STATE_FOLDER "/var/lib/xcmiss"
#define JOB_FILE STATE_FOLDER "/ab-job.json"
#define PROGRAM_LINK STATE_FOLDER "/xcmiss"
#define UNIT_FILE "/etc/systemd/system/" SERVICE_NAME
#define UNIT_LINK "/etc/systemd/system/multi-user.target.wants/" SERVICE_NAME

/* The link and the job file keep users' paths away from systemd's quoting. */
static const char unit[] =
    "# Written by 'xcmiss ab', which deletes it when its experiment ends.\n"
    "[Unit]\n"
    "Description=xcmiss experiment across reboots\n"
    "Documentation=man:xcmiss-ab(1)\n"
    "Wants=network-online.target\n"
    "After=multi-user.target network-online.target remote-fs.target xen.service "
    "xendomains.service\n"
    "\n"
    "[Service]\n"
    "Type=exec\n"
    "User=root\n"
    "ExecStart=" PROGRAM_LINK " ab --resume\n"
    "StandardOutput=journal+console\n"
    "# xcmiss ends its own commands. The daemons that xl leaves belong to guests.\n"
    "KillMode=process\n"
    "\n"
    "[Install]\n"
    "WantedBy=multi-user.target\n";

static int make_link(const char *root, const char *name, const char *target)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);

    if (make_folder(folder))
        return -1;
    unlink(path);
    return symlink(target, path) ? fail_on_file("create", path) : 0;
}

int service_install(const char *root, const char *program, const json_t *job)
{
    g_autofree char *job_path = g_build_filename(root, JOB_FILE, NULL);
    g_autofree char *unit_path = g_build_filename(root, UNIT_FILE, NULL);
    g_autofree char *text = json_dumps(job, JSON_INDENT(2));

    if (make_link(root, PROGRAM_LINK, program))
        return -1;
    if (file_write(job_path, text, -1))
        return -1;
    if (make_link(root, UNIT_LINK, UNIT_FILE))
        return -1;
    return file_write(unit_path, unit, -1);
}

int service_remove(const char *root)
{
    static const char *const files[] = {UNIT_LINK, UNIT_FILE, JOB_FILE, PROGRAM_LINK};
    g_autofree char *folder = g_build_filename(root, STATE_FOLDER, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(root, files[i], NULL);

        if (delete_file(path))
            return -1;
    }
    rmdir(folder);
    return 0;
}

json_t *service_job(const char *root)
{
    g_autofree char *path = g_build_filename(root, JOB_FILE, NULL);

    return json_load_file(path, 0, NULL);
}
