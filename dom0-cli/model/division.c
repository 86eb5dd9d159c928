/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "model/division.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Less of a CPU than this is rounding. */
#define TINY 1e-9

/* The claims that may run on the same CPUs. */
struct affinity {
    GArray *cpus;   /* unsigned */
    double *placed; /* How much of its share is on each of those. */
    double unplaced;
    bool reached;
};

struct cpu {
    GArray *users; /* struct use */
    double free;
    unsigned part; /* Of the CPUs: see divide(). */
    bool reached;
};

struct use {
    struct affinity *affinity;
    double *placed;
};

struct division {
    struct cpu *cpus;
    unsigned cpu_limit, parts;
    GPtrArray *affinities;
};

static int by_demand_for_weight(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;
    double first = a->demand * b->weight, second = b->demand * a->weight;

    return (first > second) - (first < second);
}

/* Shares `capacity` by weight among claims in the order above, none getting more than its demand.
 */
static void share_out(struct claim *claims, size_t count, double capacity)
{
    double weights = 0;

    for (size_t i = 0; i < count; i++)
        weights += claims[i].weight;
    for (size_t i = 0; i < count; i++) {
        claims[i].share = fmin(claims[i].demand, capacity * claims[i].weight / weights);
        capacity -= claims[i].share;
        weights -= claims[i].weight;
    }
}

/* Finds room for up to `amount` of an affinity, moving others if need be. Returns how much it
 * placed. */
static double place(struct division *division, unsigned part, struct affinity *affinity,
                    double amount)
{
    const unsigned *ids = (const void *)affinity->cpus->data;

    affinity->reached = true;
    for (guint i = 0; i < affinity->cpus->len; i++) {
        struct cpu *cpu = &division->cpus[ids[i]];
        double room = fmin(amount, cpu->free);

        if (cpu->part == part && room > TINY) {
            cpu->free -= room;
            affinity->placed[i] += room;
            return room;
        }
    }
    for (guint i = 0; i < affinity->cpus->len; i++) {
        struct cpu *cpu = &division->cpus[ids[i]];

        if (cpu->part != part || cpu->reached)
            continue;
        cpu->reached = true;
        array_foreach (const struct use, use, cpu->users) {
            if (use->affinity->reached || *use->placed <= TINY)
                continue;

            double moved = place(division, part, use->affinity, fmin(amount, *use->placed));

            *use->placed -= moved;
            affinity->placed[i] += moved;
            if (moved > 0)
                return moved;
        }
    }
    return 0;
}

/* Lists the CPUs of a part that the affinities allow, as free, and returns how many they are. */
static unsigned free_cpus(struct division *division, unsigned part, const GPtrArray *affinities,
                          GPtrArray *cpus)
{
    for (guint i = 0; i < affinities->len; i++) {
        struct affinity *affinity = affinities->pdata[i];

        for (guint j = 0; j < affinity->cpus->len; j++) {
            struct cpu *cpu = &division->cpus[g_array_index(affinity->cpus, unsigned, j)];

            if (cpu->part != part || cpu->reached)
                continue;
            cpu->reached = true;
            cpu->free = 1;
            g_ptr_array_add(cpus, cpu);
        }
    }
    return cpus->len;
}

static void forget_paths(const GPtrArray *affinities, const GPtrArray *cpus)
{
    for (guint i = 0; i < affinities->len; i++)
        ((struct affinity *)affinities->pdata[i])->reached = false;
    for (guint i = 0; i < cpus->len; i++)
        ((struct cpu *)cpus->pdata[i])->reached = false;
}

/* If the shares do not all fit, leaves `reached` set on the crowded affinities and their CPUs. */
static void place_all(struct division *division, unsigned part, const GPtrArray *affinities,
                      const GPtrArray *cpus)
{
    for (guint i = 0; i < affinities->len; i++) {
        struct affinity *affinity = affinities->pdata[i];

        for (double placed = 1; placed > 0 && affinity->unplaced > TINY;
             affinity->unplaced -= placed) {
            forget_paths(affinities, cpus);
            placed = place(division, part, affinity, affinity->unplaced);
        }
    }
    forget_paths(affinities, cpus);
    for (guint i = 0; i < affinities->len; i++) {
        struct affinity *affinity = affinities->pdata[i];

        if (affinity->unplaced > 1000 * TINY)
            place(division, part, affinity, affinity->unplaced);
    }
}

static int crowded_first(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;

    if (a->affinity->reached != b->affinity->reached)
        return a->affinity->reached ? -1 : 1;
    return by_demand_for_weight(a, b);
}

/*
 * Shares out the CPUs of one part as if nothing were pinned. If the shares cannot all be placed,
 * some affinities crowd on too few CPUs. Those CPUs are then theirs alone, and each side is a part
 * to be shared out by itself.
 */
static void divide(struct division *division, unsigned part, struct claim *claims, size_t count)
{
    g_autoptr(GPtrArray) affinities = g_ptr_array_new();
    g_autoptr(GPtrArray) cpus = g_ptr_array_new();
    size_t crowded = 0;

    for (size_t i = 0; i < count; i++)
        claims[i].affinity->unplaced = -1;
    for (size_t i = 0; i < count; i++)
        if (claims[i].affinity->unplaced < 0) {
            claims[i].affinity->unplaced = 0;
            g_ptr_array_add(affinities, claims[i].affinity);
        }
    share_out(claims, count, free_cpus(division, part, affinities, cpus));
    for (size_t i = 0; i < count; i++)
        claims[i].affinity->unplaced += claims[i].share;
    place_all(division, part, affinities, cpus);

    unsigned other_part = ++division->parts;

    for (size_t i = 0; i < count; i++)
        crowded += claims[i].affinity->reached;
    if (crowded)
        qsort(claims, count, sizeof(*claims), crowded_first);
    for (guint i = 0; i < cpus->len; i++)
        if (((struct cpu *)cpus->pdata[i])->reached)
            ((struct cpu *)cpus->pdata[i])->part = other_part;
    forget_paths(affinities, cpus);
    for (guint i = 0; i < affinities->len; i++) {
        struct affinity *affinity = affinities->pdata[i];

        memset(affinity->placed, 0, affinity->cpus->len * sizeof(*affinity->placed));
    }
    if (!crowded || crowded == count)
        return;
    divide(division, other_part, claims, crowded);
    divide(division, part, claims + crowded, count - crowded);
}

static void affinity_free(void *data)
{
    struct affinity *affinity = data;

    g_array_unref(affinity->cpus);
    g_free(affinity->placed);
    g_free(affinity);
}

struct division *division_new(unsigned cpu_limit)
{
    struct division *division = g_new0(struct division, 1);

    division->cpu_limit = cpu_limit;
    division->cpus = g_new0(struct cpu, cpu_limit);
    division->affinities = g_ptr_array_new_with_free_func(affinity_free);
    for (unsigned id = 0; id < cpu_limit; id++)
        division->cpus[id].users = g_array_new(FALSE, FALSE, sizeof(struct use));
    return division;
}

void division_free(struct division *division)
{
    for (unsigned id = 0; id < division->cpu_limit; id++)
        g_array_unref(division->cpus[id].users);
    g_ptr_array_unref(division->affinities);
    g_free(division->cpus);
    g_free(division);
}

struct affinity *division_affinity(struct division *division, GArray *cpus)
{
    struct affinity *affinity = g_new0(struct affinity, 1);

    affinity->cpus = cpus;
    affinity->placed = g_new0(double, cpus->len + 1);
    for (guint i = 0; i < cpus->len; i++) {
        struct use use = {affinity, &affinity->placed[i]};

        g_array_append_val(division->cpus[g_array_index(cpus, unsigned, i)].users, use);
    }
    g_ptr_array_add(division->affinities, affinity);
    return affinity;
}

void division_solve(struct division *division, struct claim *claims, size_t count)
{
    if (!count)
        return;
    qsort(claims, count, sizeof(*claims), by_demand_for_weight);
    divide(division, 0, claims, count);
}

void share_by_weight(struct claim *claims, size_t count, double capacity)
{
    qsort(claims, count, sizeof(*claims), by_demand_for_weight);
    share_out(claims, count, capacity);
}
