/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/reboot.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/json.h"
#include "base/process.h"
#include "commands/ab/service.h"
#include "grub/grub.h"

#define ROOT "/"

/* `path` need not exist yet. */
static int check_lasting(const char *path)
{
    g_autofree char *existing = g_canonicalize_filename(path, NULL);
    g_autofree char *real = NULL;
    struct statfs filesystem;

    while (access(existing, F_OK) && strrchr(existing, '/') != existing)
        *strrchr(existing, '/') = '\0';
    real = realpath(existing, NULL);
    if (!g_utf8_validate(path, -1, NULL) || (real && !g_utf8_validate(real, -1, NULL)))
        return fail("the path '%s' is not UTF-8: rename it", path);
    if (g_str_has_prefix(path, "/dev/") ||
        (real && (!strcmp(real, "/tmp") || g_str_has_prefix(real, "/tmp/"))) ||
        (!statfs(existing, &filesystem) &&
         (filesystem.f_type == TMPFS_MAGIC || filesystem.f_type == RAMFS_MAGIC)))
        return fail("'%s' would not survive a reboot: move it, say to your home folder", path);
    return 0;
}

static int check_guests(struct bench *bench)
{
    g_autoptr(Host) host = hypervisor_describe(bench->hypervisor, true);
    g_autoptr(GString) strangers = g_string_new(NULL);

    if (!host)
        return -1;
    array_foreach (const struct host_domain, domain, host->domains)
        if (domain->id && !experiment_names_guest(bench->experiment, domain->name))
            g_string_append_printf(strangers, "%s'%s'", strangers->len ? ", " : "", domain->name);
    if (strangers->len)
        return fail("not rebooting, since guests run that the file does not name: %s. Shut them "
                    "down, or list them in 'guests' under [experiment]",
                    strangers->str);
    return 0;
}

static int check_builds(const struct experiment *experiment)
{
    struct grub *grub = grub_open(ROOT);
    int status = grub ? 0 : -1;

    for (unsigned i = 0; !status && i < experiment->variants->len; i++) {
        const struct section *variant = experiment->variants->pdata[i];

        status = check_lasting(variant->build.image) ?: grub_check(grub, &variant->build);
    }
    grub_close(grub);
    return status;
}

static int check_no_other(const char *output)
{
    json_auto_t *job = service_job(ROOT);
    const char *other = text_at(job, "output");
    g_autofree char *own = realpath(output, NULL);

    if (other && g_strcmp0(other, own))
        return fail("the experiment in '%s' is rebooting this host: wait for it, or end it with "
                    "'xcmiss ab --cancel'",
                    other);
    return 0;
}

int reboot_check(struct bench *bench, const char *output)
{
    g_autofree char *program = realpath("/proc/self/exe", NULL);

    if (access("/run/systemd/system", F_OK))
        return fail("resuming after a reboot takes systemd, which this host does not run");
    if (check_no_other(output) || check_lasting(output) || check_lasting(bench->experiment->path) ||
        check_lasting(program ?: ROOT) || check_builds(bench->experiment))
        return -1;
    return check_guests(bench);
}

static int remove_entry(struct folder *folder)
{
    json_t *boot = json_object_get(folder->state, "boot");
    const char *name = text_at(boot, "entry");
    struct grub *grub = name ? grub_open(ROOT) : NULL;
    int status = name && !grub ? -1 : 0;

    if (grub && grub_has(grub, name))
        status = grub_remove(grub, name);
    grub_close(grub);
    if (status || !boot)
        return status;
    json_object_del(folder->state, "boot");
    return folder_save_state(folder);
}

int reboot_disarm(struct bench *bench)
{
    return service_remove(ROOT) ?: remove_entry(&bench->folder);
}

static int install_service(const struct bench *bench)
{
    g_autofree char *program = realpath("/proc/self/exe", NULL);
    g_autofree char *file = g_canonicalize_filename(bench->experiment->path, NULL);
    json_auto_t *job =
        json_pack("{s:i, s:s, s:s, s:b, s:s?}", "version", 1, "file", file, "output",
                  bench->folder.path, "aa", bench->experiment->aa, "path", getenv("PATH"));

    if (!program || !job)
        return fail("cannot note how to resume: xcmiss has been deleted, or a path is not UTF-8");
    return service_install(ROOT, program, job);
}

static int arm(const char *name, const struct section *variant)
{
    struct grub *grub = grub_open(ROOT);
    int status =
        !grub || grub_add(grub, name, &variant->build, variant->xen_args) || grub_once(grub, name);

    grub_close(grub);
    return -status;
}

/* Every reboot comes through here, and spends one of those that the user's command allowed. */
static int restart(struct bench *bench)
{
    json_t *left = json_object_get(bench->folder.state, "reboots_left");

    if (json_integer_value(left) <= 0)
        return fail("the experiment has used up its reboots: the same command resumes it");
    json_integer_set(left, json_integer_value(left) - 1);
    if (folder_save_state(&bench->folder) || check_guests(bench) || bench_check_interrupt(bench))
        return -1;
    sync();
    return process_run(NULL, "systemctl", "reboot", NULL);
}

int reboot_into(struct bench *bench, const struct step *step, unsigned index)
{
    json_t *state = bench->folder.state;
    g_autofree char *name = g_strdup_printf("ab-%.8s-%u", text_at(state, "id"), index + 1);

    if (remove_entry(&bench->folder))
        return -1;
    json_object_set_new(
        state, "boot",
        json_pack("{s:i, s:s, s:s}", "step", index, "entry", name, "from", boot_id()));
    if (folder_save_state(&bench->folder) || arm(name, step->variant) || install_service(bench))
        return -1;
    folder_say(&bench->folder, "rebooting into the build of %s", step->variant->title);
    return restart(bench);
}

int reboot_home(struct bench *bench)
{
    folder_say(&bench->folder, "rebooting into the host's own Xen");
    return restart(bench);
}

int reboot_verify(struct bench *bench, const struct step *step)
{
    const struct section *variant = step->variant;
    json_t *boot = json_object_get(bench->folder.state, "boot");
    g_autofree char *booted = grub_booted_build(ROOT);
    g_autoptr(Host) host = hypervisor_describe(bench->hypervisor, false);
    const char *id = host ? host->xen.build_id : NULL;

    if (!host)
        return -1;
    if (!g_strcmp0(boot_id(), text_at(boot, "from")))
        return fail("the host has not rebooted into the build of %s", variant->title);
    /* The build id alone would miss a fallback on a host whose own Xen is that very build. */
    if (g_strcmp0(booted, text_at(boot, "entry")))
        return fail(
            "the build of %s did not boot: the host fell back to its own Xen (build id %s). "
            "Nothing was recorded; a serial console or the lab shows why",
            variant->title, id ?: "unknown");
    if (g_strcmp0(id, variant->build.id))
        return fail("%s should have build id %s, but the running Xen has %s: nothing was recorded. "
                    "Build it again with 'make xen'",
                    variant->title, variant->build.id, id ?: "none");
    return remove_entry(&bench->folder);
}
