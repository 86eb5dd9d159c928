/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xcmiss: internal interfaces.
 *
 * Counters run free.  At each switch, a CPU reads them and charges the
 * differences to the vCPU that leaves.  Each running counter has a slot, which
 * its users share: readers in dom0, domains with counter access, and
 * xcmiss=always.  A session lasts for as long as any slot is in use.
 *
 * Locking:
 *  - xcmiss_lock covers the session, its users and the log of deaths.  It nests
 *    inside the sysctl and domctl locks and is held while waiting for IPIs, so
 *    it is never taken with interrupts off, nor held while pausing a vCPU.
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

#include <public/xcmiss-ctl.h>

#include "pmu.h"

/* Linux's numbers, which Xen's errno.h lacks. */
#define EPROTO                  71
#define ESTALE                  116

/* Bounds the time for which one request holds the sysctl lock. */
#define XCMISS_MAX_ENTRIES      256U

#define SLOT_BIT(slot)          (1U << (slot))

#define for_each_slot(slot, map)                                \
    for ( (slot) = 0; (slot) < XEN_XCMISS_MAX_SLOTS; (slot)++ ) \
        if ( (map) & SLOT_BIT(slot) )

/*
 * A stamp names a session and a CPU, so that one comparison tells a switch that
 * neither has changed, and that no flush has cut the slice.  Session numbers
 * skip the values that would make the stamp of a new vCPU, 0, or STAMP_STOPPED.
 * Totals left from 2^16 sessions ago pass for current, which does no harm to
 * differences between readings.
 */
#define STAMP(session, cpu)     (((uint32_t)(session) << 16) | (cpu))
#define STAMP_CPU(stamp)        ((stamp) & 0x7fff)
#define STAMP_CUT               0x8000U
#define STAMP_IS_OF(stamp, id)  (((stamp) >> 16) == ((id) & 0xffff))
#define STAMP_STOPPED           (~0U)

/* The two parts of a CPU's ring. */
enum { RING_RECORDS, RING_EXTENSION, NR_RING_PARTS };

/* Not per-CPU data, since that goes away with its CPU and a ring does not. */
struct xcmiss_cpu {
    /* With four slots, a switch touches only the first 64 bytes. */
    uint32_t stamp;
    uint8_t pick;               /* Of the slice under way, as in a record. */
    s_time_t time;              /* Up to which it has been charged. */
    uint64_t seq;               /* Of the next record. */
    void *ring;                 /* NULL unless records are wanted. */
    uint64_t last[XEN_XCMISS_MAX_SLOTS]; /* Right in the counters' width. */
    void *extension;            /* NULL unless that is wanted too. */

    unsigned int slots;         /* Bitmap of those that it has started. */
    s_time_t flushed;
    uint64_t ring_seq;          /* Where the ring goes on, while it is NULL. */
    bool seen;                  /* It has been online. */
    struct xen_xcmiss_cpu where;

    /* Never freed: dom0 may have them mapped. */
    struct xcmiss_ring_part {
        void *pages;
        bool shared;
    } parts[NR_RING_PARTS];

    /* These take what nobody wants, which saves the switch some branches. */
    struct xen_xcmiss_record scratch __aligned(64);
    struct xen_xcmiss_extension scratch_extension;
} __cacheline_aligned;

struct xcmiss_histogram {
    uint32_t counts[XEN_XCMISS_WAIT_BUCKETS][XEN_XCMISS_WAIT_KINDS];

    /* For each reader, the rows that it has yet to get.  Under xcmiss_lock. */
    uint64_t unread_rows[XEN_XCMISS_MAX_READERS];
};

struct xcmiss_session {
    uint32_t id;                /* 0 before the first. */
    bool running;
    int error;                  /* Set by a CPU that cannot count. */
    int start_error;            /* Set by one that cannot start a new slot. */
    s_time_t flushed;

    /* What the CPUs do. */
    unsigned int slots;
    unsigned int ring_parts;    /* How many of them to fill. */
    struct xen_xcmiss_event events[XEN_XCMISS_MAX_SLOTS];

    unsigned int users[XEN_XCMISS_MAX_SLOTS];

    /* With xcmiss=always: its slots, and those that make each default event. */
    unsigned int always_slots;
    unsigned int default_slots[NR_DEFAULT_EVENTS];
};

struct xcmiss_reader {
    uint32_t id;                /* 0 for a free entry. */
    unsigned int index;
    unsigned int slots;
    unsigned int ring_parts;
    s_time_t expiry;
    struct xen_xcmiss_owner owner;
};

extern spinlock_t xcmiss_lock;
extern struct xcmiss_session xcmiss_session;

#define ASSERT_XCMISS_LOCKED() ASSERT(spin_is_locked(&xcmiss_lock))

static inline struct xcmiss_cpu *xcmiss_cpu(unsigned int cpu)
{
    return &xcmiss_hook.cpus[cpu];
}

/* A writer makes a version odd for as long as it updates what that covers. */
static always_inline void xcmiss_write_begin(uint32_t *version)
{
    add_sized(version, 1);
    smp_wmb();
}

static always_inline void xcmiss_write_end(uint32_t *version)
{
    smp_wmb();
    add_sized(version, 1);
}

static inline uint32_t xcmiss_read_begin(const uint32_t *version)
{
    uint32_t seen = read_atomic(version);

    smp_rmb();

    return seen;
}

static inline bool xcmiss_read_retry(const uint32_t *version, uint32_t seen)
{
    smp_rmb();

    return (seen & 1) || seen != read_atomic(version);
}

/* accessor.c: moves the recent usage on, for the vCPU that this CPU charges. */
void xcmiss_keep_recent(struct xcmiss_vcpu *totals);

/* deaths.c */
void xcmiss_deaths_follow(const struct xcmiss_reader *reader);
void xcmiss_deaths_unfollow(const struct xcmiss_reader *reader);
int xcmiss_get_deaths(struct xen_xcmiss_get_deaths *op);

/* guest.c */
#ifdef CONFIG_XCMISS_GUEST
/* These two take xcmiss_lock themselves. */
int xcmiss_allow_access(const struct xen_xcmiss_allow_access *op);
int xcmiss_revoke_access(const struct xen_xcmiss_revoke_access *op);

int xcmiss_get_access(struct xen_xcmiss_get_access *op);
bool xcmiss_access_held(void);
void xcmiss_access_drop(struct domain *d);
void xcmiss_access_spoil(void);

/* Makes this CPU's counters show the totals of v, which is about to run. */
void xcmiss_guest_load(struct xcmiss_cpu *c, const struct vcpu *v);
#else
#define xcmiss_allow_access(op)     (-EOPNOTSUPP)
#define xcmiss_revoke_access(op)    (-EOPNOTSUPP)
#define xcmiss_get_access(op)       (-EOPNOTSUPP)
static inline bool xcmiss_access_held(void) { return false; }
static inline void xcmiss_access_drop(struct domain *d) {}
static inline void xcmiss_access_spoil(void) {}
static inline void xcmiss_guest_load(struct xcmiss_cpu *c,
                                     const struct vcpu *v) {}
#endif

/* hvm.c: whether new vCPUs get the intercept.  Settled before dom0 is built. */
extern bool xcmiss_hide_counters;

/* v is current, or not running. */
void xcmiss_hvm_intercept_rdpmc(struct vcpu *v, bool enable);

/* For an NMI taken in Xen: did it arrive while current ran, and where? */
bool xcmiss_hvm_nmi_guest_ip(const struct cpu_user_regs *regs,
                             unsigned long *ip);

/* readers.c */
int xcmiss_join(struct xen_xcmiss_join *op);
int xcmiss_leave(const struct xen_xcmiss_leave *op);
int xcmiss_get_readers(struct xen_xcmiss_get_readers *op);

/* Renews the reader's lease too. */
int xcmiss_reader_find(uint32_t id, struct xcmiss_reader **reader);

unsigned int xcmiss_readers_ring_parts(void);
void xcmiss_readers_expire(void);
void xcmiss_readers_fail(void);

/* For the boot CPU alone, after a sleep. */
void xcmiss_readers_resume(void);

/* ring.c */
extern unsigned int xcmiss_ring_size;

/* Whether Xen's free memory can spare this much for good. */
bool xcmiss_can_spare(uint64_t bytes);

/* Gives every online CPU that many parts, or none.  May return -ERESTART. */
int xcmiss_rings_prepare(unsigned int nr_parts);
int xcmiss_ring_prepare_cpu(unsigned int cpu, unsigned int nr_parts);

/* sampler.c */
#ifdef CONFIG_XCMISS_SAMPLING
int xcmiss_start_sampling(const struct xen_xcmiss_start_sampling *op);
int xcmiss_stop_sampling(struct xen_xcmiss_stop_sampling *op);
int xcmiss_get_samples(struct xen_xcmiss_get_samples *op);

/* The counter as a bitmap, and the reader's id; 0 while nobody samples. */
uint64_t xcmiss_sampler_counter(void);
uint32_t xcmiss_sampler_reader(void);

/* Whether sampling has failed, or lost its reader. */
bool xcmiss_sampler_is_over(void);
void xcmiss_sampler_disown(uint32_t reader);

/* The caller holds the CPU maps. */
void xcmiss_sampler_end(void);

/* For hotplug and sleep.  The last two act on this CPU. */
void xcmiss_sampler_cpu_prepare(unsigned int cpu);
void xcmiss_sampler_cpu_start(void);
void xcmiss_sampler_cpu_stop(void);
#else
#define xcmiss_start_sampling(op)   (-EOPNOTSUPP)
#define xcmiss_stop_sampling(op)    (-EOPNOTSUPP)
#define xcmiss_get_samples(op)      (-EOPNOTSUPP)
static inline uint64_t xcmiss_sampler_counter(void) { return 0; }
static inline uint32_t xcmiss_sampler_reader(void) { return 0; }
static inline bool xcmiss_sampler_is_over(void) { return false; }
static inline void xcmiss_sampler_disown(uint32_t reader) {}
static inline void xcmiss_sampler_end(void) {}
static inline void xcmiss_sampler_cpu_prepare(unsigned int cpu) {}
static inline void xcmiss_sampler_cpu_start(void) {}
static inline void xcmiss_sampler_cpu_stop(void) {}
#endif

/* session.c */
void xcmiss_session_init(void);

/* Bitmap of the counters that nobody has. */
uint64_t xcmiss_session_free_counters(void);

/* Finds or starts a slot for each event, and becomes a user of them all. */
int xcmiss_session_add(struct xen_xcmiss_event *events, unsigned int nr,
                       bool trace, unsigned int *slots,
                       unsigned int *ring_parts);
void xcmiss_session_get(unsigned int slots);
void xcmiss_session_put(unsigned int slots);

/* Stops, now or soon, whatever has failed or has no user any more. */
void xcmiss_session_review(void);

int xcmiss_session_flush(void);

/* setup.c */
extern bool xcmiss_always;

/* switch.c: for this CPU, with interrupts off. */
void xcmiss_cpu_flush(void);

/* Flushes, and then does as the session says.  May leave new slots stopped. */
int xcmiss_cpu_update(void);

/* totals.c: the rows are good until the next read. */
void xcmiss_read_totals(struct vcpu *v, struct xen_xcmiss_totals *out,
                        const struct xcmiss_reader *reader,
                        const struct xen_xcmiss_wait_row **rows);
bool xcmiss_vcpus_valid(const struct xen_xcmiss_vcpus *vcpus);
bool xcmiss_vcpus_full(const struct xen_xcmiss_vcpus *vcpus);
int xcmiss_vcpus_put(struct xen_xcmiss_vcpus *vcpus,
                     const struct xen_xcmiss_totals *totals,
                     const struct xen_xcmiss_wait_row *rows);
int xcmiss_get_totals(struct xen_xcmiss_get_totals *op);
int xcmiss_get_serial(struct xen_xcmiss_get_serial *op);

/* waits.c */
void xcmiss_waits_start(void);

/* Credit2 has picked a unit, which may have been queued since a cap let go. */
void xcmiss_waits_picked(const struct sched_unit *unit);

/* Within a read of the totals.  With no reader, takes every row in use. */
unsigned int xcmiss_waits_read_rows(struct vcpu *v,
                                    const struct xcmiss_reader *reader,
                                    struct xen_xcmiss_wait_row *rows);

/* Fills in wait_ns, capped_ns and the wait in progress. */
void xcmiss_waits_read_times(struct vcpu *v, struct xen_xcmiss_totals *out);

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
