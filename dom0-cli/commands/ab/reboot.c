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
#include "commands/ab/guests.h"
#include "commands/ab/schedulers.h"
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

static int check_builds(struct runner *runner)
{
    g_autoptr(Host) host = hypervisor_describe(runner->hypervisor, false);
    g_autoptr(Grub) grub = grub_open(ROOT);

    if (!host || !grub)
        return -1;
    array_foreach (const struct section, variant, runner->experiment->variants) {
        if (variant->xen && check_lasting(variant->build.image))
            return -1;
        if (grub_check(grub, &variant->build))
            return -1;
        /* Something on this host makes cpupools, and may do so after each boot. */
        if (host->pools->len == 1 &&
            schedulers_check_boot(runner->experiment, variant, grub_host_line(grub)))
            return fail_in(runner->experiment, variant);
    }
    return 0;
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

int reboot_check(struct runner *runner, const char *output)
{
    if (access("/run/systemd/system", F_OK))
        return fail("resuming after a reboot needs systemd, which this host does not run: boot "
                    "each variant yourself, and use --prepare and --pair");
    if (output && (check_no_other(output) || check_lasting(output)))
        return -1;
    if (check_lasting(runner->experiment->path) || check_lasting(runner->program ?: ROOT) ||
        check_builds(runner))
        return -1;
    if (guests_check_running(runner, false))
        return fail("not rebooting, since %s", failure_message());
    return guests_check_autostart(runner->experiment, ROOT);
}

static int remove_entry(struct folder *folder)
{
    const char *name = text_at(json_object_get(folder->state, "boot"), "entry");
    g_autoptr(Grub) grub = name ? grub_open(ROOT) : NULL;

    if (!name)
        return 0;
    if (!grub || (grub_has(grub, name) && grub_remove(grub, name)))
        return -1;
    json_object_del(folder->state, "boot");
    return folder_save_state(folder);
}

int reboot_uninstall(struct runner *runner)
{
    return service_remove(ROOT) ? -1 : remove_entry(&runner->folder);
}

int reboot_abandon(struct runner *runner)
{
    struct failure reason = failure_keep();

    if (reboot_uninstall(runner))
        folder_say(&runner->folder, "%s", failure_message());
    return fail_again(reason);
}

static int install_service(const struct runner *runner)
{
    g_autofree char *file =
        g_canonicalize_filename(runner->experiment->folder ?: runner->experiment->path, NULL);
    json_auto_t *job =
        json_pack("{s:i, s:s, s:s, s:b, s:s?}", "version", 1, "file", file, "output",
                  runner->folder.path, "aa", runner->experiment->aa, "path", getenv("PATH"));

    if (!runner->program || !job)
        return fail("cannot save how to resume after the reboot: the xcmiss program has been "
                    "deleted, or a path is not UTF-8");
    return service_install(ROOT, runner->program, job);
}

static int add_entry(const char *name, const struct section *variant)
{
    g_autoptr(Grub) grub = grub_open(ROOT);

    if (!grub || grub_add(grub, name, &variant->build, variant->xen_args))
        return -1;
    return grub_once(grub, name);
}

/* Every reboot comes through here, and spends one of those that the user's command allowed. */
static int restart(struct runner *runner, bool for_a_run)
{
    json_t *left = json_object_get(runner->folder.state, "reboots_left");

    if (json_integer_value(left) <= 0)
        return fail("the experiment has used up its reboots: repeat the command that began it to "
                    "make the missing runs");
    if (guests_check_running(runner, !for_a_run))
        return fail("not rebooting, since %s", failure_message());
    if (runner_check_interrupt(runner))
        return -1;
    json_integer_set(left, json_integer_value(left) - 1);
    if (folder_save_state(&runner->folder))
        return -1;
    sync();
    return process_run(NULL, "systemctl", "reboot", NULL);
}

int reboot_into(struct runner *runner, unsigned index)
{
    const struct section *variant = plan_at(runner->plan, index)->variant;
    json_t *state = runner->folder.state;
    g_autofree char *name = g_strdup_printf("ab-%.8s-%u", text_at(state, "id"), index + 1);

    if (remove_entry(&runner->folder))
        return -1;
    json_object_set_new(
        state, "boot",
        json_pack("{s:i, s:s, s:s}", "step", index, "entry", name, "from", boot_id()));
    if (folder_save_state(&runner->folder))
        return -1;
    if (add_entry(name, variant))
        return -1;
    if (install_service(runner))
        return -1;
    folder_say(&runner->folder, "rebooting into the build of %s", variant->title);
    return restart(runner, true);
}

int reboot_into_default(struct runner *runner)
{
    folder_say(&runner->folder, "rebooting into the host's own Xen");
    return restart(runner, false);
}

bool reboot_is_ours(const struct runner *runner)
{
    g_autofree char *prefix =
        g_strdup_printf("ab-%.8s-", text_at(runner->folder.state, "id") ?: "");

    return g_str_has_prefix(grub_booted_build(ROOT) ?: "", prefix);
}

int reboot_verify(struct runner *runner, const struct section *variant)
{
    json_t *boot = json_object_get(runner->folder.state, "boot");
    const char *booted = grub_booted_build(ROOT);
    g_autoptr(Host) host = hypervisor_describe(runner->hypervisor, false);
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
    return remove_entry(&runner->folder);
}
