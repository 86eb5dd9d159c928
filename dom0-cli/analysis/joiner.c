/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "analysis/joiner.h"

/* Keys are those of struct analysed_vcpu, and 0 where the vCPU is not known. */
struct lane {
    uint64_t end_ns;
    uint64_t running; /* The vCPU whose last piece was cut by a flush. */
    bool between;     /* The last piece ended its slice. */
    uint64_t last, last_guest;
    bool last_is_dom0;
    bool holding; /* `slice` has pieces that the handler has not had. */
    struct whole_slice slice;
};

struct joiner {
    const struct analysis *analysis;
    slice_handler *handler;
    void *context;
    GArray *lanes; /* struct lane, by CPU. */
};

struct joiner *joiner_new(const struct analysis *analysis, slice_handler *handler, void *context)
{
    struct joiner joiner = {analysis, handler, context,
                            g_array_new(FALSE, TRUE, sizeof(struct lane))};

    return g_memdup2(&joiner, sizeof(joiner));
}

void joiner_free(struct joiner *joiner)
{
    g_array_unref(joiner->lanes);
    g_free(joiner);
}

static void hand_over_part(struct joiner *joiner, struct lane *lane)
{
    if (!lane->holding)
        return;
    lane->slice.whole = lane->holding = false;
    joiner->handler(joiner->context, &lane->slice);
}

static bool same_domain(uint64_t key, uint64_t other)
{
    return (key - 1) >> 16 == (other - 1) >> 16;
}

static enum origin origin_of(const struct lane *lane, const struct analysed_vcpu *vcpu,
                             uint8_t flags)
{
    bool interrupted = lane->last_is_dom0 & !vcpu->is_dom0;
    uint64_t before = interrupted ? lane->last_guest : lane->last;
    enum origin origin = same_domain(before, vcpu->key) ? AFTER_SIBLING : AFTER_OTHER;

    origin = before == vcpu->key ? (interrupted ? AFTER_DOM0 : AFTER_ITSELF) : origin;
    origin = before ? origin : ORIGIN_UNKNOWN;
    return flags & SLICE_MIGRATED ? AFTER_MIGRATION : origin;
}

static void begin_part(struct lane *lane, const struct batch *batch, size_t at)
{
    struct whole_slice *slice = &lane->slice;

    slice->start_ns = lane->end_ns;
    slice->wait_ns = batch_wait_ns(batch, at);
    slice->woken = batch_woken(batch, at);
    slice->duration_ns = batch->duration_ns[at];
    slice->last_cut_ns = 0;
    /* All of them, as that takes no loop. Those past the batch's events are 0. */
#pragma GCC unroll 8
    for (unsigned event = 0; event < MAX_EVENTS; event++)
        slice->counts[event] = batch->counts[event][at];
}

static void begin_slice(struct lane *lane, const struct analysed_vcpu *vcpu,
                        const struct batch *batch, size_t at)
{
    struct whole_slice *slice = &lane->slice;

    slice->domain = vcpu->domain;
    slice->vcpu = vcpu->vcpu;
    slice->vcpu_index = vcpu->index;
    slice->from_cpu = batch->from_cpu[at];
    slice->origin = origin_of(lane, vcpu, batch->flags[at]);
    slice->pick = flags_pick(batch->flags[at]);
    slice->whole = lane->between | (slice->origin == AFTER_MIGRATION);
    begin_part(lane, batch, at);
}

static void extend_slice(struct whole_slice *slice, const struct batch *batch, size_t at)
{
    slice->last_cut_ns = slice->duration_ns;
    slice->duration_ns += batch->duration_ns[at];
    for (unsigned event = 0; event < batch->events; event++) {
        slice->counts[event] += batch->counts[event][at];
        slice->last_counts[event] = batch->counts[event][at];
    }
}

static void add_piece(struct joiner *joiner, struct lane *lane, const struct batch *batch,
                      size_t at)
{
    const struct analysed_vcpu *vcpu = &joiner->analysis->vcpus[batch->who[at]];
    unsigned end = flags_end(batch->flags[at]);
    bool goes_on = end == XEN_XCMISS_END_RUNNING, busy = vcpu->role != ROLE_IDLE;

    if (lane->running != vcpu->key)
        hand_over_part(joiner, lane);
    if (vcpu->role == ROLE_SELECTED) {
        if (lane->running != vcpu->key)
            begin_slice(lane, vcpu, batch, at);
        else if (lane->holding)
            extend_slice(&lane->slice, batch, at);
        else
            begin_part(lane, batch, at);
        lane->slice.end = end;
        lane->slice.tag = batch->tags[at];
        lane->holding = goes_on;
        if (!goes_on)
            joiner->handler(joiner->context, &lane->slice);
    }
    lane->end_ns += batch->duration_ns[at];
    lane->running = goes_on ? vcpu->key : 0;
    lane->between = !goes_on;
    lane->last = busy ? vcpu->key : lane->last;
    lane->last_is_dom0 = busy ? vcpu->is_dom0 : lane->last_is_dom0;
    lane->last_guest = (busy & !vcpu->is_dom0) ? vcpu->key : lane->last_guest;
}

void joiner_add(struct joiner *joiner, const struct batch *batch)
{
    size_t at = 0;

    for (size_t i = 0; i < batch->stretch_count; i++) {
        const struct stretch *stretch = &batch->stretches[i];

        if (stretch->cpu >= joiner->lanes->len)
            g_array_set_size(joiner->lanes, stretch->cpu + 1);

        struct lane *lane = &g_array_index(joiner->lanes, struct lane, stretch->cpu);

        if (stretch->lost || stretch->start_ns != lane->end_ns) {
            hand_over_part(joiner, lane);
            *lane = (struct lane){.end_ns = stretch->start_ns};
        }
        lane->slice.cpu = stretch->cpu;
        for (size_t end = at + stretch->count; at < end; at++)
            add_piece(joiner, lane, batch, at);
    }
}

void joiner_flush(struct joiner *joiner)
{
    for (guint cpu = 0; cpu < joiner->lanes->len; cpu++)
        hand_over_part(joiner, &g_array_index(joiner->lanes, struct lane, cpu));
}
