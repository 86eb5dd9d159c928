/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xcmiss charges the CPU's performance counters to vCPUs.  This is all that
 * the rest of Xen sees of it.  Without CONFIG_XCMISS, it compiles to nothing.
 */

#ifndef __XEN_XCMISS_H__
#define __XEN_XCMISS_H__

#include <xen/types.h>

#include <public/xen.h>
#include <public/xcmiss.h>

struct cpu_user_regs;
struct cpuid_leaf;
struct domain;
struct sched_unit;
struct vcpu;
struct xen_sysctl;

/* Events and CPU time, over some stretch of a vCPU's life. */
struct xcmiss_usage {
    uint64_t cpu_ns;
    uint64_t cycles;
    uint64_t instructions;
    uint64_t llc_references;
    uint64_t llc_misses;
};

/* What a scheduler can know about a vCPU. */
struct xcmiss_reading {
    struct xcmiss_usage total;  /* Since the vCPU was created. */
    struct xcmiss_usage recent; /* At least its last XCMISS_RECENT_NS of CPU. */
    uint64_t misses_per_ms;     /* Of recent CPU time. */
    uint64_t age_ns;            /* Since the last slice that these include. */
};

#define XCMISS_RECENT_NS 30000000

/* In xenoprof.c, where Xen still has that. */
bool xenoprof_has_counters(void);

#ifdef CONFIG_XCMISS

/*
 * Written with interrupts off by the CPU that runs the vCPU, except where
 * noted.  With four slots, a switch touches only the first two cache lines.
 */
struct xcmiss_vcpu {
    struct xcmiss_histogram *histogram; /* NULL for idle. */
    uint64_t changed_rows;      /* Bitmap.  Readers clear it. */
    uint64_t waited;            /* Its time runnable, up to its last slice. */
    uint64_t wait_sum[XEN_XCMISS_WAIT_KINDS];
    uint64_t wait_max[XEN_XCMISS_WAIT_KINDS];
    uint8_t wait_kind;          /* Of the next wait to be counted. */
    uint16_t tag;               /* Set by its scheduler. */

    struct xcmiss_id {
        uint32_t serial;
        uint16_t vcpu;
        uint16_t no_cpu;
    } id;                       /* As it goes into most records. */
    uint32_t version;           /* Odd while an update is under way. */
    uint32_t stamp;             /* Session and CPU of the last update. */
    uint64_t cpu_ns;
    uint64_t switches;
    uint64_t counts[XEN_XCMISS_MAX_SLOTS];
    uint64_t migrations[XEN_XCMISS_DISTANCES];

    /* Kept only with xcmiss=always. */
    int64_t updated;                   /* System time of the last update. */
    struct xcmiss_usage older, newer;  /* The totals at two earlier times. */

    /* What waited and wait_kind start from.  Written when a session begins. */
    struct xcmiss_start {
        uint64_t waited;
        uint32_t session;
        uint8_t wait_kind;
    } start;

    /* Written by its scheduler, whether Xen counts or not. */
    struct xcmiss_cap {
        uint32_t version;       /* Odd while an update is under way. */
        int64_t since;          /* When parked, or 0; negative: see waits.c. */
        uint64_t held_ns;
        uint64_t runnable_ns;   /* The part that its runstate calls runnable. */
    } cap;
} __aligned(64);

/* Changes under xcmiss_lock. */
struct xcmiss_domain {
    uint32_t serial;
    bool dead;                  /* Its totals are in the log of deaths. */
    bool had_access;            /* RDPMC must not fault, even if revoked. */
    struct xcmiss_access *access;
};

/* What every switch reads: one cache line, which seldom changes. */
struct xcmiss_hook {
    bool active;                /* Some CPU may be counting. */
    bool general;               /* The shortest path does not apply. */
    uint8_t nr_slots;           /* One more than the highest in use. */
    uint32_t ring_mask;         /* Of a byte offset. */
    uint32_t rdpmc[XEN_XCMISS_MAX_SLOTS];
    uint64_t counter_mask;
    struct xcmiss_cpu *cpus;    /* nr_cpu_ids of them. */
} __aligned(64);

extern struct xcmiss_hook xcmiss_hook;

static inline bool xcmiss_active(void)
{
    return unlikely(xcmiss_hook.active);
}

/* Interrupts must be off, from before this call until current is next. */
void xcmiss_switch(struct vcpu *prev, struct vcpu *next, unsigned int cpu);

/* Whether a vCPU has yielded since the scheduler last chose it. */
#define xcmiss_note_yield(v, yes)   ((v)->xcmiss_yielded = (yes))

/* Why the scheduler chose a unit: XEN_XCMISS_PICK_*. */
#define xcmiss_note_pick(unit, why) ((unit)->xcmiss_pick = (why))

/* The same for credit2, from what was true at its decision. */
void xcmiss_note_credit2_pick(struct sched_unit *unit, bool tickled, bool reset,
                              bool less_credit);

/*
 * In place of that, credit names the place of each unit's priority, or NULL.
 * Its decisions then cost nothing while Xen does not count.
 */
#define xcmiss_note_priority(unit, pri) ((unit)->xcmiss_priority = (pri))

/* A cap starts or stops holding a unit back.  One call at a time for each. */
void xcmiss_note_capped(const struct sched_unit *unit, bool capped);

int xcmiss_vcpu_init(struct vcpu *v);
void xcmiss_vcpu_destroy(struct vcpu *v);

/* The domain must be paused for good. */
void xcmiss_domain_kill(struct domain *d);

/* Makes RDPMC exit, and handles the exits. */
void xcmiss_hvm_vcpu_init(struct vcpu *v);
void xcmiss_vmx_rdpmc(struct cpu_user_regs *regs);
void xcmiss_svm_rdpmc(struct cpu_user_regs *regs);

/* For the boot CPU, alone and with interrupts off. */
void xcmiss_suspend(void);
void xcmiss_resume(void);

/* Frees this CPU's counters for the next kernel.  Safe in a crash. */
void xcmiss_halt(void);

long xcmiss_sysctl(struct xen_sysctl *sysctl,
                   XEN_GUEST_HANDLE_PARAM(void) u_sysctl);

/*
 * For schedulers: attaches a value to the slice of the unit just picked, be it
 * the running one again.  The last value stands.  A slice with none has 0.
 */
void xcmiss_tag(const struct sched_unit *unit, uint16_t value);

/*
 * For schedulers: reads a vCPU's usage up to its last switch.  Takes no lock,
 * and may be called anywhere but in NMI or #MC context.
 *
 * Returns false if the vCPU has not run yet, or unless Xen is counting all
 * four events because of xcmiss=always.  A session that dom0 starts does not
 * count, so that watching a scheduler never changes what it does.
 */
bool xcmiss_read(const struct vcpu *v, struct xcmiss_reading *reading);

#else /* !CONFIG_XCMISS */

static inline bool xcmiss_active(void) { return false; }
static inline void xcmiss_switch(struct vcpu *prev, struct vcpu *next,
                                 unsigned int cpu) {}
#define xcmiss_note_yield(v, yes)   ((void)(v), (void)(yes))
#define xcmiss_note_pick(unit, why) ((void)(unit), (void)(why))
static inline void xcmiss_note_credit2_pick(struct sched_unit *unit,
                                            bool tickled, bool reset,
                                            bool less_credit) {}
#define xcmiss_note_priority(unit, pri) ((void)(unit), (void)(pri))
static inline void xcmiss_note_capped(const struct sched_unit *unit,
                                      bool capped) {}
static inline int xcmiss_vcpu_init(struct vcpu *v) { return 0; }
static inline void xcmiss_vcpu_destroy(struct vcpu *v) {}
static inline void xcmiss_domain_kill(struct domain *d) {}
static inline void xcmiss_hvm_vcpu_init(struct vcpu *v) {}
static inline void xcmiss_suspend(void) {}
static inline void xcmiss_resume(void) {}
static inline void xcmiss_halt(void) {}
static inline void xcmiss_tag(const struct sched_unit *unit, uint16_t value) {}

static inline bool xcmiss_read(const struct vcpu *v,
                               struct xcmiss_reading *reading)
{
    return false;
}

#endif /* CONFIG_XCMISS */

#ifdef CONFIG_XCMISS_GUEST

/* Whether RDPMC runs natively on this vCPU. */
#define xcmiss_reads_counters(v)    ((v)->xcmiss_reads)

/* Kept ready, so that a switch needs no test. */
#define xcmiss_pv_cr4(v)            ((v)->xcmiss_cr4)

/* Whether this domain's programs may be using RDPMC. */
#define xcmiss_had_access(d)        ((d)->xcmiss.had_access)

/* For a domain that has had access.  True if the leaf is that of xcmiss. */
bool xcmiss_guest_cpuid(const struct domain *d, unsigned int leaf,
                        unsigned int subleaf, struct cpuid_leaf *res);

/* Current executed RDPMC.  True if it is to do so again, natively. */
bool xcmiss_guest_rdpmc(void);

/* Current, a PV vCPU, took #GP.  True if that has been dealt with. */
bool xcmiss_guest_pv_fault(struct cpu_user_regs *regs);

#else

#define xcmiss_reads_counters(v)    ((void)(v), false)
#define xcmiss_had_access(d)        ((void)(d), false)
#define xcmiss_pv_cr4(v)            ((void)(v), 0)
static inline bool xcmiss_guest_rdpmc(void) { return false; }

static inline bool xcmiss_guest_cpuid(const struct domain *d, unsigned int leaf,
                                      unsigned int subleaf,
                                      struct cpuid_leaf *res)
{
    return false;
}

static inline bool xcmiss_guest_pv_fault(struct cpu_user_regs *regs)
{
    return false;
}

#endif /* CONFIG_XCMISS_GUEST */

#ifdef CONFIG_XCMISS_SAMPLING

/* Takes a sample if one is due.  True if the NMI needs no further look. */
bool xcmiss_nmi(const struct cpu_user_regs *regs);

/* For an NMI that nothing else explains: does sampling account for it? */
bool xcmiss_nmi_expected(void);

/* Makes every CPU rest from sampling for a second.  Hold the CPU maps. */
void xcmiss_pause_sampling(void);

#else

static inline bool xcmiss_nmi(const struct cpu_user_regs *regs)
{
    return false;
}

static inline bool xcmiss_nmi_expected(void) { return false; }
static inline void xcmiss_pause_sampling(void) {}

#endif /* CONFIG_XCMISS_SAMPLING */

#endif /* __XEN_XCMISS_H__ */

/*
 * Local variables:
 * mode: C
 * c-file-style: "BSD"
 * c-basic-offset: 4
 * tab-width: 4
 * indent-tabs-mode: nil
 * End:
 */
