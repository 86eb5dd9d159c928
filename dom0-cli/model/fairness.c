/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/fairness.h"

#include <math.h>

#include "base/ranges.h"
#include "model/division.h"

struct survey {
    const struct host *before, *host;
    struct division *division;
    unsigned cpu_limit;
    GHashTable *affinities; /* By pool and text. */
    GArray *claims;
};

static struct affinity *find_affinity(struct survey *survey, int64_t pool, const char *text)
{
    g_autofree char *key = g_strdup_printf("%d %s", (int)pool, text);
    struct affinity *affinity = g_hash_table_lookup(survey->affinities, key);

    if (affinity)
        return affinity;

    g_autoptr(GArray) allowed = ranges_parse(text, survey->cpu_limit);
    GArray *cpus = g_array_new(FALSE, FALSE, sizeof(unsigned));

    array_foreach (const unsigned, id, allowed) {
        const struct host_cpu *cpu = host_cpu(survey->host, *id);

        if (cpu && cpu->pool == pool)
            g_array_append_val(cpus, *id);
    }
    affinity = division_affinity(survey->division, cpus);
    g_hash_table_insert(survey->affinities, g_steal_pointer(&key), affinity);
    return affinity;
}

/* Credit and credit2 both give the domain's whole weight to each of its vCPUs. */
static void add_claims(struct survey *survey, const struct host_domain *domain,
                       struct vcpu_usage *vcpus, size_t count, double elapsed_ns)
{
    guint first = survey->claims->len;

    for (size_t i = 0; i < count && vcpus[i].vcpu < array_length(domain->vcpus); i++) {
        const char *affinity = g_array_index(domain->vcpus, struct host_vcpu, vcpus[i].vcpu).hard;
        struct tally *tally = &vcpus[i].tally;
        struct claim claim = {
            .weight = domain->settings[SETTING_WEIGHT],
            .demand = fmin((tally->cpu_ns + tally->wait_ns + tally->capped_ns) / elapsed_ns, 1),
            .affinity = find_affinity(survey, domain->pool, affinity ?: "all"),
            .owner = tally,
        };

        g_array_append_val(survey->claims, claim);
    }

    struct claim *claims = &g_array_index(survey->claims, struct claim, first);

    count = survey->claims->len - first;
    if (!count || !(domain->settings[SETTING_CAP] > 0))
        return;
    share_by_weight(claims, count, domain->settings[SETTING_CAP] / 100);
    for (size_t i = 0; i < count; i++)
        claims[i].demand = claims[i].share;
}

static void survey_domains(struct survey *survey, struct usage *usage, GHashTable *domains)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    struct vcpu_usage *vcpus = (void *)usage->vcpus->data;

    array_foreach (struct host_domain, described, survey->before->domains)
        g_hash_table_insert(by_id, GINT_TO_POINTER(described->id), described);
    array_foreach (struct host_domain, described, survey->host->domains)
        g_hash_table_insert(by_id, GINT_TO_POINTER(described->id), described);
    for (guint first = 0, end = 0; first < usage->vcpus->len; first = end) {
        const struct domain *domain = domains_find(domains, vcpus[first].serial);

        for (; end < usage->vcpus->len && vcpus[end].serial == vcpus[first].serial; end++)
            vcpus[end].tally.entitled_ns = domain ? vcpus[end].tally.cpu_ns : 0;

        const struct host_domain *described =
            domain ? g_hash_table_lookup(by_id, GINT_TO_POINTER(domain->id)) : NULL;

        if (!described || !(described->settings[SETTING_WEIGHT] > 0) ||
            g_strcmp0(described->uuid, show_uuid(domain->uuid).text))
            continue;
        domains_set_share(domains, domain->serial,
                          (struct domain_share){described->pool,
                                                described->settings[SETTING_WEIGHT],
                                                described->settings[SETTING_CAP]});
        add_claims(survey, described, vcpus + first, end - first, usage->elapsed_ns);
    }
}

void fairness_entitle(struct usage *usage, GHashTable *domains, const struct host *before,
                      const struct host *host)
{
    g_autoptr(GHashTable) affinities = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) claims = g_array_new(FALSE, FALSE, sizeof(struct claim));
    struct survey survey = {before, host, .affinities = affinities, .claims = claims};

    if (!usage->elapsed_ns)
        return;
    array_foreach (const struct host_cpu, cpu, host->cpus)
        survey.cpu_limit = MAX(survey.cpu_limit, cpu->id + 1);

    /* One division serves all pools, since an affinity has only its own pool's CPUs. */
    survey.division = division_new(survey.cpu_limit);
    survey_domains(&survey, usage, domains);
    division_solve(survey.division, (void *)claims->data, claims->len);
    division_free(survey.division);
    array_foreach (const struct claim, claim, claims)
        ((struct tally *)claim->owner)->entitled_ns = llround(claim->share * usage->elapsed_ns);
    usage->has_entitlements = true;
}

void fairness_add(struct fairness *fairness, const struct tally *domain)
{
    if (!domain->entitled_ns)
        return;
    fairness->got += domain->cpu_ns;
    fairness->entitled += domain->entitled_ns;
    fairness->squares += (double)domain->cpu_ns * domain->cpu_ns / domain->entitled_ns;
}

double fairness_index(const struct fairness *fairness)
{
    return fairness->squares
               ? fairness->got * fairness->got / (fairness->entitled * fairness->squares)
               : NAN;
}
