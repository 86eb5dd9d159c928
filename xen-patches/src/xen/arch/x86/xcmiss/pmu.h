/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The performance monitoring unit: which counters there are, and how to drive
 * them.  Functions act on the CPU that calls them, with interrupts off.  A
 * register that faults gives an error, never a crash.
 */

#ifndef __X86_XCMISS_PMU_H__
#define __X86_XCMISS_PMU_H__

#include <xen/types.h>

#include <public/xcmiss.h>

#define SELECT_INT      (1U << 20)
#define SELECT_ENABLE   (1U << 22)
#define SELECT_RINGS    (XEN_XCMISS_SELECT_USR | XEN_XCMISS_SELECT_OS)

/* Event, unit mask, rings, edge, invert and counter mask. */
#define SELECT_COMMON   0xff87ffffU

#define COUNTER_BIT(c)  (1ULL << (c))

/* The events of xcmiss=always. */
enum {
    EVENT_CYCLES,
    EVENT_INSTRUCTIONS,
    EVENT_LLC_REFERENCES,
    EVENT_LLC_MISSES,
    NR_DEFAULT_EVENTS
};

struct xcmiss_pmu {
    unsigned int status;        /* XEN_XCMISS_STATUS_* */
    unsigned int vendor;        /* XEN_XCMISS_VENDOR_* */
    unsigned int family, model, stepping;
    unsigned int version;
    unsigned int bits;          /* Of the narrowest counter. */
    unsigned int missing_events;
    bool hybrid;

    uint64_t counters, firmware, watchdog; /* As in xen_xcmiss_info. */
    uint64_t select_mask;

    /* The first general counter's registers, and the step to the next's. */
    unsigned int select_msr, count_msr, msr_step;
    bool full_width;            /* A write to count_msr sets every bit. */

    /* 0 where there are no global registers. */
    unsigned int control_msr, clear_status_msr;

    /* The bit of the global status that freezes all counters, if any. */
    uint64_t frozen;

    unsigned int cache_leaf;    /* The CPUID leaf that lists caches, or 0. */

    /* Each is a sum of events.  0 where the CPU has none, or no more. */
    uint64_t defaults[NR_DEFAULT_EVENTS][XEN_XCMISS_MAX_TERMS];
};

/* What all the CPUs probed so far have in common. */
extern struct xcmiss_pmu xcmiss_pmu;

static inline uint64_t xcmiss_rdpmc(unsigned int index)
{
    uint64_t val;

    /* Joining the halves in C costs a further instruction. */
    asm volatile ( "rdpmc; shl $32, %%rdx; or %%rdx, %%rax"
                   : "=a" (val) : "c" (index) : "rdx" );

    return val;
}

static inline bool counter_is_fixed(unsigned int counter)
{
    return counter >= XEN_XCMISS_FIXED_BASE;
}

static inline unsigned int counter_rdpmc_index(unsigned int counter)
{
    if ( counter_is_fixed(counter) )
        return (1U << 30) | (counter - XEN_XCMISS_FIXED_BASE);

    return counter;
}

static inline uint64_t xcmiss_pmu_free_counters(void)
{
    return xcmiss_pmu.counters & ~xcmiss_pmu.firmware & ~xcmiss_pmu.watchdog;
}

/* pmu.c */
int xcmiss_rdmsr(unsigned int msr, uint64_t *val);

/* Narrows xcmiss_pmu to what this CPU can do too.  One CPU at a time. */
void xcmiss_pmu_probe(void);
void xcmiss_pmu_locate(struct xen_xcmiss_cpu *where);

/* Whether a reader's event is well-formed; says nothing of who has counters. */
bool xcmiss_pmu_event_valid(const struct xen_xcmiss_event *event);

/* Whether a counter is there for the taking.  Notes any new owner. */
bool xcmiss_pmu_is_free(unsigned int counter);

int xcmiss_pmu_start(unsigned int counter, uint64_t select);
void xcmiss_pmu_stop(unsigned int counter);

/* Stops it, unless somebody has changed it: then it is firmware's for good. */
void xcmiss_pmu_release(unsigned int counter, uint64_t select);

/* Whether it is as xcmiss_pmu_start() left it. */
bool xcmiss_pmu_runs(unsigned int counter, uint64_t select);

/* A nested guest can have an overflow stop every counter. */
bool xcmiss_pmu_frozen(void);

int xcmiss_pmu_write(unsigned int counter, uint64_t val);

/* pmu-amd.c, pmu-intel.c: describing leaves counters 0 if there is no PMU. */
void xcmiss_amd_describe(struct xcmiss_pmu *pmu);
void xcmiss_intel_describe(struct xcmiss_pmu *pmu);
unsigned int xcmiss_intel_core_type(void);

/* Fixed counters, driven as if each had an event select. */
uint64_t xcmiss_intel_fixed_event(unsigned int counter);
int xcmiss_intel_get_fixed(unsigned int counter, uint64_t *select);
int xcmiss_intel_set_fixed(unsigned int counter, uint64_t select);

#endif /* __X86_XCMISS_PMU_H__ */

/*
 * Local variables:
 * mode: C
 * c-file-style: "BSD"
 * c-basic-offset: 4
 * tab-width: 4
 * indent-tabs-mode: nil
 * End:
 */
