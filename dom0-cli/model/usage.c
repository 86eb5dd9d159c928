/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/usage.h"

void tally_add(struct tally *sum, const struct tally *part)
{
    for (enum quantity i = 0; i < QUANTITY_COUNT; i++)
        TALLY_AT(sum, i) += TALLY_AT(part, i);
}

void tally_subtract(struct tally *sum, const struct tally *part)
{
    for (enum quantity i = 0; i < QUANTITY_COUNT; i++)
        TALLY_AT(sum, i) -= TALLY_AT(part, i);
}

void usage_init(struct usage *usage)
{
    *usage = (struct usage){
        .vcpus = g_array_new(FALSE, FALSE, sizeof(struct vcpu_usage)),
        .buckets = g_array_new(FALSE, FALSE, sizeof(struct wait_bucket)),
        .spare_vcpus = g_array_new(FALSE, FALSE, sizeof(struct vcpu_usage)),
        .spare_buckets = g_array_new(FALSE, FALSE, sizeof(struct wait_bucket)),
    };
}

void usage_free(struct usage *usage)
{
    g_clear_pointer(&usage->vcpus, g_array_unref);
    g_clear_pointer(&usage->buckets, g_array_unref);
    g_clear_pointer(&usage->spare_vcpus, g_array_unref);
    g_clear_pointer(&usage->spare_buckets, g_array_unref);
}

void usage_reset(struct usage *usage)
{
    usage->elapsed_ns = 0;
    usage->has_waits = usage->has_entitlements = false;
    g_array_set_size(usage->vcpus, 0);
    g_array_set_size(usage->buckets, 0);
}

/* Past the end stands a key above all others. */
static uint64_t key_at(const GArray *vcpus, guint index)
{
    if (index == vcpus->len)
        return UINT64_MAX;

    const struct vcpu_usage *entry = &g_array_index(vcpus, struct vcpu_usage, index);

    return (uint64_t)entry->serial << 16 | entry->vcpu;
}

void usage_add(struct usage *sum, const struct usage *part)
{
    static const struct vcpu_usage nothing;
    GArray *old = sum->vcpus, *old_buckets = sum->buckets;
    const GArray *new = part->vcpus;

    sum->vcpus = g_array_set_size(sum->spare_vcpus, 0);
    sum->buckets = g_array_set_size(sum->spare_buckets, 0);
    sum->spare_vcpus = old;
    sum->spare_buckets = old_buckets;
    for (guint i = 0, j = 0; i < old->len || j < new->len;) {
        uint64_t old_key = key_at(old, i), new_key = key_at(new, j);
        const struct vcpu_usage *earlier = &nothing, *later = &nothing;

        if (old_key <= new_key)
            earlier = &g_array_index(old, struct vcpu_usage, i++);
        if (new_key <= old_key)
            later = &g_array_index(new, struct vcpu_usage, j++);

        struct vcpu_usage entry = earlier == &nothing ? *later : *earlier;

        if (old_key == new_key)
            tally_add(&entry.tally, &later->tally);
        entry.waits =
            waits_merge(&earlier->waits, old_buckets, &later->waits, part->buckets, sum->buckets);
        if (later == &nothing) {
            entry.waits.unfinished_ns = earlier->waits.unfinished_ns;
            entry.waits.unfinished_woken = earlier->waits.unfinished_woken;
        }
        g_array_append_val(sum->vcpus, entry);
    }
    sum->elapsed_ns += part->elapsed_ns;
    sum->has_waits |= part->has_waits;
    sum->has_entitlements |= part->has_entitlements;
}

static int by_key(const void *left, const void *right)
{
    const struct vcpu_usage *a = left, *b = right;

    if (a->serial != b->serial)
        return a->serial < b->serial ? -1 : 1;
    return (int)a->vcpu - (int)b->vcpu;
}

void usage_join_guests(struct usage *usage, GHashTable *domains)
{
    struct vcpu_usage *kept = NULL;
    guint count = 0;

    array_foreach (struct vcpu_usage, entry, usage->vcpus) {
        const struct domain *domain = domains_find(domains, entry->serial);

        if (domain)
            entry->serial = domain->latest;
    }
    /* The sort is stable, so a guest's domains stay in order of age. */
    g_array_sort(usage->vcpus, by_key);
    array_foreach (const struct vcpu_usage, entry, usage->vcpus) {
        if (kept && !by_key(kept, entry)) {
            tally_add(&kept->tally, &entry->tally);
            kept->waits = waits_merge(&kept->waits, usage->buckets, &entry->waits, usage->buckets,
                                      usage->buckets);
        } else {
            kept = &g_array_index(usage->vcpus, struct vcpu_usage, count++);
            *kept = *entry;
        }
    }
    g_array_set_size(usage->vcpus, count);
}
