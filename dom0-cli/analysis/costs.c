/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/costs.h"

#include <math.h>
#include <string.h>

#include "base/fail.h"

enum {
    /* Cold slices are grouped by cause, and migrations once more by distance. */
    FIRST_DISTANCE = CAUSES,
    GROUPS = FIRST_DISTANCE + DISTANCES,
    MAX_BYTES = 400 << 20,
    LINES_PER_KIB = 16,
    QUEUE_LENGTH = 64
};

/* The private caches hold lines that the last level does not, and not every miss evicts the oldest.
 */
#define CAPACITY_ALLOWANCE 1.5

/* The vCPUs of a domain may do quite different work, so each is compared only with itself. */
struct vcpu_evidence {
    struct cold_slices *cold[GROUPS];
    struct warm_slices *warm;
    bool interrupted; /* Its last slice did not end of its own accord. */
    bool listed;      /* In its domain's evidence. */
};

struct evidence {
    const struct domain *domain;
    struct slice_total began[ORIGINS];
    GArray *vcpus; /* unsigned: their indexes. */
};

/*
 * The time for which one vCPU has a CPU with no other guest in between. Its pieces are no
 * independent samples, so only the last one counts.
 */
struct tenure {
    unsigned vcpu_index;
    uint64_t age_ns;
    uint64_t misses; /* Since dom0, too, last ran here. */
    struct late_piece {
        uint64_t age_ns; /* 0 if there is none. */
        struct work work;
    } last;
};

/* A large host's sums outgrow our own cache, so a slice waits while its sum is prefetched. */
struct queue {
    unsigned cold_count, warm_count;
    struct queued_cold {
        struct cold_group *group;
        struct work work;
        double capacity;
    } cold[QUEUE_LENGTH];
    struct queued_warm {
        struct warm_bursts *group;
        struct work work;
        bool full;
    } warm[QUEUE_LENGTH];
};

struct costs {
    const struct analysis *analysis;
    struct joiner *joiner;
    GArray *evidence;  /* By domain. */
    GArray *vcpus;     /* struct vcpu_evidence, by index: side by side, to stay in our cache. */
    GArray *tenures;   /* By CPU. */
    bool counts_lines; /* No more than a cacheful of the event can be due to a cold start. */
    size_t bytes;
    struct queue queue;
};

static void *allocate(struct costs *costs, size_t size)
{
    costs->bytes += size;
    return g_malloc0(size);
}

static void vcpu_evidence_clear(void *data)
{
    struct vcpu_evidence *vcpu = data;

    for (unsigned group = 0; group < GROUPS; group++)
        g_free(vcpu->cold[group]);
    g_free(vcpu->warm);
}

static struct vcpu_evidence *vcpu_at(const struct costs *costs, unsigned index)
{
    return &g_array_index(costs->vcpus, struct vcpu_evidence, index);
}

static struct vcpu_evidence *vcpu_of(struct costs *costs, struct evidence *evidence, unsigned index)
{
    if (index >= costs->vcpus->len) {
        costs->bytes += (index + 1 - costs->vcpus->len) * sizeof(struct vcpu_evidence);
        g_array_set_size(costs->vcpus, index + 1);
    }

    struct vcpu_evidence *vcpu = vcpu_at(costs, index);

    if (vcpu->listed)
        return vcpu;
    if (!evidence->vcpus)
        evidence->vcpus = g_array_new(FALSE, FALSE, sizeof(unsigned));
    g_array_append_val(evidence->vcpus, index);
    vcpu->listed = true;
    return vcpu;
}

static struct warm_slices *warm_of(struct costs *costs, struct vcpu_evidence *vcpu)
{
    if (!vcpu->warm)
        vcpu->warm = allocate(costs, sizeof(*vcpu->warm));
    return vcpu->warm;
}

static struct cold_slices *cold_of(struct costs *costs, struct vcpu_evidence *vcpu, unsigned group)
{
    if (!vcpu->cold[group])
        vcpu->cold[group] = allocate(costs, sizeof(struct cold_slices));
    return vcpu->cold[group];
}

static void empty_queue(struct queue *queue)
{
    for (unsigned i = 0; i < queue->cold_count; i++)
        cold_add(queue->cold[i].group, queue->cold[i].work, queue->cold[i].capacity);
    for (unsigned i = 0; i < queue->warm_count; i++)
        warm_add_burst(queue->warm[i].group, queue->warm[i].work, queue->warm[i].full);
    queue->cold_count = queue->warm_count = 0;
}

static void queue_cold(struct queue *queue, struct cold_slices *cold, struct work work, bool busy,
                       double capacity)
{
    struct cold_group *group = cold_group_of(cold, work, busy);

    __builtin_prefetch(group);
    __builtin_prefetch(&group->most);
    queue->cold[queue->cold_count++] = (struct queued_cold){group, work, capacity};
    if (queue->cold_count == QUEUE_LENGTH)
        empty_queue(queue);
}

static void queue_warm(struct queue *queue, struct queued_warm burst)
{
    __builtin_prefetch(burst.group);
    __builtin_prefetch(&burst.group->full.yy);
    queue->warm[queue->warm_count++] = burst;
    if (queue->warm_count == QUEUE_LENGTH)
        empty_queue(queue);
}

static double capacity_at(const struct costs *costs, unsigned cpu)
{
    int64_t kib = costs->analysis->locations[cpu].llc_kib;

    if (!costs->counts_lines || kib <= 0)
        return INFINITY;
    return CAPACITY_ALLOWANCE * LINES_PER_KIB * kib;
}

static void end_tenure(struct costs *costs, struct tenure *tenure)
{
    const struct late_piece *last = &tenure->last;

    if (last->age_ns)
        warm_add_late(warm_of(costs, vcpu_at(costs, tenure->vcpu_index)), last->work, last->age_ns);
    *tenure = (struct tenure){0};
}

static struct tenure *enter_tenure(struct costs *costs, const struct whole_slice *slice)
{
    if (slice->cpu >= costs->tenures->len)
        g_array_set_size(costs->tenures, slice->cpu + 1);

    struct tenure *tenure = &g_array_index(costs->tenures, struct tenure, slice->cpu);

    if (tenure->vcpu_index != slice->vcpu_index ||
        (slice->origin != AFTER_ITSELF && slice->origin != AFTER_DOM0))
        end_tenure(costs, tenure);
    if (slice->origin == AFTER_DOM0)
        tenure->misses = 0;
    tenure->vcpu_index = slice->vcpu_index;
    return tenure;
}

static struct work work_of(const struct analysis *analysis, const uint64_t *counts)
{
    return (struct work){counts[analysis->instructions], counts[analysis->misses]};
}

static void note_last_piece(const struct costs *costs, struct tenure *tenure,
                            const struct whole_slice *slice)
{
    const uint64_t *counts = slice->last_cut_ns ? slice->last_counts : slice->counts;

    tenure->last.age_ns = tenure->age_ns + slice->last_cut_ns;
    tenure->last.work = work_of(costs->analysis, counts);
}

static void add_cold(struct costs *costs, struct vcpu_evidence *vcpu,
                     const struct whole_slice *slice, bool busy, double capacity)
{
    static const enum cause causes[ORIGINS] = {
        [AFTER_DOM0] = CAUSE_DOM0,
        [AFTER_SIBLING] = CAUSE_PREEMPTION,
        [AFTER_OTHER] = CAUSE_PREEMPTION,
        [AFTER_MIGRATION] = CAUSE_MIGRATION,
    };
    struct work work = work_of(costs->analysis, slice->counts);

    queue_cold(&costs->queue, cold_of(costs, vcpu, causes[slice->origin]), work, busy, capacity);
    if (slice->origin != AFTER_MIGRATION)
        return;

    enum distance distance = analysis_distance(costs->analysis, slice->from_cpu, slice->cpu);

    if (distance != DISTANCES)
        queue_cold(&costs->queue, cold_of(costs, vcpu, FIRST_DISTANCE + distance), work, busy,
                   capacity);
}

static void take_slice(void *context, const struct whole_slice *slice)
{
    struct costs *costs = context;
    struct evidence *evidence =
        &g_array_index(costs->evidence, struct evidence, slice->domain->index);
    struct slice_total *total = &evidence->began[slice->origin];
    struct work work = work_of(costs->analysis, slice->counts);

    evidence->domain = slice->domain->info;
    total->slices++;
    total->instructions += work.instructions;
    total->misses += work.misses;
    if (costs->bytes > MAX_BYTES)
        return;

    struct vcpu_evidence *vcpu = vcpu_of(costs, evidence, slice->vcpu_index);
    struct tenure *tenure = enter_tenure(costs, slice);
    bool interrupted = slice->end != XEN_XCMISS_END_BLOCKED && slice->end != XEN_XCMISS_END_YIELDED;
    bool busy = vcpu->interrupted && interrupted;
    double capacity = capacity_at(costs, slice->cpu);

    if (busy)
        note_last_piece(costs, tenure, slice);
    if (slice->whole && slice->origin == AFTER_ITSELF && !busy)
        queue_warm(&costs->queue, (struct queued_warm){warm_group_of(warm_of(costs, vcpu), work),
                                                       work, tenure->misses >= capacity});
    if (slice->whole && slice->origin != AFTER_ITSELF && slice->origin != ORIGIN_UNKNOWN)
        add_cold(costs, vcpu, slice, busy, capacity);
    tenure->age_ns += slice->duration_ns;
    tenure->misses += work.misses;
    vcpu->interrupted = interrupted;
}

static void evidence_clear(void *data)
{
    g_clear_pointer(&((struct evidence *)data)->vcpus, g_array_unref);
}

struct costs *costs_new(const struct analysis *analysis)
{
    struct costs *costs = g_new0(struct costs, 1);
    const char *event = NULL;

    if (analysis->misses >= 0)
        event = analysis->recording->events.events[analysis->misses].portable;
    costs->analysis = analysis;
    costs->joiner = joiner_new(analysis, take_slice, costs);
    costs->evidence = g_array_new(FALSE, TRUE, sizeof(struct evidence));
    costs->vcpus = g_array_new(FALSE, TRUE, sizeof(struct vcpu_evidence));
    costs->tenures = g_array_new(FALSE, TRUE, sizeof(struct tenure));
    costs->counts_lines = !g_strcmp0(event, "llc-misses");
    g_array_set_clear_func(costs->evidence, evidence_clear);
    g_array_set_clear_func(costs->vcpus, vcpu_evidence_clear);
    return costs;
}

void costs_free(struct costs *costs)
{
    joiner_free(costs->joiner);
    g_array_unref(costs->evidence);
    g_array_unref(costs->vcpus);
    g_array_unref(costs->tenures);
    g_free(costs);
}

int costs_add(struct costs *costs, const struct batch *batch)
{
    g_array_set_size(costs->evidence, costs->analysis->domains->len);
    joiner_add(costs->joiner, batch);
    if (costs->bytes > MAX_BYTES)
        return fail("there are too many vCPUs to estimate at once: use --domain or --from/--to");
    return 0;
}

static struct cost_bounds bounds_of(const struct costs *costs, const struct evidence *evidence,
                                    unsigned first_group, unsigned count)
{
    struct cost_bounds bounds = {0};

    for (guint i = 0; i < array_length(evidence->vcpus); i++) {
        const struct vcpu_evidence *vcpu =
            vcpu_at(costs, g_array_index(evidence->vcpus, unsigned, i));

        for (unsigned group = first_group; group < first_group + count; group++)
            if (vcpu->cold[group])
                bounds_add(&bounds, vcpu->cold[group], vcpu->warm);
    }
    return bounds;
}

static struct estimate estimate_group(const struct costs *costs, const struct evidence *evidence,
                                      unsigned group)
{
    struct cost_bounds bounds = bounds_of(costs, evidence, group, 1);

    /* Migrations of one distance are more alike than all of them, but they are fewer. */
    if (group == CAUSE_MIGRATION) {
        struct cost_bounds by_distance = bounds_of(costs, evidence, FIRST_DISTANCE, DISTANCES);

        bounds_narrow(&bounds, &by_distance);
    }
    return bounds_estimate(&bounds);
}

static int compare_domains(const void *left, const void *right)
{
    const struct domain_costs *a = left, *b = right;

    return a->domain->id - b->domain->id;
}

GArray *costs_take(struct costs *costs)
{
    GArray *results = g_array_new(FALSE, FALSE, sizeof(struct domain_costs));

    joiner_flush(costs->joiner);
    empty_queue(&costs->queue);
    array_foreach (struct tenure, tenure, costs->tenures)
        end_tenure(costs, tenure);
    array_foreach (const struct evidence, evidence, costs->evidence) {
        struct domain_costs result = {.domain = evidence->domain};

        if (!evidence->domain)
            continue;
        memcpy(result.began, evidence->began, sizeof(result.began));
        for (enum cause cause = 0; cause < CAUSES; cause++)
            result.rewarm[cause] = estimate_group(costs, evidence, cause);
        for (enum distance distance = 0; distance < DISTANCES; distance++)
            result.by_distance[distance] =
                estimate_group(costs, evidence, FIRST_DISTANCE + distance);
        g_array_append_val(results, result);
    }
    g_array_sort(results, compare_domains);
    g_array_set_size(costs->evidence, 0);
    g_array_set_size(costs->vcpus, 0);
    costs->bytes = 0;
    return results;
}

static int add_recording(struct costs *costs, struct analysis *analysis,
                         struct recording *recording)
{
    const struct batch *batch;
    int status;

    while ((status = recording_next_chunk(recording)) > 0) {
        analysis_update(analysis);
        while ((status = recording_next_batch(recording, &batch)) > 0)
            if (costs_add(costs, batch) < 0)
                return -1;
        if (status < 0)
            return -1;
    }
    return status;
}

GArray *costs_of_recording(struct recording *recording)
{
    struct analysis analysis;
    GArray *results = NULL;

    analysis_init(&analysis, recording, NULL, NULL);

    struct costs *costs = costs_new(&analysis);
    int status = analysis_need_mpki(&analysis, "the re-warm cost");

    if (status == 0)
        status = add_recording(costs, &analysis, recording);
    if (status == 0)
        results = costs_take(costs);
    costs_free(costs);
    analysis_free(&analysis);
    return results;
}
