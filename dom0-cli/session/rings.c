/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "session/rings.h"

#include <string.h>

#include "base/fail.h"

enum {
    BATCH = 256,
    FIRST_SEQ = 1,
    MIN_POLL_US = 1000,
    MAX_POLL_US = 100000,
    /* A quiet CPU may start to switch this often at any moment. */
    BURST_US_PER_RECORD = 2,
    /* A busy ring is drained when it is about this fraction full. */
    FILL_DIVISOR = 8,
};

struct ring {
    const char *records;   /* NULL until the CPU has a ring. */
    uint64_t next_seq;     /* 0 until Xen lists the CPU. */
    uint64_t head;         /* Xen's next_seq at the last update. */
    uint64_t baseline_end; /* No later record can be in the baseline's totals. */
    uint64_t time;         /* Of the record before next_seq; 0 if that is unknown. */
};

/* What one CPU did, on its way to the sink. */
struct batch {
    unsigned cpu, count;
    uint64_t lost;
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
    /* A CPU that has been offline all along may hold records of another size. */
    if (ring->records || !cpu->ring_mfn || (!cpu->online && ring->head <= ring->next_seq))
        return 0;
    ring->records =
        hypervisor_map(rings->session->hypervisor, cpu->ring_mfn, rings->session->info.ring_size);
    return ring->records ? 0 : -1;
}

int rings_update(struct rings *rings)
{
    const struct xen_xcmiss_cpu *cpus = hypervisor_buffer(rings->session->hypervisor);

    for (uint64_t cursor = 0; cursor != XEN_XCMISS_DONE;) {
        int count = session_get(rings->session, XEN_XCMISS_get_cpus,
                                HYPERVISOR_BUFFER_SIZE / sizeof(*cpus), &cursor);

        if (count < 0)
            return -1;
        for (int i = 0; i < count; i++)
            if (update_cpu(rings, &cpus[i]) < 0)
                return -1;
    }
    return 0;
}

int rings_open(struct rings *rings, struct ledger *ledger, slice_sink *sink, void *context)
{
    const struct xen_xcmiss_info *info = &ledger->session->info;

    *rings = (struct rings){
        .session = ledger->session,
        .ledger = ledger,
        .sink = sink,
        .context = context,
        .cpus = g_array_new(FALSE, TRUE, sizeof(struct ring)),
    };
    if (!info->record_size || !info->ring_size || info->ring_size % info->record_size)
        return fail("Xen has no rings that this xcmiss can read: see its boot line and 'xl dmesg'");
    rings->capacity = info->ring_size / info->record_size;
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
    for (guint cpu = 0; rings->cpus && cpu < rings->cpus->len; cpu++) {
        const struct ring *ring = &g_array_index(rings->cpus, struct ring, cpu);

        if (ring->records)
            hypervisor_unmap(rings->session->hypervisor, ring->records,
                             rings->session->info.ring_size);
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

static const struct xen_xcmiss_record *slot_of(const struct rings *rings, const struct ring *ring,
                                               uint64_t seq)
{
    const struct xen_xcmiss_info *info = &rings->session->info;

    return (const void *)(ring->records + (seq * info->record_size & (info->ring_size - 1)));
}

static uint64_t seq_at(const struct xen_xcmiss_record *slot)
{
    return __atomic_load_n(&slot->seq, __ATOMIC_ACQUIRE);
}

/*
 * Copies the next record, with its deltas in the order of our events. Returns the number that the
 * slot has: the expected one, a lower one for "not yet", or a higher one if Xen has overtaken us.
 */
static uint64_t fetch(const struct rings *rings, const struct ring *ring,
                      struct xen_xcmiss_record *record)
{
    const struct session *session = rings->session;
    uint64_t wanted = ring->next_seq, overwritten = wanted + rings->capacity;
    const struct xen_xcmiss_record *slot = slot_of(rings, ring, wanted);
    uint64_t seq = seq_at(slot);

    /* Xen is writing the slot: for the first time, unless the record after ours is there. */
    if (!seq && seq_at(slot_of(rings, ring, wanted + 1)) > wanted)
        seq = seq_at(slot) ?: overwritten;
    if (seq != wanted)
        return seq;

    memcpy(record, slot, offsetof(struct xen_xcmiss_record, deltas));
    for (unsigned i = 0; i < session->events.count; i++)
        record->deltas[i] = slot->deltas[session->slots[i]];
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return seq_at(slot) == wanted ? wanted : overwritten;
}

static int deliver(struct rings *rings, struct batch *batch)
{
    uint64_t lost = batch->lost;
    unsigned count = batch->count;

    batch->lost = batch->count = 0;
    /* What looks like loss may be another session's records, if ours has lapsed. */
    if (lost && session_renew(rings->session) < 0)
        return -1;
    return lost || count ? rings->sink(rings->context, batch->cpu, lost, batch->slices, count) : 0;
}

static int lose(struct rings *rings, struct batch *batch, uint64_t records)
{
    if (batch->count && deliver(rings, batch) < 0)
        return -1;
    batch->lost += records;
    return 0;
}

static int take(struct rings *rings, struct ring *ring, struct batch *batch,
                const struct xen_xcmiss_record *record, bool last)
{
    uint64_t start = ring->time;

    ring->time = record->time;
    ring->next_seq++;
    /* Versions wrap, so only records from around the baseline are compared with it. */
    if (record->end >= XEN_XCMISS_END_START ||
        (record->seq <= ring->baseline_end && ledger_baseline_has(rings->ledger, record)) ||
        (last && !ledger_totals_have(rings->ledger, record)))
        return 0;
    if (!start)
        return lose(rings, batch, 1);
    if (ledger_meet(rings->ledger, record) < 0)
        return -1;

    struct slice *slice = &batch->slices[batch->count++];

    start = MAX(start, rings->origin);
    slice->start_ns = start - rings->origin;
    slice->end_ns = MAX(record->time, start) - rings->origin;
    slice->serial = record->serial;
    slice->vcpu = record->vcpu;
    slice->cpu = batch->cpu;
    slice->from_cpu = record->from_cpu;
    slice->end = record->end;
    slice->wait_ns = slice->tag = slice->woken = 0;
    /* Idle runs for want of a pick, and under core scheduling borrows a guest's. */
    slice->pick = record->serial == IDLE_SERIAL ? XEN_XCMISS_PICK_UNKNOWN : record->pick;
    memcpy(slice->counts, record->deltas, sizeof(slice->counts));
    return batch->count == BATCH ? deliver(rings, batch) : 0;
}

static int drain_ring(struct rings *rings, struct ring *ring, struct batch *batch, bool last)
{
    struct xen_xcmiss_record record = {0};

    /* A ringful covers all that was there at the start, and a fast CPU cannot keep us for good. */
    for (uint64_t taken = 0; taken < rings->capacity;) {
        uint64_t seq = fetch(rings, ring, &record);

        if (seq < ring->next_seq)
            break;
        if (seq == ring->next_seq) {
            if (take(rings, ring, batch, &record, last) < 0)
                return -1;
            taken++;
            continue;
        }

        uint64_t oldest = MAX(seq + 1, ring->next_seq + 1 + rings->capacity) - rings->capacity;

        if (lose(rings, batch, oldest - ring->next_seq) < 0)
            return -1;
        ring->next_seq = oldest;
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
