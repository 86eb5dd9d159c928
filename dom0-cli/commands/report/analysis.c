/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/report/analysis.h"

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

int scene_init(struct scene *scene, const struct recording *recording, const char *glob,
               const char *misses)
{
    *scene = (struct scene){
        .recording = recording,
        .glob = glob,
        .misses = find_misses(&recording->events, misses),
        .instructions = -1,
        .actors = g_ptr_array_new_with_free_func(g_free),
        .actor_of_serial = g_hash_table_new(NULL, NULL),
        .idle.role = ROLE_IDLE,
        .places = g_new(struct place, MAX_RECORDED_CPUS),
    };
    if (scene->misses >= 0)
        scene->instructions = events_find(&recording->events, "instructions",
                                          event_filter(&recording->events.events[scene->misses]));
    for (unsigned cpu = 0; cpu < MAX_RECORDED_CPUS; cpu++)
        scene->places[cpu] = (struct place){false, UNKNOWN, UNKNOWN};

    g_autofree char *names = events_list(&recording->events);

    return misses && scene->misses < 0
               ? fail_usage("--misses: the recording has no event '%s', only %s", misses, names)
               : 0;
}

void scene_free(struct scene *scene)
{
    g_free(scene->members);
    g_ptr_array_unref(scene->actors);
    g_hash_table_unref(scene->actor_of_serial);
    g_free(scene->places);
}

int scene_need_mpki(const struct scene *scene, const char *view)
{
    g_autofree char *names = events_list(&scene->recording->events);

    if (scene->instructions >= 0)
        return 0;
    return fail("%s needs misses and instructions, both with the same :u or :k if any, and the "
                "recording has %s: %srecord with the default events",
                view, names, scene->misses < 0 ? "name the misses with --misses, or " : "");
}

const struct actor *scene_actor(struct scene *scene, uint32_t serial)
{
    if (serial == IDLE_SERIAL)
        return &scene->idle;

    struct actor *actor = g_hash_table_lookup(scene->actor_of_serial, GUINT_TO_POINTER(serial));

    if (!actor) {
        actor = g_new(struct actor, 1);
        actor->domain = domains_find(scene->recording->domains, serial);
        actor->index = scene->actors->len;
        actor->role = domain_matches(actor->domain, scene->glob) ? ROLE_SELECTED : ROLE_UNSELECTED;
        g_ptr_array_add(scene->actors, actor);
        g_hash_table_insert(scene->actor_of_serial, GUINT_TO_POINTER(serial), actor);
    }
    return actor;
}

static void place_cpus(struct scene *scene, const struct host *host)
{
    array_foreach (const struct host_cpu, cpu, host->cpus) {
        int64_t id = cpu->id, pool = cpu->pool;

        if (id < 0 || id >= MAX_RECORDED_CPUS)
            continue;

        struct place *place = &scene->places[id];

        scene->cpu_count = MAX(scene->cpu_count, id + 1);
        place->online = true;
        place->llc = cpu->llc;
        /* A CPU in no pool runs no domain, so the pool at the chunk's other end has its slices. */
        if (pool != UNKNOWN)
            place->pool = place->pool == UNKNOWN || place->pool == pool ? pool : POOL_CHANGING;
    }
}

static void update_places(struct scene *scene)
{
    const struct recording *recording = scene->recording;
    bool changes = recording->host_before != recording->host_after;

    if (scene->settled && !changes)
        return;
    /* A CPU's cache stays known while it is offline. */
    for (unsigned cpu = 0; cpu < scene->cpu_count; cpu++)
        scene->places[cpu] = (struct place){false, scene->places[cpu].llc, UNKNOWN};
    place_cpus(scene, recording->host_before);
    place_cpus(scene, recording->host_after);
    scene->settled = !changes;
    scene->layout++;
}

void scene_update(struct scene *scene)
{
    const GArray *vcpus = scene->recording->chunk.vcpus;

    scene->members = g_renew(struct member, scene->members, vcpus->len);
    for (guint i = 0; i < vcpus->len; i++) {
        const struct vcpu_id *id = &g_array_index(vcpus, struct vcpu_id, i);
        const struct actor *actor = scene_actor(scene, id->serial);

        scene->members[i] = (struct member){
            .key = ((uint64_t)id->serial << 16 | id->vcpu) + 1,
            .actor = actor,
            .vcpu = id->vcpu,
            .role = actor->role,
            .is_dom0 = actor->domain && actor->domain->id == 0,
        };
    }
    update_places(scene);
}

const char *scene_pool_name(const struct scene *scene, int64_t id)
{
    const struct host_pool *pool = host_pool(scene->recording->host_after, id);

    if (!pool)
        pool = host_pool(scene->recording->host_before, id);
    return pool ? pool->name : NULL;
}
