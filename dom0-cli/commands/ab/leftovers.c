/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/leftovers.h"

#include "base/fail.h"

/* These return NULL if there is no such domain. */
static const struct host_domain *with_name(const struct host *host, const char *name)
{
    array_foreach (const struct host_domain, domain, host->domains)
        if (!g_strcmp0(domain->name, name))
            return domain;
    return NULL;
}

static const struct host_domain *with_id(const struct host *host, int64_t id)
{
    array_foreach (const struct host_domain, domain, host->domains)
        if (domain->id == id)
            return domain;
    return NULL;
}

void leftovers_follow_names(struct host *before, const struct host *now)
{
    array_foreach (struct host_domain, domain, before->domains) {
        const struct host_domain *successor = with_name(now, domain->name);

        if (!successor || with_id(now, domain->id))
            continue;
        domain->id = successor->id;
        domain->uuid = host_text(before, successor->uuid);
        /* It is put back in its old pool, unless that has gone. */
        if (!host_pool(now, domain->pool))
            domain->pool = successor->pool;
    }
}

/* The guests that the file names are the experiment's own to start and stop. */
static int check_present(const struct host *host, const struct host *other,
                         const struct experiment *experiment, const char *change)
{
    array_foreach (const struct host_domain, domain, host->domains)
        if (domain->name && !with_name(other, domain->name) &&
            !experiment_names_guest(experiment, domain->name))
            return fail("the guest '%s' %s (if each setup sees to it, list it in 'guests')",
                        domain->name, change);
    return 0;
}

int leftovers_check(const struct host *before, const struct host *after,
                    const struct experiment *experiment)
{
    if (!hosts_agree(before, after, HOST_TOPOLOGY))
        return fail("the cpupools or their CPUs are not as they were");
    array_foreach (const struct host_domain, domain, before->domains) {
        const struct host_domain *later = with_id(after, domain->id);

        if (later && later->pool != domain->pool)
            return fail("domain %d is in another cpupool", (int)domain->id);
    }
    if (check_present(after, before, experiment, "is still there") < 0)
        return -1;
    return check_present(before, after, experiment, "has gone");
}
