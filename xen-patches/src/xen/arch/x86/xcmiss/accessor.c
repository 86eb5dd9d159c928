/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A vCPU's counts, for schedulers.  Recent usage is the totals less an older
 * copy of them, so that a switch only has to compare, and now and then to copy.
 */

#include <xen/lib.h>

#include "private.h"

static uint64_t xcmiss_default_count(const struct xcmiss_vcpu *totals,
                                     unsigned int event)
{
    unsigned int slots = xcmiss_session.default_slots[event];
    uint64_t sum = 0;

    for ( ; slots; slots &= slots - 1 )
        sum += totals->counts[__builtin_ctz(slots)];

    return sum;
}

static struct xcmiss_usage xcmiss_usage_of(const struct xcmiss_vcpu *totals)
{
    return (struct xcmiss_usage){
        .cpu_ns = totals->cpu_ns,
        .cycles = xcmiss_default_count(totals, EVENT_CYCLES),
        .instructions = xcmiss_default_count(totals, EVENT_INSTRUCTIONS),
        .llc_references = xcmiss_default_count(totals, EVENT_LLC_REFERENCES),
        .llc_misses = xcmiss_default_count(totals, EVENT_LLC_MISSES),
    };
}

void xcmiss_keep_recent(struct xcmiss_vcpu *totals)
{
    xcmiss_write_begin(&totals->version);
    totals->older = totals->newer;
    totals->newer = xcmiss_usage_of(totals);
    xcmiss_write_end(&totals->version);
}

bool xcmiss_read(const struct vcpu *v, struct xcmiss_reading *reading)
{
    const struct xcmiss_vcpu *totals = &v->xcmiss;
    const struct xcmiss_usage *total = &reading->total;
    struct xcmiss_usage older;
    s_time_t updated;
    uint32_t version;

    do {
        version = xcmiss_read_begin(&totals->version);
        reading->total = xcmiss_usage_of(totals);
        older = totals->older;
        updated = totals->updated;
    } while ( xcmiss_read_retry(&totals->version, version) );

    /* Last, since totals that a later session has touched mean nothing here. */
    if ( !ACCESS_ONCE(xcmiss_session.always_slots) ||
         ACCESS_ONCE(xcmiss_session.error) || total->cpu_ns == older.cpu_ns )
        return false;

    reading->recent = (struct xcmiss_usage){
        .cpu_ns = total->cpu_ns - older.cpu_ns,
        .cycles = total->cycles - older.cycles,
        .instructions = total->instructions - older.instructions,
        .llc_references = total->llc_references - older.llc_references,
        .llc_misses = total->llc_misses - older.llc_misses,
    };

    /* Flushes bound a slice, so the product is far from overflowing. */
    reading->misses_per_ms = reading->recent.llc_misses * MILLISECS(1) /
                             reading->recent.cpu_ns;
    reading->age_ns = max_t(s_time_t, NOW() - updated, 0);

    return true;
}

/*
 * Local variables:
 * mode: C
 * c-file-style: "BSD"
 * c-basic-offset: 4
 * tab-width: 4
 * indent-tabs-mode: nil
 * End:
 */
