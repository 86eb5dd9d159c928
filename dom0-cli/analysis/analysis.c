/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/analysis.h"

#include "base/fail.h"
#include "model/summary.h"

static int find_misses(const struct event_set *events, const char *name)
{
    struct metrics metrics;

    metrics_init(&metrics, events);
    if (!name && metric_measured(&metrics, METRIC_MPKI))
        return metrics.sources[METRIC_MPKI].numerator;
    if (!name && metric_measured(&metrics, METRIC_MISS_RATE))
        return metrics.sources[METRIC_MISS_RATE].numerator;
    for (unsigned i = 0; i < events->count; i++) {
        const struct event *event = &events->events[i];

        if (name ? !g_ascii_strcasecmp(event->name, name)
                 : event->portable && g_str_has_suffix(event->portable, "-misses"))
            return i;
    }
    return -1;
}

int analysis_init(struct analysis *analysis, const struct recording *recording, const char *glob,
                  const char *misses)
{
    *analysis = (struct analysis){
        .recording = recording,
        .glob = glob,
        .misses = find_misses(&recording->events, misses),
        .instructions = -1,
        .domains = g_ptr_array_new_with_free_func(g_free),
        .domain_of_serial = g_hash_table_new(NULL, NULL),
        .index_of_vcpu = g_hash_table_new(NULL, NULL),
        .idle.role = ROLE_IDLE,
        .locations = g_new(struct cpu_location, MAX_RECORDED_CPUS),
    };
    if (analysis->misses >= 0)
        analysis->instructions =
            events_find(&recording->events, "instructions",
                        event_filter(&recording->events.events[analysis->misses]));
    for (unsigned cpu = 0; cpu < MAX_RECORDED_CPUS; cpu++)
        analysis->locations[cpu] = (struct cpu_location){
            .pool = UNKNOWN, .llc = UNKNOWN, .first_of_core = cpu, .first_of_cache = cpu};

    g_autofree char *names = events_list(&recording->events);

    return misses && analysis->misses < 0
               ? fail_usage("--misses: the recording has no event '%s', only %s", misses, names)
               : 0;
}

void analysis_free(struct analysis *analysis)
{
    g_free(analysis->vcpus);
    g_ptr_array_unref(analysis->domains);
    g_hash_table_unref(analysis->domain_of_serial);
    g_hash_table_unref(analysis->index_of_vcpu);
    g_free(analysis->locations);
}

int analysis_need_mpki(const struct analysis *analysis, const char *view)
{
    g_autofree char *names = events_list(&analysis->recording->events);

    if (analysis->instructions >= 0)
        return 0;
    return fail("%s needs misses and instructions (with the same :u or :k, if any), but the "
                "recording has %s: %srecord with the default events",
                view, names, analysis->misses < 0 ? "name the misses with --misses, or " : "");
}

const struct analysed_domain *analysis_domain(struct analysis *analysis, uint32_t serial)
{
    if (serial == IDLE_SERIAL)
        return &analysis->idle;
    /* A guest that migrated to this host is one domain here. */
    serial = domains_find(analysis->recording->domains, serial)->latest;

    struct analysed_domain *domain =
        g_hash_table_lookup(analysis->domain_of_serial, GUINT_TO_POINTER(serial));

    if (!domain) {
        domain = g_new(struct analysed_domain, 1);
        domain->info = domains_find(analysis->recording->domains, serial);
        domain->index = analysis->domains->len;
        domain->role =
            domain_matches(domain->info, analysis->glob) ? ROLE_SELECTED : ROLE_UNSELECTED;
        g_ptr_array_add(analysis->domains, domain);
        g_hash_table_insert(analysis->domain_of_serial, GUINT_TO_POINTER(serial), domain);
    }
    return domain;
}

static void locate_cpus(struct analysis *analysis, const struct host *host)
{
    array_foreach (const struct host_cpu, cpu, host->cpus) {
        int64_t id = cpu->id, pool = cpu->pool;

        if (id < 0 || id >= MAX_RECORDED_CPUS)
            continue;

        struct cpu_location *location = &analysis->locations[id];

        analysis->cpu_count = MAX(analysis->cpu_count, id + 1);
        location->online = true;
        location->llc = cpu->llc;
        location->llc_kib = cpu->llc_kib;
        location->core = cpu->core;
        location->node = cpu->node;
        /* A CPU in no pool runs no domain, so the pool at the chunk's other end has its slices. */
        if (pool != UNKNOWN)
            location->pool =
                location->pool == UNKNOWN || location->pool == pool ? pool : POOL_CHANGING;
    }
}

/* The first number that was given with this key. */
static unsigned first_with(GHashTable *firsts, uint64_t key, unsigned number)
{
    void *first;

    if (g_hash_table_lookup_extended(firsts, GSIZE_TO_POINTER(key), NULL, &first))
        return GPOINTER_TO_UINT(first);
    g_hash_table_insert(firsts, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(number));
    return number;
}

/* Cores are numbered within their socket, and the threads of one share a cache. */
static void group_cpus(struct analysis *analysis)
{
    g_autoptr(GHashTable) caches = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) cores = g_hash_table_new(NULL, NULL);

    for (unsigned cpu = 0; cpu < analysis->cpu_count; cpu++) {
        struct cpu_location *location = &analysis->locations[cpu];

        location->first_of_core = location->first_of_cache = cpu;
        if (location->llc == UNKNOWN)
            continue;
        location->first_of_cache = first_with(caches, location->llc, cpu);
        if (location->core != UNKNOWN)
            location->first_of_core = first_with(
                cores, (uint64_t)location->core * MAX_RECORDED_CPUS + location->first_of_cache,
                cpu);
    }
}

static void update_locations(struct analysis *analysis)
{
    const struct recording *recording = analysis->recording;
    bool changes = recording->host_before != recording->host_after;

    if (analysis->settled && !changes)
        return;
    for (unsigned cpu = 0; cpu < analysis->cpu_count; cpu++) {
        analysis->locations[cpu].online = false;
        analysis->locations[cpu].pool = UNKNOWN;
    }
    locate_cpus(analysis, recording->host_before);
    locate_cpus(analysis, recording->host_after);
    group_cpus(analysis);
    analysis->settled = !changes;
    analysis->layout++;
}

static unsigned vcpu_index(struct analysis *analysis, const struct analysed_domain *domain,
                           uint16_t vcpu)
{
    uint64_t key = analysis_vcpu_key(domain->info ? domain->info->serial : IDLE_SERIAL, vcpu);

    return first_with(analysis->index_of_vcpu, key, g_hash_table_size(analysis->index_of_vcpu));
}

void analysis_update(struct analysis *analysis)
{
    const GArray *vcpus = analysis->recording->chunk.vcpus;

    analysis->vcpus = g_renew(struct analysed_vcpu, analysis->vcpus, vcpus->len);
    for (guint i = 0; i < vcpus->len; i++) {
        const struct vcpu_id *id = &g_array_index(vcpus, struct vcpu_id, i);
        const struct analysed_domain *domain = analysis_domain(analysis, id->serial);

        analysis->vcpus[i] = (struct analysed_vcpu){
            .key = analysis_vcpu_key(id->serial, id->vcpu),
            .domain = domain,
            .index = vcpu_index(analysis, domain, id->vcpu),
            .vcpu = id->vcpu,
            .role = domain->role,
            .is_dom0 = domain->info && domain->info->id == 0,
        };
    }
    update_locations(analysis);
}

enum distance analysis_distance(const struct analysis *analysis, unsigned from_cpu, unsigned to_cpu)
{
    if (from_cpu >= analysis->cpu_count)
        return DISTANCES;

    const struct cpu_location *from = &analysis->locations[from_cpu];
    const struct cpu_location *to = &analysis->locations[to_cpu];

    if (from->llc == UNKNOWN || to->llc == UNKNOWN)
        return DISTANCES;
    if (from->first_of_core == to->first_of_core)
        return DISTANCE_CORE;
    if (from->llc == to->llc)
        return DISTANCE_CACHE;
    return from->node == to->node ? DISTANCE_NODE : DISTANCE_FAR;
}

const char *analysis_pool_name(const struct analysis *analysis, int64_t id)
{
    const struct host_pool *pool = host_pool(analysis->recording->host_after, id);

    if (!pool)
        pool = host_pool(analysis->recording->host_before, id);
    return pool ? pool->name : NULL;
}
