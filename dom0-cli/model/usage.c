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
    *usage = (struct usage){.vcpus = g_array_new(FALSE, FALSE, sizeof(struct vcpu_usage))};
}

void usage_free(struct usage *usage)
{
    g_clear_pointer(&usage->vcpus, g_array_unref);
}

void usage_reset(struct usage *usage)
{
    usage->elapsed_ns = 0;
    g_array_set_size(usage->vcpus, 0);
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
    GArray *old = sum->vcpus, *new = part->vcpus;
    GArray *merged = g_array_sized_new(FALSE, FALSE, sizeof(struct vcpu_usage), old->len);

    for (guint i = 0, j = 0; i < old->len || j < new->len;) {
        uint64_t old_key = key_at(old, i), new_key = key_at(new, j);
        struct vcpu_usage entry = old_key <= new_key ? g_array_index(old, struct vcpu_usage, i++)
                                                     : g_array_index(new, struct vcpu_usage, j++);

        if (old_key == new_key)
            tally_add(&entry.tally, &g_array_index(new, struct vcpu_usage, j++).tally);
        g_array_append_val(merged, entry);
    }
    g_array_unref(old);
    sum->vcpus = merged;
    sum->elapsed_ns += part->elapsed_ns;
}

struct uuid_text show_uuid(const uint8_t uuid[16])
{
    static const char digits[] = "0123456789abcdef";
    struct uuid_text shown = {0};
    char *at = shown.text;

    for (unsigned i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *at++ = '-';
        *at++ = digits[uuid[i] >> 4];
        *at++ = digits[uuid[i] & 15];
    }
    return shown;
}

static void domain_free(void *data)
{
    struct domain *domain = data;

    g_free(domain->name);
    g_free(domain);
}

GHashTable *domains_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, domain_free);
}

const struct domain *domains_find(GHashTable *domains, uint32_t serial)
{
    return g_hash_table_lookup(domains, GUINT_TO_POINTER(serial));
}

void domains_put(GHashTable *domains, const struct domain *domain)
{
    struct domain *copy = g_memdup2(domain, sizeof(*domain));

    copy->name = g_utf8_make_valid(domain->name, -1);
    g_hash_table_insert(domains, GUINT_TO_POINTER(copy->serial), copy);
}
