/* SPDX-License-Identifier: MIT */
/* Beginning and ending a region: no system call, no lock, and as few instructions as can be. */
#include <stdlib.h>
#include <sys/rseq.h>

#include "internal.h"

#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define unrolled static inline __attribute__((always_inline))

enum {
    CALIBRATION_CALLS = 256
};

struct xcmiss_events xcmiss_events;
static ptrdiff_t rseq_offset;
static bool revoked;
static bool kernel_clears_marks;

/* Two events have code of their own, also if one of them is a sum of two counters. */
static enum {
    ANY_EVENTS,
    TWO_COUNTERS,
    THREE_COUNTERS
} shape;

/* Reads a field of the area that the kernel keeps current for each thread. */
#define FROM_RSEQ(type, field)                                                                     \
    ({                                                                                             \
        type value_;                                                                               \
        __asm__ volatile("mov %%fs:%c2(%1), %0"                                                    \
                         : "=r"(value_)                                                            \
                         : "r"(rseq_offset), "i"(offsetof(struct rseq, field)));                   \
        value_;                                                                                    \
    })

/* RDPMC does not wait for earlier loads, nor do later loads wait for it. */
static inline void fence(void)
{
    __asm__ volatile("lfence" ::: "memory");
}

unrolled void begin(struct xcmiss_region *region, uint64_t mark, unsigned events, unsigned terms)
{
    region->mark = mark;
    region->cpu = FROM_RSEQ(uint32_t, cpu_id);
    fence();
    for (unsigned i = 0; i < events; i++)
        region->start[i] = xcmiss_rdpmc(xcmiss_events.rdpmc[i]);
    for (unsigned i = 0; i < terms; i++)
        region->start[xcmiss_events.terms[i].event] += xcmiss_rdpmc(xcmiss_events.terms[i].rdpmc);
    fence();
}

static __attribute__((noinline)) void begin_any(struct xcmiss_region *region)
{
    if (!xcmiss_events.count)
        return;

    uint64_t mark = FROM_RSEQ(uint64_t, rseq_cs);

    if (!mark)
        mark = xcmiss_set_mark();
    begin(region, mark, xcmiss_events.count, xcmiss_events.term_count);
}

__attribute__((noinline)) void xcmiss_begin(struct xcmiss_region *region)
{
    uint64_t mark = shape == ANY_EVENTS ? 0 : FROM_RSEQ(uint64_t, rseq_cs);

    if (unlikely(!mark))
        begin_any(region);
    else if (shape == TWO_COUNTERS)
        begin(region, mark, 2, 0);
    else
        begin(region, mark, 2, 1);
}

unrolled void add_call(struct xcmiss_tally *tally, const struct xcmiss_region *region,
                       const uint64_t *now, unsigned events)
{
#pragma GCC unroll 2
    for (unsigned i = 0; i < events; i++)
        xcmiss_spread_add(&tally->events[i], (now[i] - region->start[i]) & xcmiss_events.mask);
}

/* After a revocation RDPMC reads zero, but so does a counter of something that never happened. */
static bool lost_access(bool read_zero)
{
    if (XCMISS_GET(revoked))
        return true;
    if (!read_zero || xcmiss_access_state() == XCMISS_IN_FORCE)
        return false;
    XCMISS_SET(revoked, true);
    return true;
}

static bool changed_vcpu(const struct xcmiss_region *region, uint32_t cpu, uint64_t mark)
{
    if (cpu != region->cpu)
        return true;
    return mark != region->mark && xcmiss_may_have_moved(region->mark);
}

static __attribute__((noinline)) void end_with_care(const struct xcmiss_region *region,
                                                    unsigned label, const uint64_t *now,
                                                    uint64_t last_read, uint32_t cpu, uint64_t mark)
{
    struct xcmiss_tally *tally = xcmiss_my_tally(label);

    if (!tally)
        return;
    if (lost_access(!region->start[0] || !last_read))
        XCMISS_SET(tally->unmeasured, tally->unmeasured + 1);
    else if (changed_vcpu(region, cpu, mark))
        XCMISS_SET(tally->disturbed, tally->disturbed + 1);
    else
        add_call(tally, region, now, xcmiss_events.count);
}

/* NULL if it has yet to be made. */
unrolled struct xcmiss_tally *existing_tally(unsigned label)
{
    if (unlikely(label > XCMISS_MAX_LABELS || !xcmiss_my_tallies))
        return NULL;
    return xcmiss_my_tallies[label];
}

unrolled void end(const struct xcmiss_region *region, unsigned label, unsigned events,
                  unsigned terms, bool expire_mark)
{
    uint64_t now[XCMISS_MAX_EVENTS], term[2 * XCMISS_MAX_EVENTS], last_read = 0;

    /* Terms first: one may well stay at zero, and a last read of zero costs a trap to Xen. */
    fence();
    for (unsigned i = 0; i < terms; i++)
        term[i] = xcmiss_rdpmc(xcmiss_events.terms[i].rdpmc);
    for (unsigned i = 0; i < events; i++)
        now[i] = last_read = xcmiss_rdpmc(xcmiss_events.rdpmc[i]);
    fence();
    for (unsigned i = 0; i < terms; i++)
        now[xcmiss_events.terms[i].event] += term[i];

    uint32_t cpu = FROM_RSEQ(uint32_t, cpu_id);

    if (expire_mark)
        xcmiss_expire_mark();

    uint64_t mark = FROM_RSEQ(uint64_t, rseq_cs);
    struct xcmiss_tally *tally = existing_tally(label);

    if (unlikely(!tally || cpu != region->cpu || mark != region->mark || !region->start[0] ||
                 !last_read || XCMISS_GET(revoked)))
        end_with_care(region, label, now, last_read, cpu, mark);
    else
        add_call(tally, region, now, events);
}

static __attribute__((noinline)) void end_any(const struct xcmiss_region *region, unsigned label)
{
    if (xcmiss_events.count)
        end(region, label, xcmiss_events.count, xcmiss_events.term_count, !kernel_clears_marks);
}

__attribute__((noinline)) void xcmiss_end(const struct xcmiss_region *region, int label)
{
    if (shape == TWO_COUNTERS)
        end(region, label, 2, 0, false);
    else if (shape == THREE_COUNTERS)
        end(region, label, 2, 1, false);
    else
        end_any(region, label);
}

/* The cost of measuring is the least that an empty region ever counts. */
static int calibrate(void)
{
    struct xcmiss_region region = {0};

    for (unsigned i = 0; i < CALIBRATION_CALLS; i++) {
        xcmiss_begin(&region);
        xcmiss_end(&region, XCMISS_NO_LABEL);
    }

    struct xcmiss_tally *empty = xcmiss_sum_tallies(XCMISS_NO_LABEL);

    if (!empty)
        return -1;
    for (unsigned i = 0; i < xcmiss_events.count; i++)
        xcmiss_events.own_cost[i] = empty->events[i].min;
    free(empty);
    if (XCMISS_GET(revoked))
        return xcmiss_fail(
            "dom0 has just revoked the counter access: have it allowed, and start again");
    return 0;
}

int xcmiss_init(const char *events)
{
    static bool started;
    struct xcmiss_events found;

    if (started)
        return xcmiss_fail("xcmiss_init has been called before: call it once");
    if (!__rseq_size)
        return xcmiss_fail("the kernel does not tell threads their CPU: use Linux 4.18 or later, "
                           "with rseq");
    if (xcmiss_find_events(events, &found) < 0)
        return -1;

    started = true;
    rseq_offset = __rseq_offset;
    kernel_clears_marks = xcmiss_prepare_marks();
    xcmiss_events = found;
    if (kernel_clears_marks && found.count == 2 && found.term_count < 2)
        shape = found.term_count ? THREE_COUNTERS : TWO_COUNTERS;
    if (calibrate() == 0)
        return 0;
    shape = ANY_EVENTS;
    xcmiss_events.count = 0;
    return -1;
}
