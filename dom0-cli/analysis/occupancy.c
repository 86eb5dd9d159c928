/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/occupancy.h"

#include "base/ranges.h"
#include "base/sort.h"

enum {
    KEPT_PIECES = 1 << 21
};

/* Both kinds of array below are in order of time, and their entries begin alike. */
struct piece {
    uint64_t start_ns, end_ns;
    const struct analysed_domain *domain;
};

struct idle {
    uint64_t start_ns, end_ns;
    uint64_t before_ns; /* The length of all earlier ones. */
};

G_STATIC_ASSERT(sizeof(struct piece) == sizeof(struct idle));

struct idle_times {
    GArray *idle;
    uint64_t chunk;       /* The last that it has. */
    uint64_t complete_ns; /* It has the pieces of all its CPUs up to here. */

    /* Narrows a search: first_after() for each 2^step_bits ns from `from_ns` on. */
    GArray *steps;
    uint64_t from_ns;
    unsigned step_bits;
};

struct occupancy {
    const struct analysis *analysis;
    GPtrArray *cpus;  /* A GArray of struct piece for each. */
    GHashTable *sets; /* struct idle_times, by the text of its CPUs. */
    GQueue starts;    /* A uint64_t for each chunk that is kept. */
    uint64_t chunk, pieces;
    GArray *unsorted, *spare; /* struct keyed: the starts and ends of idle pieces. */
};

static guint search(const GArray *array, uint64_t ns, guint low, guint high)
{
    while (low < high) {
        guint middle = low + (high - low) / 2;
        const uint64_t *times = (const void *)(array->data + middle * sizeof(struct piece));

        if (times[1] > ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The index of the first entry that ends after the time. */
static guint first_after(const GArray *array, uint64_t ns)
{
    return search(array, ns, 0, array->len);
}

static guint forget_until(GArray *array, uint64_t ns)
{
    guint count = first_after(array, ns);

    if (count)
        g_array_remove_range(array, 0, count);
    return count;
}

static void idle_times_free(void *data)
{
    g_array_unref(((struct idle_times *)data)->idle);
    g_array_unref(((struct idle_times *)data)->steps);
    g_free(data);
}

struct occupancy *occupancy_new(const struct analysis *analysis)
{
    struct occupancy *occupancy = g_new0(struct occupancy, 1);

    occupancy->analysis = analysis;
    occupancy->cpus = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    occupancy->sets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, idle_times_free);
    occupancy->unsorted = g_array_new(FALSE, FALSE, sizeof(struct keyed));
    occupancy->spare = g_array_new(FALSE, FALSE, sizeof(struct keyed));
    return occupancy;
}

void occupancy_free(struct occupancy *occupancy)
{
    g_ptr_array_unref(occupancy->cpus);
    g_hash_table_unref(occupancy->sets);
    g_queue_clear(&occupancy->starts);
    g_array_unref(occupancy->unsorted);
    g_array_unref(occupancy->spare);
    g_free(occupancy);
}

/* Half of it at once, so that a piece is moved only a few times. */
static void forget_oldest(struct occupancy *occupancy)
{
    uint64_t until_ns = 0;
    GHashTableIter iterator;

    for (guint left = (occupancy->starts.length + 1) / 2; left; left--) {
        g_queue_pop_head(&occupancy->starts);
        until_ns = GPOINTER_TO_SIZE(g_queue_peek_head(&occupancy->starts));
        if (occupancy->starts.length == 1)
            break;
    }
    for (guint cpu = 0; cpu < occupancy->cpus->len; cpu++)
        occupancy->pieces -= forget_until(occupancy->cpus->pdata[cpu], until_ns);
    g_hash_table_iter_init(&iterator, occupancy->sets);
    for (struct idle_times *times; g_hash_table_iter_next(&iterator, NULL, (void **)&times);)
        if (times->chunk < occupancy->chunk)
            g_hash_table_iter_remove(&iterator);
        else
            forget_until(times->idle, until_ns);
}

void occupancy_begin_chunk(struct occupancy *occupancy)
{
    if (occupancy->pieces > 2 * KEPT_PIECES && occupancy->starts.length > 1)
        forget_oldest(occupancy);
    g_queue_push_tail(&occupancy->starts,
                      GSIZE_TO_POINTER(occupancy->analysis->recording->start_ns));
    occupancy->chunk++;
}

void occupancy_add(struct occupancy *occupancy, const struct batch *batch)
{
    const struct analysed_vcpu *vcpus = occupancy->analysis->vcpus;
    size_t at = 0;

    for (const struct stretch *stretch = batch->stretches;
         stretch < batch->stretches + batch->stretch_count; stretch++) {
        while (occupancy->cpus->len <= stretch->cpu)
            g_ptr_array_add(occupancy->cpus, g_array_new(FALSE, FALSE, sizeof(struct piece)));

        GArray *pieces = occupancy->cpus->pdata[stretch->cpu];
        uint64_t now_ns = stretch->start_ns;
        guint next = pieces->len;

        g_array_set_size(pieces, next + stretch->count);
        for (; next < pieces->len; now_ns += batch->duration_ns[at++])
            g_array_index(pieces, struct piece, next++) = (struct piece){
                now_ns, now_ns + batch->duration_ns[at], vcpus[batch->who[at]].domain};
    }
    occupancy->pieces += batch->count;
}

static int longest_first(const void *left, const void *right)
{
    const struct holder *a = left, *b = right;

    return (a->ns < b->ns) - (a->ns > b->ns);
}

/* NULL if the CPU has had no slice yet. */
static const GArray *pieces_of(const struct occupancy *occupancy, unsigned cpu)
{
    return cpu < occupancy->cpus->len ? occupancy->cpus->pdata[cpu] : NULL;
}

GArray *occupancy_holders(const struct occupancy *occupancy, unsigned cpu, uint64_t from_ns,
                          uint64_t to_ns)
{
    const GArray *pieces = pieces_of(occupancy, cpu);
    GArray *holders = g_array_new(FALSE, FALSE, sizeof(struct holder));
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);

    for (guint i = pieces ? first_after(pieces, from_ns) : 0; i < array_length(pieces); i++) {
        const struct piece *piece = &g_array_index(pieces, struct piece, i);
        guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, piece->domain));

        if (piece->start_ns >= to_ns)
            break;
        if (!position) {
            g_array_append_vals(holders, &(struct holder){piece->domain, 0}, 1);
            position = holders->len;
            g_hash_table_insert(positions, (void *)piece->domain, GUINT_TO_POINTER(position));
        }
        g_array_index(holders, struct holder, position - 1).ns +=
            MIN(piece->end_ns, to_ns) - MAX(piece->start_ns, from_ns);
    }
    g_array_sort(holders, longest_first);
    return holders;
}

static uint64_t known_until(const struct occupancy *occupancy, unsigned cpu)
{
    const GArray *pieces = pieces_of(occupancy, cpu);

    return array_length(pieces) ? g_array_index(pieces, struct piece, pieces->len - 1).end_ns : 0;
}

static void collect_idle(struct occupancy *occupancy, unsigned cpu, uint64_t from_ns)
{
    const GArray *pieces = occupancy->cpus->pdata[cpu];
    GArray *unsorted = occupancy->unsorted;
    guint first = first_after(pieces, from_ns), count = unsorted->len;

    g_array_set_size(unsorted, count + pieces->len - first);
    for (guint i = first; i < pieces->len; i++) {
        const struct piece *piece = &g_array_index(pieces, struct piece, i);

        g_array_index(unsorted, struct keyed, count) =
            (struct keyed){piece->start_ns, piece->end_ns};
        count += piece->domain == &occupancy->analysis->idle;
    }
    g_array_set_size(unsorted, count);
}

/* Joins those that overlap. They must be in order of their starts. */
static void add_idle(GArray *all, const GArray *sorted)
{
    guint count = all->len;
    struct idle *idle = (void *)g_array_set_size(all, count + sorted->len)->data;

    array_foreach (const struct keyed, next, sorted) {
        struct idle last = count ? idle[count - 1] : (struct idle){0};
        uint64_t before_ns = last.before_ns + last.end_ns - last.start_ns;

        if (count && next->key <= last.end_ns)
            idle[count - 1].end_ns = MAX(last.end_ns, next->value);
        else
            idle[count++] = (struct idle){next->key, next->value, before_ns};
    }
    g_array_set_size(all, count);
}

/* About two steps for each entry. */
static void index_steps(struct idle_times *times, uint64_t from_ns, uint64_t to_ns)
{
    const GArray *all = times->idle;
    guint next = first_after(all, from_ns);

    times->from_ns = from_ns;
    times->step_bits = g_bit_storage((to_ns - from_ns) / (4 * (all->len - next) + 1));
    g_array_set_size(times->steps, ((to_ns - from_ns) >> times->step_bits) + 2);
    for (uint64_t step = 0; step < times->steps->len; step++) {
        uint64_t ns = from_ns + (step << times->step_bits);

        while (next < all->len && g_array_index(all, struct idle, next).end_ns <= ns)
            next++;
        g_array_index(times->steps, guint, step) = next;
    }
}

struct idle_times *occupancy_idle_times(struct occupancy *occupancy, int64_t pool,
                                        const char *affinity)
{
    const struct analysis *analysis = occupancy->analysis;
    g_autofree char *key = g_strdup_printf("%u %d %s", analysis->layout, (int)pool, affinity);
    struct idle_times *times = g_hash_table_lookup(occupancy->sets, key);

    if (!times) {
        times = g_new0(struct idle_times, 1);
        times->idle = g_array_new(FALSE, FALSE, sizeof(struct idle));
        times->steps = g_array_new(FALSE, FALSE, sizeof(guint));
        g_hash_table_insert(occupancy->sets, g_steal_pointer(&key), times);
    }
    if (times->chunk == occupancy->chunk)
        return times;

    g_autoptr(GArray) allowed = ranges_parse(affinity, analysis->cpu_count);
    /* Part of the chunk before too, since CPUs reach a checkpoint at slightly different times. */
    guint known = MIN(occupancy->starts.length, occupancy->chunk - times->chunk + 1);
    uint64_t from_ns =
        GPOINTER_TO_SIZE(g_queue_peek_nth(&occupancy->starts, occupancy->starts.length - known));

    from_ns = MAX(from_ns, times->complete_ns);
    times->complete_ns = analysis->recording->end_ns;
    g_array_set_size(occupancy->unsorted, 0);
    array_foreach (const unsigned, cpu, allowed) {
        if (pool != UNKNOWN && analysis->locations[*cpu].pool != pool)
            continue;
        times->complete_ns = MIN(times->complete_ns, known_until(occupancy, *cpu));
        if (*cpu < occupancy->cpus->len)
            collect_idle(occupancy, *cpu, from_ns);
    }
    sort_keyed(&occupancy->unsorted, &occupancy->spare);

    g_array_set_size(times->idle, MIN(first_after(times->idle, from_ns) + 1, times->idle->len));
    if (times->idle->len &&
        g_array_index(times->idle, struct idle, times->idle->len - 1).start_ns > from_ns)
        g_array_set_size(times->idle, times->idle->len - 1);
    add_idle(times->idle, occupancy->unsorted);
    index_steps(times, analysis->recording->start_ns, analysis->recording->end_ns);
    times->chunk = occupancy->chunk;
    return times;
}

static guint first_idle_after(const struct idle_times *times, uint64_t ns)
{
    const guint *steps = (const void *)times->steps->data;
    uint64_t step = (ns - times->from_ns) >> times->step_bits;

    if (ns < times->from_ns || step >= times->steps->len - 1)
        return first_after(times->idle, ns);
    return search(times->idle, ns, steps[step], steps[step + 1]);
}

static uint64_t idle_until(const struct idle_times *times, uint64_t ns)
{
    guint at = first_idle_after(times, ns);
    const struct idle *idle =
        &g_array_index(times->idle, struct idle, MIN(at, times->idle->len - 1));

    return idle->before_ns + CLAMP(ns, idle->start_ns, idle->end_ns) - idle->start_ns;
}

uint64_t idle_between(const struct idle_times *times, uint64_t from_ns, uint64_t to_ns)
{
    return times->idle->len ? idle_until(times, to_ns) - idle_until(times, from_ns) : 0;
}
