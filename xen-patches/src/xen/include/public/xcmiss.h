/* SPDX-License-Identifier: MIT */
/*
 * xcmiss: performance counter totals per vCPU, and a trace of vCPU switches.
 * These are the data.  The commands are in xcmiss-ctl.h.
 *
 * This header stands alone, so that guests and tools can use it next to the
 * headers of an unpatched Xen.  Padding is zero on output.
 */

#ifndef __XEN_PUBLIC_XCMISS_H__
#define __XEN_PUBLIC_XCMISS_H__

/* Far from the numbers that Xen hands out in order. */
#define XEN_SYSCTL_xcmiss_op    0x7863

#define XEN_XCMISS_MAGIC        0x78636d73U
#define XEN_XCMISS_ABI_VERSION  2

/*
 * Each running counter has a slot, which is its index in totals and records.
 * Readers that want the same event share a slot.
 */
#define XEN_XCMISS_MAX_SLOTS    10
#define XEN_XCMISS_MAX_READERS  32

/* The events that a guest can have names for, and the counters in each. */
#define XEN_XCMISS_MAX_EVENTS   8
#define XEN_XCMISS_MAX_TERMS    3

/* Xen drops a reader that has made no call for this long. */
#define XEN_XCMISS_LEASE_MS     600000

/* Counters are numbered like the bits of Intel's global control register. */
#define XEN_XCMISS_FIXED_BASE   32

/* On a CPU with one kind of core, every core is a main one. */
#define XEN_XCMISS_CORE_MAIN    0
#define XEN_XCMISS_CORE_ATOM    1
#define XEN_XCMISS_CORE_TYPES   2

/* Privilege filters in an event select.  At least one must be set. */
#define XEN_XCMISS_SELECT_USR   (1U << 16)
#define XEN_XCMISS_SELECT_OS    (1U << 17)

/* What one counter counts.  A reader adds up slots for a sum of counters. */
struct xen_xcmiss_event {
    /*
     * Event select for each type of core, without the enable and interrupt
     * bits; 0 for a type that the CPU lacks.  A fixed counter takes the
     * architectural encoding of the event that it counts.
     */
    uint64_t select[XEN_XCMISS_CORE_TYPES];
    uint32_t counter;       /* Where to count it, unless a slot has it. */
    uint32_t slot;          /* OUT */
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
#define XEN_XCMISS_INFO_COUNTING  (1U << 3) /* Some counter is running. */
#define XEN_XCMISS_INFO_ACCESS    (1U << 4) /* Built with counter access. */
#define XEN_XCMISS_INFO_SAMPLING  (1U << 5) /* Built with sampling. */
#define XEN_XCMISS_INFO_HELD      (1U << 6) /* A domain has counter access. */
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
    uint64_t sampling;      /* Taken for sampling. */
    uint64_t select_mask;   /* The bits that an event select may have set. */

    uint64_t ring_size;     /* Of each ring: 2^n bytes, or 0 before any. */
    uint32_t always_slots;  /* Bitmap of the slots of xcmiss=always. */

    /* What is being counted now, in the order of the slots. */
    uint32_t nr_events;
    struct xen_xcmiss_event events[XEN_XCMISS_MAX_SLOTS];
};

struct xen_xcmiss_cpu {
    uint32_t cpu;
    uint8_t online;
    uint8_t core_type;
    uint16_t node;
    uint32_t socket;
    uint32_t core;          /* Within its socket. */
    uint32_t llc_id;        /* Equal for CPUs that share a last-level cache. */
    uint32_t llc_kib;       /* 0 if unknown. */

    /* The first of each ring's contiguous frames; 0 if there is none. */
    uint64_t ring_mfn;
    uint64_t extension_mfn;
    uint64_t next_seq;      /* Of the next record that it will write. */
};

/* Xen only keeps this.  It lets the tools tell whether a reader still lives. */
struct xen_xcmiss_owner {
    uint64_t lock_file;
    uint64_t lock_offset;
    uint32_t pid;
    uint32_t pad;
};

struct xen_xcmiss_reader {
    uint32_t id;
    uint32_t slots;         /* Bitmap. */
#define XEN_XCMISS_READER_TRACING   (1U << 0)
#define XEN_XCMISS_READER_SAMPLING  (1U << 1)
    uint32_t flags;
    uint32_t lease_left_ms;
    struct xen_xcmiss_owner owner;
};

/* How far a vCPU migrated: what the two CPUs have in common, or lack. */
#define XEN_XCMISS_SAME_CORE    0
#define XEN_XCMISS_SAME_LLC     1
#define XEN_XCMISS_OTHER_LLC    2
#define XEN_XCMISS_OTHER_NODE   3
#define XEN_XCMISS_DISTANCES    4

/*
 * A wait is the time for which a vCPU was runnable between two of its slices.
 * It follows a wake-up if the first of them ended by blocking.
 */
#define XEN_XCMISS_WAIT_OTHER   0
#define XEN_XCMISS_WAIT_WAKEUP  1
#define XEN_XCMISS_WAIT_KINDS   2

/*
 * Each vCPU has a histogram of its waits.  Bucket b begins at
 *     b * 32 ns                            for b < 16,
 *     (16 + b % 16) << (b / 16 + 4) ns     from there on,
 * and the last, which reaches 275 s, also takes all longer waits.
 */
#define XEN_XCMISS_WAIT_BUCKETS 480
#define XEN_XCMISS_ROW_BUCKETS  8
#define XEN_XCMISS_WAIT_ROWS    60

/* Part of a histogram.  The counts wrap, and only differences have meaning. */
struct xen_xcmiss_wait_row {
    uint32_t first_bucket;
    uint32_t counts[XEN_XCMISS_ROW_BUCKETS][XEN_XCMISS_WAIT_KINDS];
};

/*
 * What one vCPU has been charged.  A reader takes differences from its first
 * reading, or from 0 for a vCPU that was created since.
 */
struct xen_xcmiss_totals {
    uint32_t serial;        /* Of its domain: never reused.  0 for idle. */
    uint16_t domid;         /* DOMID_IDLE for idle. */
    uint16_t vcpu;          /* For idle, the CPU. */
    uint32_t version;       /* Of the last record included; it wraps. */
    uint16_t nr_rows;       /* Of its histogram, which come with this. */
    uint16_t waiting_kind;  /* Of waiting_ns. */
    uint8_t uuid[16];
    uint64_t cpu_ns;
    uint64_t wait_ns;       /* All waits, with the one in progress. */
    uint64_t capped_ns;     /* Held back by a cap, which is not a wait. */
    uint64_t switches;      /* Slices that ended. */
    uint64_t migrations[XEN_XCMISS_DISTANCES];

    uint64_t waiting_ns;    /* The wait in progress so far: not a total. */

    /* Of the waits in the histogram.  The maximum is since counting began. */
    uint64_t wait_sum_ns[XEN_XCMISS_WAIT_KINDS];
    uint64_t wait_max_ns[XEN_XCMISS_WAIT_KINDS];

    uint64_t counts[XEN_XCMISS_MAX_SLOTS];
};

/*
 * A stretch of one vCPU on one CPU, from the time of the CPU's record before.
 *
 * Record number n lies at byte (n * 64) % ring_size of its CPU's ring, which
 * DOMID_XEN owns.  The deltas of further slots lie at the same place in the
 * ring's extension.  Numbers start at 1, and have no gaps.
 *
 * Xen sets seq last.  So a copy of record n is good if its seq was n before,
 * and the seq in the place before it was still below n afterwards.
 */
#define XEN_XCMISS_RECORD_SLOTS   4

struct xen_xcmiss_record {
    uint32_t seq;           /* The low half of its number. */
    uint32_t version;       /* Of the vCPU's totals, with this record added. */
    uint64_t time;          /* This CPU's system time at its end, in ns. */
    uint32_t serial;        /* These two as in xen_xcmiss_totals. */
    uint16_t vcpu;

    /* The CPU that the vCPU migrated from, in the slice's first record only. */
#define XEN_XCMISS_NO_CPU         0xffff
    uint16_t from_cpu;

    /* The wait before the slice, in its first record only.  At most 275 s. */
    uint32_t wait_ns_low;
    uint8_t wait_ns_high;

#define XEN_XCMISS_RECORD_END     0x07 /* XEN_XCMISS_END_* */
#define XEN_XCMISS_RECORD_WOKE    0x08 /* The wait followed a wake-up. */
#define XEN_XCMISS_RECORD_PICK    0xf0 /* XEN_XCMISS_PICK_* */
    uint8_t flags;

    uint16_t tag;           /* The last xcmiss_tag() in the slice, or 0. */
    uint64_t deltas[XEN_XCMISS_RECORD_SLOTS];
};

struct xen_xcmiss_extension {
    uint64_t deltas[XEN_XCMISS_MAX_SLOTS - XEN_XCMISS_RECORD_SLOTS];
    uint64_t pad[2];
};

#define XEN_XCMISS_END_PREEMPTED  0
#define XEN_XCMISS_END_YIELDED    1
#define XEN_XCMISS_END_BLOCKED    2
#define XEN_XCMISS_END_PAUSED     3 /* Or capped, or taken off to be moved. */
#define XEN_XCMISS_END_RUNNING    4 /* A flush: the slice goes on. */
#define XEN_XCMISS_END_START      5 /* No slice: the next one begins now. */

/* Why the slice began.  Repeated in each record of the slice. */
#define XEN_XCMISS_PICK_UNKNOWN   0
#define XEN_XCMISS_PICK_BOOST     1 /* Credit's priorities. */
#define XEN_XCMISS_PICK_UNDER     2
#define XEN_XCMISS_PICK_OVER      3
#define XEN_XCMISS_PICK_STOLEN    4 /* Flag: taken from another CPU. */
#define XEN_XCMISS_PICK_CREDIT    8 /* Credit2: it had the most credit. */
#define XEN_XCMISS_PICK_TICKLED   9 /* It had claimed this CPU on waking. */
#define XEN_XCMISS_PICK_YIELD    10 /* One with more credit gave way. */
#define XEN_XCMISS_PICK_RESET    11 /* All were out of credit, and got more. */
#define XEN_XCMISS_PICK_REASON   11 /* Mask for all but the flag. */

/* An event as a guest knows it: the sum of up to XEN_XCMISS_MAX_TERMS slots. */
struct xen_xcmiss_label {
    char name[28];          /* Padded with zeros, and not always terminated. */
    uint8_t nr_slots;
    uint8_t slots[XEN_XCMISS_MAX_TERMS];
};

/* A domain with counter access. */
struct xen_xcmiss_access {
    uint32_t domid;
    uint32_t slots;         /* Bitmap of the slots that it keeps running. */
};

/*
 * The CPUID leaf this far above Xen's first describes a guest's counter access.
 * Each time that access is given, it gets a new number.  Once it has ended, all
 * is zero but EBX: those up to that number may have ended with wrong counts.
 *   Subleaf 0:       EAX XEN_XCMISS_MAGIC; EBX that number; ECX the number of
 *                    events; EDX the counters' width.
 *   Subleaf 1 + 2n:  EAX the RDPMC index of event n's first counter; EBX to EDX
 *                    start its name.
 *   Subleaf 2 + 2n:  The rest of the name.
 *   Subleaf XEN_XCMISS_CPUID_TERMS + n:  EAX how many more counters to add to
 *                    it; EBX and ECX their RDPMC indexes.
 */
#define XEN_XCMISS_CPUID_LEAF   0x80
#define XEN_XCMISS_CPUID_TERMS  0x100

/* Some CPUs miss an overflow that is nearer, and some take only 31 bits. */
#define XEN_XCMISS_MIN_PERIOD     128
#define XEN_XCMISS_MAX_PERIOD     0x7fffffff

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
