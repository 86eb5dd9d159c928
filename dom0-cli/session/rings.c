/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/rings.h"

#include <string.h>

#include "base/fail.h"

enum {
    BATCH = 64, /* Few enough to stay in the first-level cache. */
    KNOWN_SERIALS = 64,
    FIRST_SEQ = 1,
    PICK_SHIFT = 4,         /* Of XEN_XCMISS_RECORD_PICK. */
    UNKNOWN_DOMID = 0x7ff4, /* Xen's DOMID_INVALID. */
    MIN_POLL_US = 1000,
    MAX_POLL_US = 150000, /* No sooner than the recorder cuts, which drains them too. */
    /* A quiet CPU may start to switch this often at any moment. */
    BURST_US_PER_RECORD = 2,
    /* A busy ring is drained when it is about this fraction full. */
    FILL_DIVISOR = 8,
};

struct ring {
    const struct xen_xcmiss_record *records; /* NULL until the CPU has a ring. */
    const struct xen_xcmiss_extension *extensions;
    uint64_t next_seq;     /* 0 until Xen lists the CPU. */
    uint64_t head;         /* Xen's next_seq at the last update. */
    uint64_t baseline_end; /* No later record can be in the baseline's totals. */
    uint64_t time;         /* Of the record before next_seq; 0 if that is unknown. */
};

/* What one CPU did, on its way to the sink. */
struct batch {
    unsigned cpu, count;
    uint64_t lost;
    uint64_t known[KNOWN_SERIALS]; /* 1 + a serial that the totals have, to spare a look-up. */
    struct slice slices[BATCH];
};

static int update_cpu(struct rings *rings, const struct xen_xcmiss_cpu *cpu)
{
    if (cpu->cpu >= rings->cpus->len)
        g_array_set_size(rings->cpus, cpu->cpu + 1);

    struct ring *ring = &g_array_index(rings->cpus, struct ring, cpu->cpu);

    ring->head = cpu->next_seq;
    /* All that a ring made after the baseline holds is part of the measurement. */
    if (!ring->next_seq)
        ring->next_seq = MAX(rings->drained_at ? 0 : cpu->next_seq, FIRST_SEQ);
    if (ring->records || !cpu->ring_mfn || (rings->extended && !cpu->extension_mfn))
        return 0;

    struct hypervisor *hypervisor = rings->session->hypervisor;
    uint64_t size = rings->session->info.ring_size;

    ring->records = hypervisor_map(hypervisor, cpu->ring_mfn, size);
    if (!ring->records)
        return -1;
    if (!rings->extended)
        return 0;
    ring->extensions = hypervisor_map(hypervisor, cpu->extension_mfn, size);
    return ring->extensions ? 0 : -1;
}

int rings_update(struct rings *rings)
{
    g_autoptr(GArray) cpus = g_array_new(FALSE, FALSE, sizeof(struct xen_xcmiss_cpu));

    if (session_check(rings->session, hypervisor_get_cpus(rings->session->hypervisor, cpus)) < 0)
        return -1;
    array_foreach (const struct xen_xcmiss_cpu, cpu, cpus)
        if (update_cpu(rings, cpu) < 0)
            return -1;
    return 0;
}

int rings_open(struct rings *rings, struct totals *totals, slice_sink *sink, void *context)
{
    struct session *session = totals->session;

    *rings = (struct rings){
        .session = session,
        .totals = totals,
        .sink = sink,
        .context = context,
        .cpus = g_array_new(FALSE, TRUE, sizeof(struct ring)),
        .capacity = session->info.ring_size / sizeof(struct xen_xcmiss_record),
    };
    rings->in_order = session->events.count == XEN_XCMISS_RECORD_SLOTS;
    for (unsigned i = 0; i < session->events.count; i++) {
        rings->extended |= session->slots[i] >> XEN_XCMISS_RECORD_SLOTS;
        rings->in_order &= session->slots[i] == 1U << i;
    }
    return rings_update(rings);
}

int rings_skip(struct rings *rings)
{
    for (guint cpu = 0; cpu < rings->cpus->len; cpu++)
        g_array_index(rings->cpus, struct ring, cpu).next_seq = 0;
    return rings_update(rings);
}

void rings_close(struct rings *rings)
{
    array_foreach (const struct ring, ring, rings->cpus) {
        const struct session *session = rings->session;

        if (ring->records)
            hypervisor_unmap(session->hypervisor, ring->records, session->info.ring_size);
        if (ring->extensions)
            hypervisor_unmap(session->hypervisor, ring->extensions, session->info.ring_size);
    }
    g_clear_pointer(&rings->cpus, g_array_unref);
}

int rings_set_baseline(struct rings *rings, uint64_t time)
{
    rings->origin = time;
    rings->drained_at = rings->due = g_get_monotonic_time();
    if (rings_update(rings) < 0)
        return -1;
    for (guint cpu = 0; cpu < rings->cpus->len; cpu++) {
        struct ring *ring = &g_array_index(rings->cpus, struct ring, cpu);

        ring->baseline_end = ring->head;
    }
    return 0;
}

/* How far the record in the place of number `seq` is ahead of that number. */
static int32_t lead_at(const struct rings *rings, const struct ring *ring, uint64_t seq)
{
    const struct xen_xcmiss_record *place = &ring->records[seq & (rings->capacity - 1)];

    return __atomic_load_n(&place->seq, __ATOMIC_ACQUIRE) - (uint32_t)seq;
}

static void copy_counts(const struct rings *rings, const struct ring *ring, uint64_t index,
                        uint64_t *counts)
{
    uint64_t deltas[XEN_XCMISS_MAX_SLOTS];

    memset(counts, 0, XEN_XCMISS_MAX_EVENTS * sizeof(*counts));
    if (rings->in_order) {
        memcpy(counts, ring->records[index].deltas, sizeof(ring->records->deltas));
        return;
    }
    memcpy(deltas, ring->records[index].deltas, sizeof(ring->records->deltas));
    if (ring->extensions)
        memcpy(deltas + XEN_XCMISS_RECORD_SLOTS, ring->extensions[index].deltas,
               sizeof(ring->extensions->deltas));
    session_sum_slots(rings->session, deltas, counts);
}

/*
 * Copies the next record, and its counts in the order of our events. Returns 0 for that, or less
 * for "not yet". If Xen has overtaken us, it returns how far ahead of us Xen is known to be.
 */
static int64_t fetch(const struct rings *rings, const struct ring *ring,
                     struct xen_xcmiss_record *record, uint64_t *counts)
{
    uint64_t index = ring->next_seq & (rings->capacity - 1);
    int32_t lead = lead_at(rings, ring, ring->next_seq);

    if (lead)
        return lead;
    *record = ring->records[index];
    copy_counts(rings, ring, index, counts);

    /* Once Xen has filled the place before ours again, it may be writing to ours. */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    lead = lead_at(rings, ring, ring->next_seq - 1);
    return MAX(lead - 1, 0);
}

static int deliver(struct rings *rings, struct batch *batch)
{
    struct session *session = rings->session;
    uint64_t lost = batch->lost;
    unsigned count = batch->count;

    batch->lost = batch->count = 0;
    if (!lost && !count)
        return 0;
    /* What looks like loss may be other readers' records, if our lease has run out. */
    if (lost && session_check(session, hypervisor_renew(session->hypervisor, session->reader)) < 0)
        return -1;
    return rings->sink(rings->context, batch->cpu, lost, batch->slices, count);
}

static int lose(struct rings *rings, struct batch *batch, uint64_t records)
{
    if (batch->count && deliver(rings, batch) < 0)
        return -1;
    batch->lost += records;
    return 0;
}

static bool is_measured(const struct rings *rings, const struct ring *ring,
                        const struct xen_xcmiss_record *record, bool last)
{
    if ((record->flags & XEN_XCMISS_RECORD_END) >= XEN_XCMISS_END_START)
        return false;
    /* Versions wrap, so only records from around the baseline are compared with it. */
    if (ring->next_seq <= ring->baseline_end && totals_baseline_has(rings->totals, record))
        return false;
    return !last || totals_have(rings->totals, record);
}

static int add_domain(struct rings *rings, struct batch *batch, uint64_t serial)
{
    uint64_t *known = &batch->known[serial % KNOWN_SERIALS];

    if (G_LIKELY(*known == serial + 1))
        return 0;
    *known = serial + 1;
    return totals_add_domain(rings->totals, serial, UNKNOWN_DOMID);
}

/* The record's counts are in the batch's next slice already. */
static int take(struct rings *rings, struct ring *ring, struct batch *batch,
                const struct xen_xcmiss_record *record, bool last)
{
    bool measured = is_measured(rings, ring, record, last);
    uint64_t start = ring->time;

    ring->time = record->time;
    ring->next_seq++;
    if (!measured)
        return 0;
    if (!start)
        return lose(rings, batch, 1);
    if (add_domain(rings, batch, record->serial) < 0)
        return -1;

    struct slice *slice = &batch->slices[batch->count++];

    start = MAX(start, rings->origin);
    slice->start_ns = start - rings->origin;
    slice->end_ns = MAX(record->time, start) - rings->origin;
    slice->serial = record->serial;
    slice->vcpu = record->vcpu;
    slice->cpu = batch->cpu;
    slice->from_cpu = record->from_cpu;
    slice->end = record->flags & XEN_XCMISS_RECORD_END;
    slice->pick = (record->flags & XEN_XCMISS_RECORD_PICK) >> PICK_SHIFT;
    slice->wait_ns = (uint64_t)record->wait_ns_high << 32 | record->wait_ns_low;
    slice->woken = record->flags & XEN_XCMISS_RECORD_WOKE;
    slice->tag = record->tag;

    /* Idle runs for want of a pick, and under core scheduling borrows a guest's. */
    if (record->serial == IDLE_SERIAL)
        slice->pick = XEN_XCMISS_PICK_UNKNOWN;
    return batch->count == BATCH ? deliver(rings, batch) : 0;
}

static int drain_ring(struct rings *rings, struct ring *ring, struct batch *batch, bool last)
{
    /* A ringful covers all that was there at the start, and a fast CPU cannot keep us for good. */
    for (uint64_t taken = 0; taken < rings->capacity;) {
        uint64_t *counts = batch->slices[batch->count].counts;
        struct xen_xcmiss_record record;
        int64_t lead = fetch(rings, ring, &record, counts);

        if (lead < 0)
            break;
        if (!lead) {
            if (take(rings, ring, batch, &record, last) < 0)
                return -1;
            taken++;
            continue;
        }

        /* Go on with the oldest record whose place Xen has not begun to fill again. */
        uint64_t lost = MAX(lead + 2 - (int64_t)rings->capacity, 1);

        if (lose(rings, batch, lost) < 0)
            return -1;
        ring->next_seq += lost;
        ring->time = 0;
    }
    return deliver(rings, batch);
}

int rings_drain(struct rings *rings, bool last)
{
    gint64 now = g_get_monotonic_time();
    uint64_t most = 1;
    struct batch batch;

    batch.lost = batch.count = 0;
    memset(batch.known, 0, sizeof(batch.known));
    for (batch.cpu = 0; batch.cpu < rings->cpus->len; batch.cpu++) {
        struct ring *ring = &g_array_index(rings->cpus, struct ring, batch.cpu);
        uint64_t first = ring->next_seq;

        if (ring->records && drain_ring(rings, ring, &batch, last) < 0)
            return -1;
        most = MAX(most, ring->next_seq - first);
    }

    uint64_t pause = (now - rings->drained_at) * (rings->capacity / FILL_DIVISOR) / most;

    pause = MIN(pause, rings->capacity * BURST_US_PER_RECORD);
    rings->drained_at = now;
    rings->due = now + CLAMP(pause, MIN_POLL_US, MAX_POLL_US);
    return 0;
}
