/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/schedulers.h"

#include "base/fail.h"
#include "commands/ab/scripts.h"

static const char *const stock[] = {"credit", "credit2", "rtds", "null", "arinc653", NULL};

/* The pools of the guests that the file names; failing those, of any guest; else dom0's. */
static bool pool_matters(const struct experiment *experiment, const struct host *host,
                         const struct host_pool *pool)
{
    int best = 0, here = 0;

    array_foreach (const struct host_domain, domain, host->domains) {
        bool named = experiment_names_guest(experiment, domain->name);
        int rank = named ? 3 : 1 + (domain->id != 0);

        best = MAX(best, rank);
        if (domain->pool == pool->id)
            here = MAX(here, rank);
    }
    return here == best;
}

int schedulers_check_running(const struct experiment *experiment, const struct section *variant,
                             const struct host *host)
{
    array_foreach (const struct host_pool, pool, host->pools) {
        if (variant->scheduler && pool_matters(experiment, host, pool) &&
            g_ascii_strcasecmp(variant->scheduler, pool->scheduler))
            return fail("%s expects the scheduler %s, but %s runs %s: boot Xen with sched=%s, or "
                        "move the guests to a cpupool that has it",
                        variant->title, variant->scheduler, pool->name, pool->scheduler,
                        variant->scheduler);
    }
    return 0;
}

/* The value of the last sched option, or NULL. */
static const char *chosen_by(const char *boot_line)
{
    g_auto(GStrv) options = g_strsplit_set(boot_line ?: "", " \t'\"", -1);
    const char *chosen = NULL;

    for (char **option = options; *option; option++)
        if (g_str_has_prefix(*option, "sched="))
            chosen = g_intern_string(*option + strlen("sched="));
    return chosen;
}

int schedulers_check_names(const struct section *variant)
{
    g_autofree char *expected = g_ascii_strdown(variant->scheduler ?: *stock, -1);
    g_autofree char *names = g_strjoinv(", ", (char **)stock);
    const char *chosen = chosen_by(variant->xen_args);

    /* That is what xcmiss calls a scheduler that somebody has added. */
    if (!g_strv_contains(stock, expected) && strcmp(expected, "unknown") != 0)
        return fail("expects the scheduler '%s', which Xen does not have: use one of %s",
                    variant->scheduler, names);
    if (!chosen)
        return 0;
    if (!g_strv_contains(stock, chosen) && !xen_build_has_string(&variant->build, chosen))
        return fail("has sched=%s, which Xen would ignore: its schedulers are %s", chosen, names);

    g_autofree char *upper = g_ascii_strup(chosen, -1);
    g_autofree char *setting = g_strconcat("CONFIG_SCHED_", upper, NULL);

    if (!g_strcmp0(xen_build_setting(&variant->build, setting), "is not set"))
        return fail("has sched=%s, but its Xen was built without %s", chosen, setting);
    return 0;
}

static bool may_make_pools(const struct experiment *experiment)
{
    g_autoptr(GPtrArray) commands = scripts_commands(experiment);

    for (unsigned i = 0; i < commands->len; i++) {
        g_auto(GStrv) words = script_words(commands->pdata[i]);

        for (char **word = words; *word; word++) {
            g_autofree char *program = g_find_program_in_path(*word);
            const char *script = script_text(experiment->directory, *word);

            if (!script && program)
                script = script_text("/", program);
            if (strstr(*word, "cpupool") || strstr(script ?: "", "cpupool-create"))
                return true;
        }
    }
    return false;
}

int schedulers_check_boot(const struct experiment *experiment, const struct section *variant,
                          const char *host_line)
{
    const char *chosen = chosen_by(variant->xen_args);

    if (!chosen)
        chosen = chosen_by(host_line);
    if (!chosen && host_line)
        chosen = xen_build_setting(&variant->build, "CONFIG_SCHED_DEFAULT");
    if (!variant->scheduler || !chosen || !g_strv_contains(stock, chosen))
        return 0;
    if (g_ascii_strcasecmp(variant->scheduler, chosen) && !may_make_pools(experiment))
        return fail("expects the scheduler %s, but would boot with %s: add xen-args = sched=%s",
                    variant->scheduler, chosen, variant->scheduler);
    return 0;
}
