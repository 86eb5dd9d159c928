/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/ab/changes.h"

#include <math.h>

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

/* The domain itself, even if it was renamed; or else one made anew under its name. */
static const struct host_domain *successor(const struct host *host,
                                           const struct host_domain *domain)
{
    const struct host_domain *same = with_id(host, domain->id);

    return same ? same : with_name(host, domain->name);
}

static bool is_named(const struct changes *changes, const struct host_domain *domain)
{
    return domain->name && json_object_get(changes->guests, domain->name);
}

static struct host_vcpu *vcpu_at(const struct host_domain *domain, unsigned id)
{
    return id < array_length(domain->vcpus) ? &g_array_index(domain->vcpus, struct host_vcpu, id)
                                            : NULL;
}

/* The keep_ functions give `target` what differs between `then` and `now`, and say if any does. */
static bool keep_settings(double *target, const double *then, const double *now)
{
    bool kept = false;

    for (enum setting i = 0; i < SETTING_COUNT; i++) {
        if (then[i] == now[i] || (isnan(then[i]) && isnan(now[i])))
            continue;
        target[i] = now[i];
        kept = true;
    }
    return kept;
}

static bool keep_affinity(const char **target, const char *then, const char *now)
{
    if (!g_strcmp0(then, now))
        return false;
    *target = g_intern_string(now);
    return true;
}

static bool keep_domain(struct host_domain *target, const struct host_domain *then,
                        const struct host_domain *now)
{
    bool kept = keep_settings(target->settings, then->settings, now->settings);

    if (then->pool != now->pool) {
        target->pool = now->pool;
        kept = true;
    }
    for (unsigned i = 0; vcpu_at(target, i) && vcpu_at(then, i) && vcpu_at(now, i); i++) {
        struct host_vcpu *vcpu = vcpu_at(target, i);

        kept |=
            keep_settings(vcpu->settings, vcpu_at(then, i)->settings, vcpu_at(now, i)->settings);
        kept |= keep_affinity(&vcpu->hard, vcpu_at(then, i)->hard, vcpu_at(now, i)->hard);
        kept |= keep_affinity(&vcpu->soft, vcpu_at(then, i)->soft, vcpu_at(now, i)->soft);
    }
    return kept;
}

char *changes_keep_others(struct changes *changes)
{
    GArray *domains = changes->before->domains;
    GString *names = g_string_new(NULL);

    for (unsigned i = array_length(domains); i-- > 0;) {
        struct host_domain *domain = &g_array_index(domains, struct host_domain, i);
        const struct host_domain *then = successor(changes->after_setup, domain);

        if (!then || is_named(changes, domain))
            continue;

        const struct host_domain *now = with_id(changes->before_teardown, then->id);

        /* Somebody else has ended it, or made it anew. */
        if (!now)
            g_array_remove_index(domains, i);
        else if (keep_domain(domain, then, now))
            g_string_append_printf(names, "%s'%s'", names->len ? ", " : "", now->name);
    }
    return g_string_free(names, !names->len);
}

void changes_follow_names(struct changes *changes, const struct host *now)
{
    array_foreach (struct host_domain, domain, changes->before->domains) {
        const struct host_domain *remade = successor(now, domain);

        if (!remade || remade->id == domain->id)
            continue;
        domain->id = remade->id;
        domain->uuid = host_text(changes->before, remade->uuid);
        /* It is put back in its old pool, unless that has gone. */
        if (!host_pool(now, domain->pool))
            domain->pool = remade->pool;
        /* xl has set the soft affinity to the NUMA node that has the new guest's memory. */
        for (unsigned i = 0; vcpu_at(domain, i) && vcpu_at(remade, i); i++)
            vcpu_at(domain, i)->soft = host_text(changes->before, vcpu_at(remade, i)->soft);
    }
}

static int fail_guest(const struct host_domain *domain, const char *change)
{
    return fail("the guest '%s' %s (if every variant's setup starts or stops it as needed, list it "
                "in 'guests')",
                domain->name, change);
}

/* The guests that the file names are the experiment's own to start and stop. */
int changes_check_undone(const struct changes *changes, const struct host *now)
{
    if (!hosts_agree(changes->before, now, HOST_TOPOLOGY))
        return fail("the cpupools or their CPUs are not as they were before the run");
    array_foreach (const struct host_domain, domain, changes->before->domains) {
        const struct host_domain *later = successor(now, domain);

        if (later && later->pool != domain->pool)
            return fail("domain %d is in another cpupool", (int)domain->id);
        if (!later && !is_named(changes, domain))
            return fail_guest(domain, "has gone");
    }
    array_foreach (const struct host_domain, domain, now->domains) {
        bool from_others = with_id(changes->before_teardown, domain->id) &&
                           !with_id(changes->after_setup, domain->id);

        if (!from_others && !is_named(changes, domain) && !successor(changes->before, domain))
            return fail_guest(domain, "is still there");
    }
    return 0;
}
