/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/top/places.h"

#define NOWHERE ((struct place){UNKNOWN, UNKNOWN, UNKNOWN})

struct vcpu_cpu {
    uint64_t key;
    int cpu;
    bool has_run;
};

struct places {
    GArray *vcpus; /* struct vcpu_cpu, in the order of the usage, and so of their keys. */
    GArray *cpus;  /* struct place, by CPU. */
    bool several_caches;
};

struct places *places_new(void)
{
    struct places *places = g_new0(struct places, 1);

    places->vcpus = g_array_new(FALSE, FALSE, sizeof(struct vcpu_cpu));
    places->cpus = g_array_new(FALSE, FALSE, sizeof(struct place));
    return places;
}

void places_free(struct places *places)
{
    if (!places)
        return;
    g_array_unref(places->vcpus);
    g_array_unref(places->cpus);
    g_free(places);
}

static uint64_t key_of(const struct vcpu_usage *vcpu)
{
    return (uint64_t)vcpu->serial << 32 | vcpu->vcpu;
}

static int compare_keys(const void *left, const void *right)
{
    const struct vcpu_cpu *a = left, *b = right;

    return (a->key > b->key) - (a->key < b->key);
}

/* NULL if it was not in the last usage. */
static const struct vcpu_cpu *find_vcpu(const struct places *places, const struct vcpu_usage *vcpu)
{
    guint at;

    if (!g_array_binary_search(places->vcpus, &(struct vcpu_cpu){.key = key_of(vcpu)}, compare_keys,
                               &at))
        return NULL;
    return &g_array_index(places->vcpus, struct vcpu_cpu, at);
}

static void update_cpus(struct places *places, const struct host *host)
{
    places->several_caches = false;
    array_foreach (const struct host_cpu, cpu, host->cpus) {
        while (places->cpus->len <= cpu->id)
            g_array_append_vals(places->cpus, &NOWHERE, 1);
        g_array_index(places->cpus, struct place, cpu->id) =
            (struct place){cpu->id, cpu->core, cpu->llc};
        places->several_caches |= cpu->llc != g_array_index(host->cpus, struct host_cpu, 0).llc;
    }
}

void places_update(struct places *places, struct hypervisor *hypervisor, const struct host *host,
                   const struct usage *usage, GHashTable *domains)
{
    GArray *vcpus = g_array_sized_new(FALSE, FALSE, sizeof(struct vcpu_cpu), usage->vcpus->len);

    update_cpus(places, host);
    array_foreach (const struct vcpu_usage, vcpu, usage->vcpus) {
        if (vcpu->serial == IDLE_SERIAL)
            continue;

        const struct vcpu_cpu *known = find_vcpu(places, vcpu);
        struct vcpu_cpu now = known ? *known : (struct vcpu_cpu){key_of(vcpu), UNKNOWN, false};

        /* A vCPU's first slice is no migration, wherever it is. */
        if (!known || vcpu->tally.migrations || (vcpu->tally.cpu_ns && !known->has_run)) {
            int cpu = hypervisor_vcpu_cpu(hypervisor, domains_find(domains, vcpu->serial)->id,
                                          vcpu->vcpu);

            if (cpu != UNKNOWN)
                now.cpu = cpu;
        }
        now.has_run |= vcpu->tally.cpu_ns > 0;
        g_array_append_val(vcpus, now);
    }
    g_array_unref(places->vcpus);
    places->vcpus = vcpus;
}

struct place places_find(const struct places *places, const struct vcpu_usage *vcpu)
{
    const struct vcpu_cpu *known = find_vcpu(places, vcpu);

    if (!known || known->cpu == UNKNOWN || known->cpu >= (int)places->cpus->len)
        return NOWHERE;
    return g_array_index(places->cpus, struct place, known->cpu);
}

bool places_have_several_caches(const struct places *places)
{
    return places->several_caches;
}
