/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A sample ends where one of the victim's slices does, so that it holds both a slice and whoever
 * ran before it. It ends soon after a cut, since nothing tells when between two cuts a neighbour
 * that is never switched out had its misses. A piece that straddles the end is shared out by time.
 *
 * A checkpoint cuts every running slice, so by a chunk's end all up to then is known.
 */
#include "analysis/neighbours.h"

#include <string.h>

#include "base/fail.h"
#include "base/units.h"

#define SHORTEST_SAMPLE_NS (40 * NS_PER_MS)
/* Longer than any usual time slice, and than the recorder leaves between cuts. */
#define LONG_NS (150 * NS_PER_MS)
/* How far before a chunk its first sample can begin. */
#define LOOK_BACK_NS (500 * NS_PER_MS)

enum {
    /* With frequent checkpoints come frequent cuts, and samples can be shorter. */
    SAMPLES_PER_CHUNK = 12,
    MAX_KEPT_PIECES = 1 << 20,
    LOST_RECORDS = (1 << 30) - 1
};

/* Floats keep a chunk's pieces small, and are exact enough for a fit. */
struct piece {
    uint64_t start_ns, end_ns;
    float misses, references, instructions;
    uint32_t domain : 30; /* Its index, or LOST_RECORDS. */
    uint32_t blocks : 1, moved : 1;
};

/* In order of time. Those before `first` are done with. */
struct queue {
    struct piece *pieces;
    size_t first, end, room;
};

struct cpu_pieces {
    struct queue victim, others;
    uint64_t end_ns;
    uint64_t slice_ns; /* How long its current slice has run. */
    uint64_t noted_ns; /* The last of its times among the ends. */
    bool losing;

    /* The victim's time in the sample being made. The first CPU of a core or cache has its sums. */
    double victim_ns, core_ns, cache_ns;
    unsigned cache_cpus; /* Those that the victim used. */
};

struct neighbours {
    const struct analysis *analysis;
    int references;
    GArray *cpus;        /* struct cpu_pieces */
    GArray *ends, *cuts; /* uint64_t: where a sample may end, and when slices were cut. */
    uint64_t from_ns;    /* Where the last sample ended. */
    uint64_t horizon_ns; /* The others' pieces that ended by then are gone. */
    GArray *exposures;   /* Of the sample being made. */
    GArray *places;      /* By domain: its place among those, if it has one. */
};

struct neighbours *neighbours_new(const struct analysis *analysis)
{
    const struct event_set *events = &analysis->recording->events;
    const struct event *misses = &events->events[analysis->misses];
    struct neighbours neighbours = {
        .analysis = analysis,
        .references = -1,
        .cpus = g_array_new(FALSE, TRUE, sizeof(struct cpu_pieces)),
        .ends = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .cuts = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .horizon_ns = UINT64_MAX,
        .exposures = g_array_new(FALSE, FALSE, sizeof(struct exposure)),
        .places = g_array_new(FALSE, TRUE, sizeof(unsigned)),
    };

    if (!g_strcmp0(misses->portable, "llc-misses"))
        neighbours.references = events_find(events, "llc-references", event_filter(misses));
    return g_memdup2(&neighbours, sizeof(neighbours));
}

void neighbours_free(struct neighbours *neighbours)
{
    array_foreach (struct cpu_pieces, cpu, neighbours->cpus) {
        g_free(cpu->victim.pieces);
        g_free(cpu->others.pieces);
    }
    g_array_unref(neighbours->cpus);
    g_array_unref(neighbours->ends);
    g_array_unref(neighbours->cuts);
    g_array_unref(neighbours->exposures);
    g_array_unref(neighbours->places);
    g_free(neighbours);
}

static struct piece *append(struct queue *queue)
{
    if (queue->end == queue->room) {
        queue->room = MAX(2 * queue->room, 16);
        queue->pieces = g_renew(struct piece, queue->pieces, queue->room);
    }
    return &queue->pieces[queue->end++];
}

/* Frees the room of those that are done with or end by then, and returns how many are left. */
static size_t forget(struct queue *queue, uint64_t time_ns)
{
    while (queue->first < queue->end && queue->pieces[queue->first].end_ns <= time_ns)
        queue->first++;
    queue->end -= queue->first;
    if (queue->first)
        memmove(queue->pieces, queue->pieces + queue->first, queue->end * sizeof(struct piece));
    queue->first = 0;
    return queue->end;
}

static struct cpu_pieces *cpu_at(const struct neighbours *neighbours, unsigned cpu)
{
    return &g_array_index(neighbours->cpus, struct cpu_pieces, cpu);
}

static struct cpu_pieces *enter_stretch(struct neighbours *neighbours,
                                        const struct stretch *stretch)
{
    if (stretch->cpu >= neighbours->cpus->len)
        g_array_set_size(neighbours->cpus, stretch->cpu + 1);

    struct cpu_pieces *cpu = cpu_at(neighbours, stretch->cpu);

    /* A loss ends where the CPU's next slice starts, which an empty stretch does not tell. */
    cpu->losing |= stretch->lost != 0;
    if (!stretch->count)
        return cpu;
    if (cpu->losing)
        *append(&cpu->others) =
            (struct piece){cpu->end_ns, stretch->start_ns, .domain = LOST_RECORDS};
    if (cpu->end_ns != stretch->start_ns || !cpu->end_ns)
        cpu->slice_ns = LONG_NS;
    cpu->losing = false;
    cpu->end_ns = stretch->start_ns;
    return cpu;
}

/* Ends that come close together are as good as each other, and would take long to sort. */
static void note_end(struct neighbours *neighbours, struct cpu_pieces *cpu)
{
    if (cpu->end_ns - cpu->noted_ns < 2 * NS_PER_MS)
        return;
    cpu->noted_ns = cpu->end_ns;
    g_array_append_val(neighbours->ends, cpu->end_ns);
}

static void add_piece(struct neighbours *neighbours, struct cpu_pieces *cpu, unsigned cpu_id,
                      const struct batch *batch, size_t at)
{
    const struct analysis *analysis = neighbours->analysis;
    const struct analysed_vcpu *vcpu = &analysis->vcpus[batch->who[at]];
    unsigned end = flags_end(batch->flags[at]);
    bool cut = end == XEN_XCMISS_END_RUNNING, is_victim = vcpu->role == ROLE_SELECTED;
    struct piece piece = {
        .start_ns = cpu->end_ns,
        .end_ns = cpu->end_ns + batch->duration_ns[at],
        .misses = (int64_t)batch->counts[analysis->misses][at],
        .instructions = (int64_t)batch->counts[analysis->instructions][at],
        .domain = vcpu->domain->index,
    };

    if (neighbours->references >= 0)
        piece.references = (int64_t)batch->counts[neighbours->references][at];
    cpu->end_ns = piece.end_ns;
    cpu->slice_ns = cut ? cpu->slice_ns + batch->duration_ns[at] : 0;
    if (cut)
        g_array_append_val(neighbours->cuts, piece.end_ns);
    if (is_victim) {
        piece.blocks = end == XEN_XCMISS_END_BLOCKED;
        piece.moved = (batch->flags[at] & SLICE_MIGRATED) &&
                      analysis_distance(analysis, batch->from_cpu[at], cpu_id) > DISTANCE_CACHE;
        if (!cut || cpu->slice_ns >= LONG_NS)
            note_end(neighbours, cpu);
    }
    if (vcpu->role != ROLE_IDLE)
        *append(is_victim ? &cpu->victim : &cpu->others) = piece;
}

void neighbours_add(struct neighbours *neighbours, const struct batch *batch)
{
    size_t at = 0;

    for (size_t i = 0; i < batch->stretch_count; i++) {
        const struct stretch *stretch = &batch->stretches[i];
        struct cpu_pieces *cpu = enter_stretch(neighbours, stretch);

        for (size_t end = at + stretch->count; at < end; at++)
            add_piece(neighbours, cpu, stretch->cpu, batch, at);
    }
}

struct extent {
    uint64_t from_ns, to_ns;
};

/* The next piece that reaches into the extent, and its share there. `at` starts as queue->first. */
static const struct piece *next_piece(struct queue *queue, size_t *at, struct extent extent,
                                      double *share)
{
    for (; *at < queue->end && queue->pieces[*at].start_ns < extent.to_ns; ++*at) {
        const struct piece *piece = &queue->pieces[*at];
        uint64_t from_ns = MAX(piece->start_ns, extent.from_ns);
        uint64_t to_ns = MIN(piece->end_ns, extent.to_ns);

        if (piece->end_ns <= extent.to_ns)
            queue->first = *at + 1;
        *share = 1;
        if (from_ns != piece->start_ns || to_ns != piece->end_ns) {
            if (from_ns >= to_ns)
                continue;
            *share = (double)(to_ns - from_ns) / (piece->end_ns - piece->start_ns);
        }
        ++*at;
        return piece;
    }
    return NULL;
}

static struct activity activity_of(const struct piece *piece)
{
    return (struct activity){piece->misses, piece->references, piece->instructions};
}

static struct victim_sample measure_victim(struct neighbours *neighbours, struct extent extent)
{
    const struct cpu_location *locations = neighbours->analysis->locations;
    struct victim_sample sample = {0};

    array_foreach (struct cpu_pieces, cpu, neighbours->cpus)
        cpu->victim_ns = cpu->core_ns = cpu->cache_ns = cpu->cache_cpus = 0;
    for (guint id = 0; id < neighbours->cpus->len; id++) {
        struct cpu_pieces *cpu = cpu_at(neighbours, id);
        size_t at = cpu->victim.first;
        const struct piece *piece;
        double share;

        while ((piece = next_piece(&cpu->victim, &at, extent, &share))) {
            struct activity activity = activity_of(piece);

            activity_add(&sample.activity, &activity, share);
            sample.wakeups += share * piece->blocks;
            sample.moves += share * piece->moved;
            cpu->victim_ns += share * (piece->end_ns - piece->start_ns);
        }
        sample.cpu_ns += cpu->victim_ns;
        cpu_at(neighbours, locations[id].first_of_core)->core_ns += cpu->victim_ns;
        cpu_at(neighbours, locations[id].first_of_cache)->cache_ns += cpu->victim_ns;
        cpu_at(neighbours, locations[id].first_of_cache)->cache_cpus += cpu->victim_ns > 0;
    }
    return sample;
}

static struct exposure *exposure_of(struct neighbours *neighbours, unsigned index)
{
    const struct analysed_domain *domain = neighbours->analysis->domains->pdata[index];
    GArray *exposures = neighbours->exposures;
    unsigned *place = &g_array_index(neighbours->places, unsigned, index);

    if (*place >= exposures->len ||
        g_array_index(exposures, struct exposure, *place).domain != domain->info) {
        *place = exposures->len;
        g_array_append_vals(exposures, &(struct exposure){.domain = domain->info}, 1);
    }
    return &g_array_index(exposures, struct exposure, *place);
}

/* A cache counts by the victim's share of time on it. False if records of this CPU were lost. */
static bool measure_others(struct neighbours *neighbours, unsigned id, struct extent extent,
                           double victim_ns)
{
    const struct cpu_location *location = &neighbours->analysis->locations[id];
    const struct cpu_pieces *cache = cpu_at(neighbours, location->first_of_cache);
    struct cpu_pieces *cpu = cpu_at(neighbours, id);

    if (!cache->cache_cpus)
        return true;

    double running = cache->cache_ns / cache->cache_cpus / (extent.to_ns - extent.from_ns);
    double meanwhile = cpu->victim_ns ? 1 : MAX(1 - running, 0);
    double weight = cache->cache_ns / victim_ns, share;
    bool on_core = cpu_at(neighbours, location->first_of_core)->core_ns > 0;
    size_t at = cpu->others.first;
    const struct piece *piece;

    while ((piece = next_piece(&cpu->others, &at, extent, &share))) {
        if (piece->domain == LOST_RECORDS)
            return false;

        struct exposure *exposure = exposure_of(neighbours, piece->domain);
        struct activity activity = activity_of(piece);

        activity_add(&exposure->activity, &activity, share * weight);
        exposure->misses_on_core += share * weight * on_core * piece->misses;
        exposure->misses_meanwhile += share * weight * meanwhile * piece->misses;
    }
    return !cpu->losing || cpu->end_ns >= extent.to_ns;
}

static void add_sample(struct neighbours *neighbours, struct samples *samples, uint64_t to_ns)
{
    struct victim_sample victim =
        measure_victim(neighbours, (struct extent){neighbours->from_ns, to_ns});
    struct extent extent = {MAX(neighbours->from_ns, neighbours->horizon_ns), to_ns};
    bool whole = extent.from_ns < to_ns;

    g_array_set_size(neighbours->exposures, 0);
    g_array_set_size(neighbours->places, neighbours->analysis->domains->len);
    for (guint id = 0; whole && id < neighbours->cpus->len; id++)
        whole = measure_others(neighbours, id, extent, victim.cpu_ns);
    if (whole)
        samples_add(samples, to_ns - extent.from_ns, &victim,
                    (const struct exposure *)neighbours->exposures->data,
                    neighbours->exposures->len);
    neighbours->from_ns = to_ns;
}

static int compare_times(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

/* Moves `at` on to the first of the sorted times that is at least `time_ns`. UINT64_MAX for none.
 */
static uint64_t first_from(const GArray *times, guint *at, uint64_t time_ns)
{
    for (; *at < times->len; ++*at)
        if (g_array_index(times, uint64_t, *at) >= time_ns)
            return g_array_index(times, uint64_t, *at);
    return UINT64_MAX;
}

static void keep_after(GArray *times, uint64_t time_ns)
{
    guint at = 0;

    first_from(times, &at, time_ns + 1);
    g_array_remove_range(times, 0, at);
}

static size_t forget_until(struct neighbours *neighbours, uint64_t time_ns)
{
    size_t kept = 0;

    neighbours->horizon_ns = MAX(neighbours->horizon_ns, time_ns);
    array_foreach (struct cpu_pieces, cpu, neighbours->cpus)
        kept += forget(&cpu->victim, 0) + forget(&cpu->others, neighbours->horizon_ns);
    keep_after(neighbours->cuts, neighbours->horizon_ns);
    return kept;
}

int neighbours_end_chunk(struct neighbours *neighbours, struct samples *samples)
{
    const struct recording *recording = neighbours->analysis->recording;
    uint64_t now_ns = recording->end_ns, length_ns = now_ns - recording->start_ns;
    uint64_t shortest_ns = CLAMP(length_ns / SAMPLES_PER_CHUNK, NS_PER_MS, SHORTEST_SAMPLE_NS);

    if (neighbours->horizon_ns == UINT64_MAX)
        neighbours->from_ns = neighbours->horizon_ns = recording->start_ns;
    g_array_sort(neighbours->cuts, compare_times);
    g_array_sort(neighbours->ends, compare_times);
    for (guint cut = 0, end = 0;;) {
        uint64_t cut_ns = first_from(neighbours->cuts, &cut, neighbours->from_ns + shortest_ns);
        uint64_t to_ns =
            first_from(neighbours->ends, &end, MIN(cut_ns, neighbours->from_ns + LONG_NS));

        /* A piece that ends just after the checkpoint waits for those that ran beside it. */
        if (to_ns > now_ns)
            break;
        add_sample(neighbours, samples, to_ns);
    }
    keep_after(neighbours->ends, now_ns);

    size_t kept =
        forget_until(neighbours, MAX(neighbours->from_ns, now_ns - MIN(now_ns, LOOK_BACK_NS)));

    if (kept > MAX_KEPT_PIECES)
        kept = forget_until(neighbours, now_ns);
    if (kept + neighbours->cuts->len > MAX_CHUNK_SLICES)
        return fail("%s is damaged: its slices lie outside their chunks", recording->path);
    return 0;
}
