/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xcmiss charges the CPU's performance counters to vCPUs.  This is all that
 * the rest of Xen sees of it.  Without CONFIG_XCMISS, it compiles to nothing.
 */

#ifndef __XEN_XCMISS_H__
#define __XEN_XCMISS_H__

#include <xen/types.h>

#include <public/xcmiss.h>

struct cpu_user_regs;
struct cpuid_leaf;
struct domain;
struct vcpu;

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

#ifdef CONFIG_XCMISS

/*
 * Written with interrupts off by the CPU that runs the vCPU, and by no other.
 * With four events, a switch touches only the first 64 bytes.
 */
struct xcmiss_vcpu {
    struct xcmiss_id {
        uint32_t serial;
        uint16_t domid;
        uint16_t vcpu;
    } id;                       /* As it goes into a record. */
    uint32_t version;           /* Odd while an update is under way. */
    uint32_t stamp;             /* Session and CPU of the last update. */
    uint64_t cpu_ns;
    uint64_t switches;
    uint64_t counts[XEN_XCMISS_MAX_EVENTS];
    uint64_t migrations;

    /* Kept only with xcmiss=always. */
    int64_t updated;                   /* System time of the last update. */
    struct xcmiss_usage older, newer;  /* The totals at two earlier times. */
} __aligned(64);

struct xcmiss_domain {
    uint32_t serial;
    bool dead;                  /* Its totals are in the log of deaths. */
    bool ever_granted;          /* RDPMC must not fault, even if revoked. */
    uint32_t grant;             /* Number of its grant of RDPMC, or 0. */
    uint32_t grant_session;     /* The session that the grant holds. */
};

/* What every switch reads: one cache line, fixed while any CPU counts. */
struct xcmiss_hook {
    bool active;                /* Some CPU may be counting. */
    bool general;               /* The unrolled path does not apply. */
    uint8_t nr_events;
    uint32_t rdpmc[XEN_XCMISS_MAX_EVENTS];
    uint32_t ring_mask;         /* Of a byte offset. */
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

void xcmiss_domain_init(struct domain *d);
void xcmiss_vcpu_init(struct vcpu *v);

/* The domain must be paused for good. */
void xcmiss_domain_kill(struct domain *d);

/* For the boot CPU, alone and with interrupts off. */
void xcmiss_suspend(void);
void xcmiss_resume(void);

/* Frees this CPU's counters for the next kernel.  Safe in a crash. */
void xcmiss_halt(void);

/* Fails with -ERESTART, leaving op as it was, to be called again. */
int xcmiss_sysctl(struct xen_xcmiss_op *op);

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
static inline void xcmiss_domain_init(struct domain *d) {}
static inline void xcmiss_vcpu_init(struct vcpu *v) {}
static inline void xcmiss_domain_kill(struct domain *d) {}
static inline void xcmiss_suspend(void) {}
static inline void xcmiss_resume(void) {}
static inline void xcmiss_halt(void) {}

static inline bool xcmiss_read(const struct vcpu *v,
                               struct xcmiss_reading *reading)
{
    return false;
}

#endif /* CONFIG_XCMISS */

#ifdef CONFIG_XCMISS_GUEST

/* Whether RDPMC runs natively on this vCPU. */
#define xcmiss_reads_counters(v)    ((v)->xcmiss_reads)

/* Whether this domain's programs may be using RDPMC. */
#define xcmiss_ever_granted(d)      ((d)->xcmiss.ever_granted)

void xcmiss_guest_cpuid(const struct domain *d, unsigned int subleaf,
                        struct cpuid_leaf *res);

/* Current executed RDPMC.  True if it is to do so again, natively. */
bool xcmiss_guest_rdpmc(void);

/* Current, a PV vCPU, took #GP.  True if that has been dealt with. */
bool xcmiss_guest_pv_fault(struct cpu_user_regs *regs);

#else

#define xcmiss_reads_counters(v)    ((void)(v), false)
#define xcmiss_ever_granted(d)      ((void)(d), false)
static inline void xcmiss_guest_cpuid(const struct domain *d,
                                      unsigned int subleaf,
                                      struct cpuid_leaf *res) {}
static inline bool xcmiss_guest_rdpmc(void) { return false; }

static inline bool xcmiss_guest_pv_fault(struct cpu_user_regs *regs)
{
    return false;
}

#endif /* CONFIG_XCMISS_GUEST */

#ifdef CONFIG_XCMISS_SAMPLING
/* Takes a sample if one is due.  True if sampling accounts for this NMI. */
bool xcmiss_nmi(const struct cpu_user_regs *regs);
#else
static inline bool xcmiss_nmi(const struct cpu_user_regs *regs)
{
    return false;
}
#endif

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
