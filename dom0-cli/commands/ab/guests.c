/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/guests.h"

#include "base/fail.h"
#include "base/process.h"

/* Prints the name of each guest that xendomains restores or creates, as its own script finds them.
 */
static const char list_autostart[] =
    "case $(systemctl is-enabled xendomains) in disabled | masked*) exit ;; esac\n"
    "XENDOMAINS_AUTO=/etc/xen/auto\n"
    "[ ! -r \"$0/etc/default/xendomains\" ] || . \"$0/etc/default/xendomains\"\n"
    "if [ \"$XENDOMAINS_RESTORE\" ] && [ \"$XENDOMAINS_SAVE\" ]; then\n"
    "    ls \"$0$XENDOMAINS_SAVE\"\n"
    "fi\n"
    "if [ \"$XENDOMAINS_AUTO\" ]; then\n"
    "    sed -snE \"s/^([^#]*;)?\\s*name\\s*=\\s*(['\\\"])([^'\\\"]*).*/\\3/p\" "
    "\"$0$XENDOMAINS_AUTO\"/*\n"
    "fi\n"
    "exit 0\n";

static char **autostart_names(const char *root)
{
    g_autofree char *names = NULL;

    process_run(&names, "sh", "-c", list_autostart, root, NULL);
    return g_strsplit(names ?: "", "\n", -1);
}

static void add_if_unnamed(GString *list, const struct experiment *experiment, const char *name)
{
    if (!experiment || !experiment_names_guest(experiment, name))
        g_string_append_printf(list, "%s'%s'", list->len ? ", " : "", name);
}

int guests_check_autostart(const struct experiment *experiment, const char *root)
{
    g_auto(GStrv) names = autostart_names(root);
    g_autoptr(GString) unnamed = g_string_new(NULL);

    for (char **name = names; *name; name++)
        add_if_unnamed(unnamed, experiment, *name);
    if (unnamed->len)
        return fail(
            "after each reboot xendomains would start guests that the file does not name: %s. "
            "Run 'systemctl disable xendomains' first, or list them in 'guests' under [experiment]",
            unnamed->str);
    return 0;
}

int guests_check_running(struct runner *runner, bool but_autostart)
{
    g_autoptr(Host) host = hypervisor_describe(runner->hypervisor, true);
    g_auto(GStrv) exempt = but_autostart ? autostart_names("/") : NULL;
    g_autoptr(GString) unnamed = g_string_new(NULL);

    if (!host)
        return -1;
    array_foreach (const struct host_domain, domain, host->domains)
        if (domain->id && !(exempt && g_strv_contains((const char **)exempt, domain->name)))
            add_if_unnamed(unnamed, runner->experiment, domain->name);
    if (unnamed->len)
        return fail("some guests are running that the file does not name: %s. Shut them down, or "
                    "list them in 'guests' under [experiment]",
                    unnamed->str);
    return 0;
}
