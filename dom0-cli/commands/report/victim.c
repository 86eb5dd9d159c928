/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each piece of the victim's slices has a window, from the end of its vCPU's last piece to its own
 * end. A domain is a suspect for that piece if it ran on the same cache in the window. Flushes cut
 * every running slice, so by a chunk's end all slices up to then are known: two chunks are kept.
 */
#include "commands/report/victim.h"

#include <math.h>

#include "base/fail.h"

enum {
    MIN_PIECES = 10 /* For the MPKI without a suspect, which all of its samples are held against. */
};

#define HOLE UINT32_MAX
#define MIN_INSTRUCTION_SHARE 0.02

struct trace {
    uint64_t start_ns, end_ns;
    float misses;
    uint32_t domain; /* HOLE where records were lost. */
    float claimed;
};

struct lane {
    GArray *traces; /* The other domains' pieces on one CPU, in order. */
    uint64_t end_ns;
    bool lost;
};

struct piece {
    uint64_t key, start_ns, end_ns;
    uint64_t misses, instructions;
    uint32_t cpu;
};

struct exposure {
    double pieces, misses, instructions;
};

struct suspect {
    const struct analysed_domain *domain;
    bool is_victim;
    uint64_t last_piece;
    struct exposure with;
    double own_misses; /* In those pieces' windows. */
    double added;      /* The victim's misses that it may account for. */
};

struct victim {
    struct view view;
    const char *glob;
    GArray *lanes;        /* By CPU. */
    GArray *pieces;       /* The victim's, not yet judged. */
    GArray *suspects;     /* By domain. */
    GHashTable *last_end; /* A vCPU's key to when its last piece ended. */
    uint64_t horizon_ns;  /* Traces that end before this are gone. */
    uint64_t piece_number;
    struct exposure all;
};

static struct suspect *suspect_at(const struct victim *victim, unsigned domain)
{
    return &g_array_index(victim->suspects, struct suspect, domain);
}

static void add_suspects(struct victim *victim)
{
    const GPtrArray *domains = victim->view.analysis->domains;

    for (guint i = victim->suspects->len; i < domains->len; i++) {
        const struct analysed_domain *domain = domains->pdata[i];
        struct suspect suspect = {domain, .is_victim = domain_matches(domain->info, victim->glob)};

        g_array_append_val(victim->suspects, suspect);
    }
}

static struct lane *enter_stretch(struct victim *victim, const struct stretch *stretch)
{
    while (victim->lanes->len <= stretch->cpu)
        g_array_append_vals(
            victim->lanes,
            &(struct lane){.traces = g_array_new(FALSE, FALSE, sizeof(struct trace))}, 1);

    struct lane *lane = &g_array_index(victim->lanes, struct lane, stretch->cpu);

    /* A hole ends where the CPU's next slice starts, which an empty stretch does not tell. */
    lane->lost |= stretch->lost != 0;
    if (!stretch->count)
        return lane;
    if (lane->lost)
        g_array_append_vals(lane->traces,
                            &(struct trace){lane->end_ns, stretch->start_ns, 0, HOLE, 0}, 1);
    lane->lost = false;
    lane->end_ns = stretch->start_ns;
    return lane;
}

static int take_batch(struct view *view, const struct batch *batch)
{
    struct victim *victim = (struct victim *)view;
    const struct analysis *analysis = view->analysis;
    size_t at = 0;

    add_suspects(victim);
    for (size_t i = 0; i < batch->stretch_count; i++) {
        struct lane *lane = enter_stretch(victim, &batch->stretches[i]);

        for (size_t end = at + batch->stretches[i].count; at < end; at++) {
            const struct analysed_vcpu *vcpu = &analysis->vcpus[batch->who[at]];
            uint64_t start_ns = lane->end_ns, misses = batch->counts[analysis->misses][at];

            lane->end_ns += batch->duration_ns[at];
            if (vcpu->role == ROLE_IDLE)
                continue;
            if (suspect_at(victim, vcpu->domain->index)->is_victim)
                g_array_append_vals(victim->pieces,
                                    &(struct piece){vcpu->key, start_ns, lane->end_ns, misses,
                                                    batch->counts[analysis->instructions][at],
                                                    batch->stretches[i].cpu},
                                    1);
            else
                g_array_append_vals(
                    lane->traces,
                    &(struct trace){start_ns, lane->end_ns, misses, vcpu->domain->index, 0}, 1);
        }
    }
    return 0;
}

static guint first_ending_after(const GArray *traces, uint64_t time_ns)
{
    guint low = 0, high = traces->len;

    while (low < high) {
        guint middle = low + (high - low) / 2;

        if (g_array_index(traces, struct trace, middle).end_ns > time_ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Collects the traces that overlap the window. False if part of it was lost. */
static bool find_neighbours(const struct victim *victim, const struct piece *piece,
                            uint64_t from_ns, GPtrArray *found)
{
    const struct cpu_location *locations = victim->view.analysis->locations;
    int64_t llc = locations[piece->cpu].llc;

    for (guint cpu = 0; cpu < victim->lanes->len; cpu++) {
        const struct lane *lane = &g_array_index(victim->lanes, struct lane, cpu);

        if (cpu != piece->cpu && (llc == UNKNOWN || locations[cpu].llc != llc))
            continue;
        if (lane->lost && lane->end_ns < piece->end_ns)
            return false;
        for (guint i = first_ending_after(lane->traces, from_ns); i < lane->traces->len; i++) {
            struct trace *trace = &g_array_index(lane->traces, struct trace, i);

            if (trace->start_ns >= piece->end_ns)
                break;
            if (trace->domain == HOLE)
                return false;
            g_ptr_array_add(found, trace);
        }
    }
    return true;
}

static void expose(struct exposure *exposure, const struct piece *piece)
{
    exposure->pieces++;
    exposure->misses += piece->misses;
    exposure->instructions += piece->instructions;
}

/* False for a vCPU's first piece: who ran since its last one is not known. */
static bool find_window(struct victim *victim, const struct piece *piece, uint64_t *from_ns)
{
    uint64_t *last_end = g_hash_table_lookup(victim->last_end, &piece->key);

    if (!last_end) {
        uint64_t *entry = g_memdup2((uint64_t[]){piece->key, piece->end_ns}, 2 * sizeof(*entry));

        g_hash_table_insert(victim->last_end, entry, entry + 1);
        return false;
    }
    *from_ns = MIN(piece->start_ns, MAX(*last_end, victim->horizon_ns));
    *last_end = piece->end_ns;
    return true;
}

/* The trace's misses in the window. The windows of several vCPUs overlap, and claim them once. */
static float claim_misses(struct trace *trace, uint64_t from_ns, uint64_t to_ns)
{
    float overlap = MIN(trace->end_ns, to_ns) - MAX(trace->start_ns, from_ns);
    float length = trace->end_ns - trace->start_ns;
    float misses = fminf(trace->misses - trace->claimed,
                         length > 0 ? trace->misses * (overlap / length) : trace->misses);

    trace->claimed += misses;
    return misses;
}

static void judge(struct victim *victim, const struct piece *piece, GPtrArray *found)
{
    uint64_t from_ns;

    g_ptr_array_set_size(found, 0);
    if (!find_window(victim, piece, &from_ns) || !find_neighbours(victim, piece, from_ns, found))
        return;
    expose(&victim->all, piece);
    victim->piece_number++;
    for (guint i = 0; i < found->len; i++) {
        struct trace *trace = found->pdata[i];
        struct suspect *suspect = suspect_at(victim, trace->domain);

        if (suspect->last_piece != victim->piece_number)
            expose(&suspect->with, piece);
        suspect->last_piece = victim->piece_number;
        suspect->own_misses += claim_misses(trace, from_ns, piece->end_ns);
    }
}

static int compare_ends(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;

    return (a->end_ns > b->end_ns) - (a->end_ns < b->end_ns);
}

static int end_chunk(struct view *view)
{
    struct victim *victim = (struct victim *)view;
    const struct recording *recording = view->analysis->recording;
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    guint judged = 0;

    /* A piece that ends just after the checkpoint waits for the slices that ran beside it. */
    g_array_sort(victim->pieces, compare_ends);
    for (; judged < victim->pieces->len; judged++) {
        const struct piece *piece = &g_array_index(victim->pieces, struct piece, judged);

        if (piece->end_ns > recording->end_ns)
            break;
        judge(victim, piece, found);
    }
    g_array_remove_range(victim->pieces, 0, judged);

    size_t held = victim->pieces->len;

    victim->horizon_ns = recording->start_ns;
    for (guint cpu = 0; cpu < victim->lanes->len; cpu++) {
        GArray *traces = g_array_index(victim->lanes, struct lane, cpu).traces;

        g_array_remove_range(traces, 0, first_ending_after(traces, victim->horizon_ns));
        held += traces->len;
    }
    if (held > 2 * MAX_CHUNK_SLICES || g_hash_table_size(victim->last_end) > MAX_RECORDED_DOMAINS)
        return fail("%s is damaged: its slices lie outside their chunks", recording->path);
    return 0;
}

static double exposure_mpki(const struct exposure *exposure)
{
    return metric_of(METRIC_MPKI, exposure->misses, exposure->instructions);
}

static double mpki_without(const struct victim *victim, const struct suspect *suspect)
{
    const struct exposure *all = &victim->all, *with = &suspect->with;
    struct exposure rest = {all->pieces - with->pieces, all->misses - with->misses,
                            all->instructions - with->instructions};

    return rest.pieces < MIN_PIECES || rest.instructions < MIN_INSTRUCTION_SHARE * all->instructions
               ? NAN
               : exposure_mpki(&rest);
}

/*
 * A suspect evicts no more lines than it brings in. That clears one that only happens to run when
 * the culprit does, and ranks those that were always there, for which no rise can be seen.
 */
static double added_misses(const struct victim *victim, const struct suspect *suspect)
{
    double without = mpki_without(victim, suspect);
    double expected = isnan(without) ? 0 : without * suspect->with.instructions / 1000;

    return fmax(0, fmin(suspect->with.misses - expected, suspect->own_misses));
}

static int compare_suspects(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;

    if (a->added != b->added)
        return a->added > b->added ? -1 : 1;
    return (a->own_misses < b->own_misses) - (a->own_misses > b->own_misses);
}

static void add_columns(struct table *table)
{
    table_column(table, "id", "ID", ALIGN_RIGHT);
    table_column(table, "name", "NAME", ALIGN_LEFT);
    table_column(table, "added_mpki", "ADDS MPKI", ALIGN_RIGHT);
    table_column(table, "present_percent", "PRESENT%", ALIGN_RIGHT);
    table_column(table, "mpki_with", "MPKI WITH", ALIGN_RIGHT);
    table_column(table, "mpki_without", "WITHOUT", ALIGN_RIGHT);
    table_column(table, "mpki_rise", "RISE", ALIGN_RIGHT);
    table_column(table, "own_misses", "OWN MISSES", ALIGN_RIGHT);
    table_column(table, "pieces", "SAMPLES", ALIGN_RIGHT);
}

static void add_row(const struct victim *victim, struct view_output *output,
                    const struct suspect *suspect)
{
    struct table *table = output->table;
    double with = exposure_mpki(&suspect->with), without = mpki_without(victim, suspect);

    view_row(output);
    table_id(table, suspect->domain->info->id);
    table_text(table, suspect->domain->info->name);
    table_real(table, metric_of(METRIC_MPKI, suspect->added, victim->all.instructions), 2);
    table_real(table, percent(suspect->with.instructions, victim->all.instructions), 1);
    table_real(table, with, 2);
    table_real(table, without, 2);
    table_real(table, with - without, 2);
    table_shown(table, round(suspect->own_misses), show_scaled(suspect->own_misses).text);
    table_count(table, suspect->with.pieces);
}

static void end_interval(struct view *view, struct view_output *output)
{
    struct victim *victim = (struct victim *)view;
    g_autoptr(GArray) ranked = g_array_new(FALSE, FALSE, sizeof(struct suspect));

    for (guint i = 0; i < victim->suspects->len; i++) {
        struct suspect *suspect = suspect_at(victim, i);

        suspect->added = added_misses(victim, suspect);
        if (suspect->with.pieces && suspect->domain->role == ROLE_SELECTED)
            g_array_append_vals(ranked, suspect, 1);
        suspect->with = (struct exposure){0};
        suspect->own_misses = 0;
    }
    g_array_sort(ranked, compare_suspects);
    add_columns(output->table);
    for (guint i = 0; i < ranked->len; i++)
        add_row(victim, output, &g_array_index(ranked, struct suspect, i));
    victim->all = (struct exposure){0};
}

static void victim_free(struct view *view)
{
    struct victim *victim = (struct victim *)view;

    for (guint cpu = 0; cpu < victim->lanes->len; cpu++)
        g_array_unref(g_array_index(victim->lanes, struct lane, cpu).traces);
    g_array_unref(victim->lanes);
    g_array_unref(victim->pieces);
    g_array_unref(victim->suspects);
    g_hash_table_unref(victim->last_end);
    g_free((char *)view->title);
    g_free(victim);
}

struct view *victim_view(const struct analysis *analysis, const char *glob)
{
    struct victim *victim = g_new0(struct victim, 1);

    victim->view = (struct view){
        .key = "suspects",
        .title = g_strdup_printf("Who ran before or beside %s on its cache", glob),
        .caption = "This is correlation, not proof. ADDS MPKI is the rise, spread over all of the "
                   "victim's instructions and capped by the suspect's own misses; with no figure "
                   "WITHOUT, it is only an upper bound.",
        .analysis = analysis,
        .take_batch = take_batch,
        .end_chunk = end_chunk,
        .end_interval = end_interval,
        .free = victim_free,
    };
    victim->glob = glob;
    victim->lanes = g_array_new(FALSE, FALSE, sizeof(struct lane));
    victim->pieces = g_array_new(FALSE, FALSE, sizeof(struct piece));
    victim->suspects = g_array_new(FALSE, FALSE, sizeof(struct suspect));
    victim->last_end = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return &victim->view;
}
