/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/top/past.h"

enum {
    MAX_INTERVALS = 300,
    MAX_ENTRIES = 1 << 17
};

/* A vCPU that ran. All of its interval counts for the place where it ended it. */
struct entry {
    uint32_t serial;
    int32_t llc, core;
    float cpu_ns, misses, references, instructions, wakeups, moves;
};

struct past_interval {
    uint64_t elapsed_ns;
    GArray *entries; /* By serial. */
};

/* A neighbour that has died may be the one to blame. */
struct past_domain {
    struct domain domain; /* Only its serial, id and name. */
    uint64_t last_interval;
};

struct past {
    GQueue intervals;
    uint64_t added, length_ns;
    size_t entries;
    GHashTable *domains; /* By serial. */
};

static void past_domain_free(void *data)
{
    g_free(((struct past_domain *)data)->domain.name);
    g_free(data);
}

static void past_interval_free(void *data)
{
    g_array_unref(((struct past_interval *)data)->entries);
    g_free(data);
}

struct past *past_new(void)
{
    struct past *past = g_new0(struct past, 1);

    past->domains = g_hash_table_new_full(NULL, NULL, NULL, past_domain_free);
    return past;
}

void past_free(struct past *past)
{
    if (!past)
        return;
    g_queue_clear_full(&past->intervals, past_interval_free);
    g_hash_table_unref(past->domains);
    g_free(past);
}

static void note_domain(struct past *past, const struct domain *domain)
{
    struct past_domain *kept = g_hash_table_lookup(past->domains, GUINT_TO_POINTER(domain->serial));

    if (!kept) {
        kept = g_new0(struct past_domain, 1);
        kept->domain = (struct domain){.serial = domain->serial, .id = domain->id};
        g_hash_table_insert(past->domains, GUINT_TO_POINTER(domain->serial), kept);
    }
    if (g_strcmp0(kept->domain.name, domain->name)) {
        g_free(kept->domain.name);
        kept->domain.name = g_strdup(domain->name);
    }
    kept->last_interval = past->added;
}

static gboolean is_forgotten(void *serial G_GNUC_UNUSED, void *domain, void *data)
{
    const struct past *past = data;

    return ((struct past_domain *)domain)->last_interval + past->intervals.length <= past->added;
}

static void make_room(struct past *past)
{
    while (past->intervals.length > MAX_INTERVALS ||
           (past->entries > MAX_ENTRIES && past->intervals.length > 1)) {
        struct past_interval *oldest = g_queue_pop_head(&past->intervals);

        past->entries -= oldest->entries->len;
        past->length_ns -= oldest->elapsed_ns;
        past_interval_free(oldest);
    }
    g_hash_table_foreach_remove(past->domains, is_forgotten, past);
}

static uint64_t count_wakeups(const struct usage *usage, const struct waits *waits)
{
    uint64_t count = 0;

    for (uint32_t i = 0; i < waits->bucket_count; i++)
        count += g_array_index(usage->buckets, struct wait_bucket, waits->first_bucket + i)
                     .counts[WAKEUP_WAITS];
    return count;
}

void past_add(struct past *past, const struct summary *summary, GHashTable *domains,
              const struct places *places)
{
    const struct metric_source *mpki = &summary->metrics.sources[METRIC_MPKI];

    if (!metric_measured(&summary->metrics, METRIC_MPKI))
        return;

    int references = events_find(summary->events, "llc-references", mpki->filter);
    struct past_interval interval = {summary->elapsed_ns,
                                     g_array_new(FALSE, FALSE, sizeof(struct entry))};

    past->added++;
    array_foreach (const struct vcpu_usage, vcpu, summary->usage->vcpus) {
        const struct tally *tally = &vcpu->tally;
        struct place place = places_find(places, vcpu);

        if (!tally->cpu_ns || place.llc == UNKNOWN)
            continue;

        struct entry entry = {
            .serial = vcpu->serial,
            .llc = place.llc,
            .core = place.core,
            .cpu_ns = tally->cpu_ns,
            .misses = tally->counts[mpki->numerator],
            .references = references < 0 ? 0 : tally->counts[references],
            .instructions = tally->counts[mpki->denominator],
            .wakeups = count_wakeups(summary->usage, &vcpu->waits),
            .moves = tally->migrations_by[DISTANCE_NODE] + tally->migrations_by[DISTANCE_FAR],
        };

        g_array_append_val(interval.entries, entry);
        note_domain(past, domains_find(domains, vcpu->serial));
    }
    past->entries += interval.entries->len;
    past->length_ns += interval.elapsed_ns;
    g_queue_push_tail(&past->intervals, g_memdup2(&interval, sizeof(interval)));
    make_room(past);
}

static struct activity activity_of(const struct entry *entry)
{
    return (struct activity){entry->misses, entry->references, entry->instructions};
}

/* A cache counts by the victim's share of time on it. */
static void expose(GArray *exposures, const struct domain *domain, const struct entry *entry,
                   const GArray *victim_entries, double victim_ns)
{
    struct activity activity = activity_of(entry);
    double weight = 0;
    bool on_core = false;

    array_foreach (const struct entry, own, victim_entries) {
        if (own->llc != entry->llc)
            continue;
        weight += own->cpu_ns / victim_ns;
        on_core |= own->core == entry->core;
    }
    if (!weight)
        return;
    if (!exposures->len ||
        g_array_index(exposures, struct exposure, exposures->len - 1).domain != domain)
        g_array_append_vals(exposures, &(struct exposure){.domain = domain}, 1);

    struct exposure *exposure = &g_array_index(exposures, struct exposure, exposures->len - 1);

    activity_add(&exposure->activity, &activity, weight);
    exposure->misses_on_core += on_core * weight * entry->misses;
}

static void add_sample(const struct past *past, const struct past_interval *interval,
                       uint32_t serial, struct samples *samples)
{
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(struct entry));
    g_autoptr(GArray) exposures = g_array_new(FALSE, FALSE, sizeof(struct exposure));
    struct victim_sample victim = {0};

    array_foreach (const struct entry, entry, interval->entries) {
        struct activity activity = activity_of(entry);

        if (entry->serial != serial)
            continue;
        g_array_append_vals(own, entry, 1);
        activity_add(&victim.activity, &activity, 1);
        victim.cpu_ns += entry->cpu_ns;
        victim.wakeups += entry->wakeups;
        victim.moves += entry->moves;
    }
    array_foreach (const struct entry, entry, interval->entries) {
        const struct past_domain *kept =
            g_hash_table_lookup(past->domains, GUINT_TO_POINTER(entry->serial));

        if (entry->serial != serial)
            expose(exposures, &kept->domain, entry, own, victim.cpu_ns);
    }
    samples_add(samples, interval->elapsed_ns, &victim, (const struct exposure *)exposures->data,
                exposures->len);
}

struct samples *past_samples(const struct past *past, uint32_t victim_serial)
{
    if (!past->added)
        return NULL;

    struct samples *samples = samples_new();

    for (const GList *link = past->intervals.head; link; link = link->next)
        add_sample(past, link->data, victim_serial, samples);
    return samples;
}

uint64_t past_length_ns(const struct past *past)
{
    return past->length_ns;
}
