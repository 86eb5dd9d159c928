/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xcmiss: internal interfaces.
 *
 * Counters run free.  At each switch, a CPU reads them and charges the
 * differences to the vCPU that leaves.  A session is the time for which one set
 * of events is counted; readers in dom0 share it.
 *
 * Locking:
 *  - xcmiss_lock covers the session and the log of deaths.  It nests inside
 *    the sysctl and domctl locks and is held while waiting for IPIs, so it is
 *    never taken with interrupts off, nor held while pausing a vCPU.
 *  - What a CPU needs in order to count changes only under get_cpu_maps() as
 *    well.  Hotplug notifiers may therefore read the session without the lock.
 *  - A CPU's own state, and the totals of the vCPU that it runs, are written
 *    by that CPU alone, with interrupts off.
 */

#ifndef __X86_XCMISS_PRIVATE_H__
#define __X86_XCMISS_PRIVATE_H__

#include <xen/cache.h>
#include <xen/errno.h>
#include <xen/guest_access.h>
#include <xen/sched.h>
#include <xen/spinlock.h>
#include <xen/xcmiss.h>

#include "pmu.h"

/*
 * A stamp names a session and a CPU, so that one comparison tells a switch
 * that neither has changed.  Session numbers skip the values that would make
 * the stamp of a new vCPU, 0, or STAMP_STOPPED.  Totals left from 2^16 sessions
 * ago pass for current, which does no harm to differences between readings.
 */
#define STAMP(session, cpu)     (((uint32_t)(session) << 16) | (cpu))
#define STAMP_CPU(stamp)        ((stamp) & 0xffff)
#define STAMP_IS_OF(stamp, id)  (((stamp) >> 16) == ((id) & 0xffff))
#define STAMP_STOPPED           (~0U)

/* Not per-CPU data, since that goes away with its CPU and a ring does not. */
struct xcmiss_cpu {
    /* With four events, a switch touches only the first 64 bytes. */
    uint32_t stamp;
    uint8_t pick;               /* Of the slice under way. */
    s_time_t time;              /* Up to which it has been charged. */
    uint64_t seq;               /* Of the next record. */
    void *ring;                 /* NULL unless records are wanted. */
    uint64_t last[XEN_XCMISS_MAX_EVENTS]; /* Right in the counters' width. */

    bool seen;                  /* It has been online. */
    struct xen_xcmiss_cpu where;
    void *ring_pages;           /* Never freed: dom0 may have them mapped. */
    unsigned int ring_stride;   /* Of the records that are in them. */

    /* Takes the records that nobody wants, which saves the switch a branch. */
    struct xen_xcmiss_record scratch __aligned(64);
} __cacheline_aligned;

struct xcmiss_session {
    uint32_t id;                /* 0 before the first. */
    bool running;
    bool tracing;
    bool from_boot;             /* Started by xcmiss=always. */
    int error;                  /* Set by a CPU that cannot count. */
    unsigned int readers;       /* Too high once one has been killed. */
    unsigned int holds;         /* Users that need no lease. */
    s_time_t expiry;            /* Of the readers' lease. */
    s_time_t flushed;
    unsigned int nr_events;
    struct xen_xcmiss_event events[XEN_XCMISS_MAX_EVENTS];
};

extern spinlock_t xcmiss_lock;
extern struct xcmiss_session xcmiss_session;

static inline struct xcmiss_cpu *xcmiss_cpu(unsigned int cpu)
{
    return &xcmiss_hook.cpus[cpu];
}

/* Records are whole cache lines. */
static inline unsigned int xcmiss_record_size(unsigned int nr_events)
{
    return nr_events <= 4 ? 64 : 128;
}

#define xcmiss_buffer(op) guest_handle_from_ptr(_p((op)->buffer), void)

/* Appends one entry to a request's buffer, counting it in op->nr. */
#define xcmiss_put(op, entry)                                                 \
    (copy_to_guest_offset(xcmiss_buffer(op), (op)->nr++, entry, 1)            \
     ? -EFAULT : 0)

/* Repeats the statement after it until that has seen totals at rest. */
#define until_totals_read(totals, seen)                                       \
    for ( (seen) = 1;                                                         \
          ((seen) & 1) &&                                                     \
          ({ (seen) = read_atomic(&(totals)->version); smp_rmb(); true; });   \
          ({ smp_rmb();                                                       \
             (seen) |= (seen) != read_atomic(&(totals)->version); }) )

/* accessor.c: keeps the recent usage, inside an update of the totals. */
void xcmiss_track_recent(struct xcmiss_vcpu *totals, s_time_t now);

/* guest.c */
#ifdef CONFIG_XCMISS_GUEST
/* Takes xcmiss_lock itself. */
int xcmiss_guest_op(const struct xen_xcmiss_op *op);
void xcmiss_guest_drop_grant(struct domain *d);
void xcmiss_guest_spoil_grants(void);

/* Makes this CPU's counters show the totals of v, which is about to run. */
void xcmiss_guest_load(struct xcmiss_cpu *c, const struct vcpu *v);
#else
static inline int xcmiss_guest_op(const struct xen_xcmiss_op *op)
{
    return -EOPNOTSUPP;
}
static inline void xcmiss_guest_drop_grant(struct domain *d) {}
static inline void xcmiss_guest_spoil_grants(void) {}
static inline void xcmiss_guest_load(struct xcmiss_cpu *c,
                                     const struct vcpu *v) {}
#endif

/* ring.c */
extern unsigned int xcmiss_ring_size;
void xcmiss_ring_init(void);
int xcmiss_ring_prepare(unsigned int cpu, unsigned int nr_events);

/* sampler.c */
#ifdef CONFIG_XCMISS_SAMPLING
/* The caller holds xcmiss_lock, and to end sampling the CPU maps as well. */
int xcmiss_sampler_op(struct xen_xcmiss_op *op, unsigned int max);
void xcmiss_sampler_review(void);
void xcmiss_sampler_end(void);

/* For hotplug and sleep.  The last two act on this CPU, with interrupts off. */
void xcmiss_sampler_cpu_prepare(unsigned int cpu);
void xcmiss_sampler_cpu_start(void);
void xcmiss_sampler_cpu_stop(void);
#else
static inline int xcmiss_sampler_op(struct xen_xcmiss_op *op, unsigned int max)
{
    return -EOPNOTSUPP;
}
static inline void xcmiss_sampler_review(void) {}
static inline void xcmiss_sampler_end(void) {}
static inline void xcmiss_sampler_cpu_prepare(unsigned int cpu) {}
static inline void xcmiss_sampler_cpu_start(void) {}
static inline void xcmiss_sampler_cpu_stop(void) {}
#endif

/* session.c: the caller holds xcmiss_lock. */
void xcmiss_session_init(void);
int xcmiss_session_check(uint32_t id);
int xcmiss_session_join(struct xen_xcmiss_event *events, unsigned int nr,
                        bool trace);
void xcmiss_session_renew(void);
void xcmiss_session_leave(void);
int xcmiss_session_flush(void);

/* Stops the session, now or soon, if nobody needs it any more. */
void xcmiss_session_review(void);

/* setup.c */
extern bool xcmiss_always;

/* switch.c: for this CPU, with interrupts off.  Each takes an s_time_t *. */
void cf_check xcmiss_cpu_start(void *now);
void cf_check xcmiss_cpu_flush(void *now);
void cf_check xcmiss_cpu_stop(void *now);

/* totals.c: the caller holds xcmiss_lock.  Up to max entries go to op. */
int xcmiss_totals_init(void);
uint64_t xcmiss_nr_deaths(void);
int xcmiss_get_totals(struct xen_xcmiss_op *op, unsigned int max);
int xcmiss_get_deaths(struct xen_xcmiss_op *op, unsigned int max);

#endif /* __X86_XCMISS_PRIVATE_H__ */

/*
 * Local variables:
 * mode: C
 * c-file-style: "BSD"
 * c-basic-offset: 4
 * tab-width: 4
 * indent-tabs-mode: nil
 * End:
 */
