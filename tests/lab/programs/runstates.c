/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * runstates FILE: prints each wait in xentrace's runstate records, as a line of JSON. It takes a
 * tick of the TSC for a nanosecond, as it is on the lab's clock.
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

#include <glib.h>

enum {
    RUNSTATE_CHANGE = 0x21001, /* With the old state at bit 8, and the new one at bit 4. */
    STATE_BITS = 0x330,
    RUNNING = 0,
    RUNNABLE = 1,
    BLOCKED = 2,
};

struct change {
    uint64_t time;
    uint32_t vcpu; /* With its domain above. */
    unsigned old, new;
};

struct vcpu {
    uint64_t since, waited;
    bool woken;
};

static int by_time(const void *left, const void *right)
{
    const struct change *a = left, *b = right;

    return (a->time > b->time) - (a->time < b->time);
}

static GArray *read_changes(const uint32_t *word, const uint32_t *end)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(struct change));

    for (; word < end; word += 1 + 2 * (*word >> 31) + (*word >> 28 & 7)) {
        if ((*word & 0xfffffff & ~STATE_BITS) != RUNSTATE_CHANGE)
            continue;

        struct change change = {(uint64_t)word[2] << 32 | word[1], word[3], *word >> 8 & 3,
                                *word >> 4 & 3};

        g_array_append_val(changes, change);
    }
    g_array_sort(changes, by_time);
    return changes;
}

static void follow(struct vcpu *vcpu, const struct change *change)
{
    if (change->old == RUNNABLE && vcpu->since)
        vcpu->waited += change->time - vcpu->since;
    if (change->old == RUNNING)
        vcpu->woken = change->new == BLOCKED;
    vcpu->since = change->time;
    if (change->new != RUNNING)
        return;
    printf("{\"id\": %u, \"ns\": %" PRIu64 ", \"woken\": %s}\n", change->vcpu >> 16, vcpu->waited,
           vcpu->woken ? "true" : "false");
    vcpu->waited = 0;
}

int main(int argc, char **argv)
{
    g_autoptr(GHashTable) vcpus = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree char *trace = NULL;
    size_t size;

    if (argc != 2 || !g_file_get_contents(argv[1], &trace, &size, NULL))
        return 2;

    g_autoptr(GArray) changes = read_changes((void *)trace, (void *)(trace + size));

    for (guint i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        void *key = GUINT_TO_POINTER(change->vcpu);

        if (!g_hash_table_contains(vcpus, key))
            g_hash_table_insert(vcpus, key, g_new0(struct vcpu, 1));
        follow(g_hash_table_lookup(vcpus, key), change);
    }
    return 0;
}
