/* SPDX-License-Identifier: MIT */
/*
 * xcmiss: performance counter totals per vCPU, and a trace of vCPU switches.
 *
 * This header stands alone, so that tools can use it next to the headers of
 * an unpatched Xen.  Padding must be zero on input, and is zero on output.
 */

#ifndef __XEN_PUBLIC_XCMISS_H__
#define __XEN_PUBLIC_XCMISS_H__

/* Far from the numbers that Xen hands out in order. */
#define XEN_SYSCTL_xcmiss_op    0x7863

#define XEN_XCMISS_MAGIC        0x78636d73U
#define XEN_XCMISS_ABI_VERSION  1

#define XEN_XCMISS_MAX_EVENTS   8

/* Counting stops once no reader has joined or renewed for this long. */
#define XEN_XCMISS_LEASE_MS     10000

/* Counters are numbered like the bits of Intel's global control register. */
#define XEN_XCMISS_FIXED_BASE   32

/* On a CPU with one kind of core, every core is a main one. */
#define XEN_XCMISS_CORE_MAIN    0
#define XEN_XCMISS_CORE_ATOM    1
#define XEN_XCMISS_CORE_TYPES   2

/* Privilege filters in an event select.  At least one must be set. */
#define XEN_XCMISS_SELECT_USR   (1U << 16)
#define XEN_XCMISS_SELECT_OS    (1U << 17)

struct xen_xcmiss_event {
    /*
     * Event select for each type of core, without the enable and interrupt
     * bits; 0 for a type that the CPU lacks.  A fixed counter takes the
     * architectural encoding of the event that it counts.
     */
    uint64_t select[XEN_XCMISS_CORE_TYPES];
    uint32_t counter;       /* Where to count it, if this starts a session. */
    uint32_t slot;          /* OUT: its index in totals and records. */
};

struct xen_xcmiss_info {
#define XEN_XCMISS_STATUS_OK            0
#define XEN_XCMISS_STATUS_OFF           1 /* Booted with xcmiss=off. */
#define XEN_XCMISS_STATUS_NO_PMU        2 /* CPUID offers no usable one. */
#define XEN_XCMISS_STATUS_MSR_FAULT     3 /* Its registers fault. */
#define XEN_XCMISS_STATUS_NOT_COUNTING  4 /* It drops writes or stands still. */
#define XEN_XCMISS_STATUS_VPMU          5 /* Booted with vpmu. */
#define XEN_XCMISS_STATUS_NO_COUNTERS   6 /* Others own every counter. */
    uint32_t status;

#define XEN_XCMISS_INFO_ALWAYS    (1U << 0) /* Booted with xcmiss=always. */
#define XEN_XCMISS_INFO_HYBRID    (1U << 1) /* More than one type of core. */
#define XEN_XCMISS_INFO_WATCHDOG  (1U << 2) /* The NMI watchdog is on. */
#define XEN_XCMISS_INFO_COUNTING  (1U << 3) /* The session is running. */
#define XEN_XCMISS_INFO_GRANTS    (1U << 4) /* Built with guest access. */
#define XEN_XCMISS_INFO_SAMPLING  (1U << 5) /* Built with sampling. */
#define XEN_XCMISS_INFO_HELD      (1U << 6) /* The session needs no lease. */
    uint32_t flags;

    /* The host's own CPU, whatever CPUID tells dom0. */
#define XEN_XCMISS_VENDOR_OTHER   0
#define XEN_XCMISS_VENDOR_INTEL   1
#define XEN_XCMISS_VENDOR_AMD     2
    uint32_t vendor, family, model, stepping;
    char brand[48];         /* Not always terminated. */

    uint32_t pmu_version;   /* Intel: from CPUID.  AMD: 2 with PerfMonV2. */
    uint32_t counter_bits;
    uint32_t missing_events; /* Intel: architectural events that it lacks. */
    uint32_t nr_cpus;       /* One more than the highest possible CPU. */

    /* Bitmaps of counters. */
    uint64_t counters;      /* Present on every CPU. */
    uint64_t firmware;      /* Found in use, or used by microcode. */
    uint64_t watchdog;      /* Taken by the NMI watchdog. */
    uint64_t select_mask;   /* The bits that an event select may have set. */

    /* The running session, or else the last one. */
    uint32_t session;
    uint32_t lease_left_ms;
    uint32_t nr_events;
    uint32_t record_size;   /* From one record to the next, in bytes. */
    uint64_t ring_size;     /* Of each CPU's ring, in bytes: a power of 2. */
    uint64_t deaths;        /* The next position in the log of deaths. */
    struct xen_xcmiss_event events[XEN_XCMISS_MAX_EVENTS];
};

struct xen_xcmiss_cpu {
    uint32_t cpu;
    uint8_t online;
    uint8_t core_type;
    uint16_t pad;
    uint32_t llc_id;        /* Equal for CPUs that share a last-level cache. */
    uint32_t llc_kib;       /* 0 if unknown. */
    uint64_t ring_mfn;      /* First of its contiguous frames; 0 if none. */
    uint64_t next_seq;      /* Of the next record that it will write. */
};

/* What one vCPU has been charged since the session began. */
struct xen_xcmiss_totals {
    uint32_t serial;        /* Of its domain: never reused.  0 for idle. */
    uint16_t domid;         /* DOMID_IDLE for idle. */
    uint16_t vcpu;          /* For idle, the CPU. */
    uint32_t version;       /* Of the last record included; it wraps. */
#define XEN_XCMISS_TOTALS_GRANTED (1U << 0) /* Its domain may use RDPMC. */
    uint32_t flags;
    uint8_t uuid[16];
    uint64_t cpu_ns;
    uint64_t wait_ns;       /* Runnable but not running, since its creation. */
    uint64_t switches;      /* Slices that ended. */
    uint64_t migrations;    /* Slices that began on a different CPU. */
    uint64_t counts[XEN_XCMISS_MAX_EVENTS];
};

/*
 * A stretch of one vCPU on one CPU, from the time of the CPU's record before.
 *
 * Record number seq lies at byte (seq * record_size) % ring_size of its CPU's
 * ring, which DOMID_XEN owns.  Numbers start above 0 and only ever grow.  Xen
 * clears seq, writes the rest and then sets seq, so a copy is good if seq had
 * the expected value both before and after it.  A lower value means "not yet";
 * a higher one, that the reader has been overtaken.
 */
struct xen_xcmiss_record {
    uint64_t seq;
    uint64_t time;          /* Xen's system time at its end, in ns. */
    uint32_t serial;        /* These three as in xen_xcmiss_totals. */
    uint16_t domid;
    uint16_t vcpu;
    uint32_t version;       /* Of the vCPU's totals, with this record added. */

#define XEN_XCMISS_END_PREEMPTED  0
#define XEN_XCMISS_END_YIELDED    1
#define XEN_XCMISS_END_BLOCKED    2
#define XEN_XCMISS_END_PAUSED     3 /* Or taken off, to be moved. */
#define XEN_XCMISS_END_RUNNING    4 /* A flush: the slice goes on. */
#define XEN_XCMISS_END_START      5 /* No slice: the next one begins now. */
    uint8_t end;

    /* Why the slice began.  Repeated in each record of the slice. */
#define XEN_XCMISS_PICK_UNKNOWN   0
#define XEN_XCMISS_PICK_BOOST     1
#define XEN_XCMISS_PICK_UNDER     2
#define XEN_XCMISS_PICK_OVER      3
#define XEN_XCMISS_PICK_PRIORITY  3 /* Mask for the above. */
#define XEN_XCMISS_PICK_STOLEN    4 /* By load balancing. */
    uint8_t pick;

    /* The CPU that the vCPU migrated from, in the slice's first record only. */
#define XEN_XCMISS_NO_CPU         0xffff
    uint16_t from_cpu;

    uint64_t deltas[XEN_XCMISS_MAX_EVENTS]; /* Only nr_events are there. */
};

/* Fills in one xen_xcmiss_info.  Works in any status. */
#define XEN_XCMISS_get_info     0

/* Fills in xen_xcmiss_cpu for the CPUs that have ever been online. */
#define XEN_XCMISS_get_cpus     1

/*
 * Starts a session with the nr xen_xcmiss_event in the buffer, or joins one
 * that counts them all.  Sets session, and each event's slot.
 *   EBUSY   The session counts other events, or Xenoprof has the counters.
 *   ENOSPC  A counter is absent, someone else's, or named twice.
 *   ENOMEM  There is no memory for the rings.
 */
#define XEN_XCMISS_join         2
#define XEN_XCMISS_JOIN_TRACE   (1U << 0) /* Fill the rings from now on. */

#define XEN_XCMISS_renew        3

/* The last reader to leave stops the session. */
#define XEN_XCMISS_leave        4

/* Renews the lease, charges every running vCPU up to now, and sets time. */
#define XEN_XCMISS_flush        5

/*
 * Fills in xen_xcmiss_totals for the vCPUs of living domains, by domain id,
 * and then for idle.  Start with cursor 0, or (domid << 32) for one domain on.
 * A domain that this leaves out for having died is already in the log of
 * deaths.  Both stay readable after their session, until the next begins.
 */
#define XEN_XCMISS_get_totals   6

/*
 * Fills in the final xen_xcmiss_totals of dead domains' vCPUs, from position
 * cursor in their log, and moves cursor on.  Fills in none at the log's end.
 *   EOVERFLOW  The entry at cursor has been overwritten.
 */
#define XEN_XCMISS_get_deaths   7

/*
 * Lets the domain whose id is in cursor read the session's counters with RDPMC,
 * and holds the session meanwhile.  While one of its vCPUs runs, the counters
 * show that vCPU's totals.  The buffer names events for the guest, in up to
 * nr_events xen_xcmiss_label; a slot keeps the first name that it is given.
 *   ESRCH       There is no such domain.
 *   EOPNOTSUPP  Not built in; no full-width counter writes; or a nested guest.
 */
#define XEN_XCMISS_grant        8

/* From then on, that domain's RDPMC reads zero.  ENOENT if it has no grant. */
#define XEN_XCMISS_revoke       9

struct xen_xcmiss_label {
    uint32_t slot;
    char name[28];          /* Padded with zeros, and not always terminated. */
};

/*
 * The CPUID leaf this far above Xen's first describes a guest's grant.  After
 * it, all is zero but EBX: grants up to that number may have ended in EIO.
 *   Subleaf 0:       EAX XEN_XCMISS_MAGIC; EBX a number that each grant has to
 *                    itself; ECX the number of slots; EDX the counters' width.
 *   Subleaf 1 + 2n:  EAX the RDPMC index of slot n; EBX to EDX start its name.
 *   Subleaf 2 + 2n:  The rest of the name.
 */
#define XEN_XCMISS_CPUID_LEAF   0x80

/*
 * Within a session, samples the one xen_xcmiss_event in the buffer on a general
 * counter that the session leaves free, every cursor events, up to 2^31 - 1.
 * Replaces session with a number for the next two commands.  Sampling ends with
 * the session, or when no samples have been fetched for as long as a lease.
 *   EBUSY       Somebody is sampling already.
 *   ENXIO       The NMI watchdog has the overflow interrupt.
 *   ENOSPC      The counter is not free.
 *   EOPNOTSUPP  Not built in.
 */
#define XEN_XCMISS_start_sampling 10

/* Fills in one xen_xcmiss_sampling_losses. */
#define XEN_XCMISS_stop_sampling  11

/*
 * Takes xen_xcmiss_sample out of the queues of the CPUs from cursor on, also
 * after stop_sampling.
 */
#define XEN_XCMISS_get_samples    12

/* A CPU queues this many samples. */
#define XEN_XCMISS_SAMPLE_QUEUE   4096

/* A CPU that takes this many samples in one tick rests for another tick. */
#define XEN_XCMISS_SAMPLE_BUDGET  200
#define XEN_XCMISS_SAMPLE_TICK_MS 10

struct xen_xcmiss_sample {
    uint64_t time;
    uint64_t ip;
    uint32_t serial;        /* These three as in xen_xcmiss_totals. */
    uint16_t domid;
    uint16_t vcpu;
    uint32_t cpu;
#define XEN_XCMISS_MODE_XEN           0
#define XEN_XCMISS_MODE_GUEST_KERNEL  1
#define XEN_XCMISS_MODE_GUEST_USER    2
    uint32_t mode;
};

struct xen_xcmiss_sampling_losses {
    uint64_t lost;          /* To a full queue, or to another user of NMIs. */
    uint64_t throttles;
    uint64_t throttled_ns;  /* Summed over the CPUs. */
};

/*
 * Commands that fill in an array may stop early.  They set nr to the number of
 * entries filled in, and cursor to where to go on, or to XEN_XCMISS_DONE.
 *
 * Any command can fail with:
 *   EPROTO  Wrong ABI version.  Xen's own is written back.
 *   ENODEV  The status is not OK.
 *   ESTALE  The session given is over.
 *   EIO     The session is over, because a CPU lost one of its counters.
 *   EAGAIN  CPUs are being plugged.  Try again.
 */
#define XEN_XCMISS_DONE         (~(uint64_t)0)

struct xen_xcmiss_op {
    uint32_t magic;         /* IN */
    uint32_t version;       /* IN/OUT */
    uint32_t cmd;           /* IN */
    uint32_t session;       /* IN; OUT for join. */
    uint32_t flags;         /* IN */
    uint32_t nr;            /* IN: entries in the buffer.  OUT: see above. */
    uint64_t buffer;        /* IN: the address of a hypercall buffer. */
    uint64_t cursor;        /* IN/OUT */
    uint64_t time;          /* OUT */
};

#endif /* __XEN_PUBLIC_XCMISS_H__ */

/*
 * Local variables:
 * mode: C
 * c-file-style: "BSD"
 * c-basic-offset: 4
 * tab-width: 4
 * indent-tabs-mode: nil
 * End:
 */
